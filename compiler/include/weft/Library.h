// Compiling a graph ahead of time, to a library that needs neither Weft nor LLVM.
#pragma once

#include "weft/Result.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

class Graph;

struct LibraryOptions {
  enum class Kind { Shared, Static, Object };

  /// What the library's C names start with, once it has been made an identifier.
  std::string name = "model";
  Kind kind = Kind::Shared;
  /// An architecture or a triple gives code for several of its CPUs, of which the best is chosen at
  /// load. Empty means this machine's architecture. "host", an LLVM CPU name, or a GPU such as
  /// "sm_90", gives code for that alone.
  std::string target = {};
  /// These four are as in CompileOptions.
  bool fuse = true;
  std::string device = {};
  bool tf32 = false;
  bool precise = false;
  /// The name by which programs that link a shared library look for it. If empty, it has none.
  std::string soname = {};
  /// Told, on any thread but one at a time, how much of the work is done. It must not throw.
  std::function<void(int64_t done, int64_t total)> progress = {};
  /// As in CompileOptions.
  std::function<bool()> interrupted = {};
};

/// The contents of two files.
struct Library {
  /// C99 and C++. It documents the inputs and outputs, and includes only standard headers.
  std::string header;
  /// The library is these, one after another, so that its weights need no copy.
  std::vector<std::string_view> pieces;
  /// Keeps `pieces` valid.
  std::shared_ptr<const void> owner;
};

/// Needs no compiler or linker on the machine. The same graph and options give the same bytes.
WEFT_EXPORT Result<Library> compileLibrary(const Graph &graph, const LibraryOptions &options = {});

} // namespace weft
