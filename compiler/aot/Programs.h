// One graph as machine code for several CPUs, which share its weights.
#pragma once

#include "weft/Executable.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallString.h"

#include <functional>

namespace weft {

struct ProgramRequest {
  /// As CompileOptions::target.
  std::string target;
  /// That of its weft_program.
  std::string symbol;
};

/// Read-only data that the objects refer to. Whoever links them defines the symbol, at an address
/// that is a multiple of WEFT_ALIGNMENT.
struct LinkedData {
  std::string symbol;
  llvm::ArrayRef<char> bytes;
  std::shared_ptr<const void> owner;
};

struct Programs {
  /// Position-independent object files. Each symbol that they define is local, or else hidden and
  /// starts with that of a request.
  std::vector<llvm::SmallString<0>> objects;
  std::vector<LinkedData> data;
  /// The same in every program. An output is row-major unless the graph declares its layout.
  std::vector<Parameter> inputs, outputs;
  bool usesGpu = false;
};

/// Told, on any thread but one at a time, how much of the work is done.
using ProgressReport = std::function<void(int64_t done, int64_t total)>;

/// The same arguments give the same bytes, wherever the graph's file was. Each symbol of `data`
/// starts with `dataPrefix`.
Result<Programs> compilePrograms(const Graph &graph, const CompileOptions &options,
                                 llvm::ArrayRef<ProgramRequest> requests,
                                 const std::string &dataPrefix, const ProgressReport &report);

} // namespace weft
