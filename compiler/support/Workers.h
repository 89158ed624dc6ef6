// The threads on which the compiler works. Each has a large stack, since the emitters and LLVM
// recurse as deep as a kernel's expressions go, and each holds a ForkGate.
#pragma once

#include "compiler/support/Faults.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <chrono>
#include <functional>

namespace weft {

inline constexpr std::chrono::milliseconds pollInterval(20);

/// Runs `work` on a worker, and waits for it. What it throws is thrown here.
void runOnWorker(llvm::function_ref<void()> work);

/// Runs `work(0)` to `work(count - 1)`, in any order, on up to one worker for each core. The caller
/// must be in a `contain`, which a fault in any of them ends.
void runInParallel(size_t count, llvm::function_ref<void(size_t)> work);

/// As runOnWorker, while this thread polls `interrupted`, which may be empty. False if that said
/// yes, however far `work` got.
bool runPolling(const std::function<bool()> &interrupted, llvm::function_ref<void()> work);

/// Whether the work of this thread has been interrupted. A fork that waits goes ahead here, so the
/// caller must hold no lock.
bool shouldStop();

inline Error interruption() {
  return {"the compilation was interrupted", Error::Kind::Interrupted};
}

/// The Result that `work` gives on a worker, or else its fault or `interruption()`.
template <typename Work>
std::invoke_result_t<Work> interruptibly(const std::function<bool()> &interrupted, Work work) {
  std::invoke_result_t<Work> result = Error{};
  Status status;
  if (!runPolling(interrupted, [&] { status = containStep([&] { result = work(); }); }))
    return interruption();
  return status ? std::move(result) : status.error();
}

} // namespace weft
