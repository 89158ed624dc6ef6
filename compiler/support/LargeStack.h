#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft {

/// Runs `work` on a thread with a large stack, and waits for it. The emitters and LLVM recurse as
/// deep as a kernel's expressions go, and a host's own threads may have little stack.
void runOnLargeStack(llvm::function_ref<void()> work);

} // namespace weft
