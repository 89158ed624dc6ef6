// Does at compile time the work on constants that a program would do in its `prepare`.
#pragma once

#include "compiler/jit/Compilation.h"

namespace weft {

/// For compilations that have been through Stage::Fusion. Each result of the host's constant
/// kernels becomes a resource, and the arrays that are returned hold their bytes.
Result<std::vector<Array>> foldConstants(llvm::ArrayRef<Compilation *> compilations);

} // namespace weft
