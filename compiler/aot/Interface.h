// What a library's user sees of it: its names in C, and the header that declares them.
#pragma once

#include "compiler/aot/Programs.h"

namespace weft {

struct Interface {
  struct Tensor : Parameter {
    /// Its member in the struct of the inputs, or in that of the outputs.
    std::string member;
    /// For each axis of an input. Empty for a size with no name.
    std::vector<std::string> sizeNames;
    bool decidesSizes = false;
  };

  static Interface of(const Graph &graph, const Programs &programs, llvm::StringRef name);

  /// See runtime/library/library.h.
  uint64_t signature() const;

  /// What every name in the header starts with.
  std::string prefix;
  std::vector<Tensor> inputs, outputs;
};

/// Distinct lower-case identifiers that are no keyword or usual macro of C or C++. A name that is
/// such an identifier already is kept. `kind` stands before one that starts with no letter.
std::vector<std::string> identifiersFor(llvm::ArrayRef<std::string> names, llvm::StringRef kind);

/// `targets` says what the code runs on.
std::string writeHeader(const Interface &interface, llvm::StringRef targets);

} // namespace weft
