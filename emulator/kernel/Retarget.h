// From NVVM IR to IR for the host.
#pragma once

#include "llvm/IR/Module.h"

namespace weft::emulator {

/// Moves the kernel's body into a new function of `host`, which is an Entry. Returns whether its
/// threads wait for each other. Throws an Error that names the first thing that is not modelled.
bool retarget(llvm::Function &kernel, llvm::Module &host, llvm::StringRef name);

} // namespace weft::emulator
