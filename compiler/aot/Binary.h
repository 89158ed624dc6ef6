// From a model's objects and weights to the bytes of its library.
#pragma once

#include "compiler/aot/Interface.h"
#include "passes/cpu/Target.h"
#include "weft/Library.h"

namespace weft {

/// One of a library's programs.
struct LibraryVariant {
  ir::CpuTarget cpu;
  std::string symbol;
};

/// Whether this build of Weft can write libraries for the CPU's architecture.
Status checkRuntimeIsCarried(const ir::CpuTarget &cpu);

/// All of a Library but its header. The best of `variants` is first.
Result<Library> linkLibrary(Programs programs, llvm::ArrayRef<LibraryVariant> variants,
                            const Interface &interface, const LibraryOptions &options);

} // namespace weft
