#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft {

/// Runs `work` on a thread with a large stack, and waits for it. The emitters and LLVM recurse as
/// deep as a kernel's expressions go, and a host's own threads may have little stack.
void runOnLargeStack(llvm::function_ref<void()> work);

/// The same for `work(0)` to `work(count - 1)`, in any order, on up to one thread for each core.
void runInParallel(size_t count, llvm::function_ref<void(size_t)> work);

} // namespace weft
