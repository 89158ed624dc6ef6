// Keeps a fault in the compiler's work from ending the host's process.
#pragma once

#include "weft/Result.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace weft {

/// Runs `work`. An exception, a failed assertion, a fatal error of LLVM's, or a lack of memory ends
/// it with an Internal or OutOfMemory error. They nest.
///
/// LLVM and MLIR cannot be unwound, so only an exception destroys what `work` has on its stack.
/// After any failure, whatever it was changing must not be destroyed either.
Status contain(llvm::function_ref<void()> work);

/// The same, but it fails at once unless the memory for a usual step of a compilation can be had.
/// To run out within one leaks, and can leave one of LLVM's static objects locked for ever.
Status containStep(llvm::function_ref<void()> work);

/// Ends this thread's innermost `contain`, which must exist, with that error.
[[noreturn]] void abandon(const Error &error);

/// While it lives, no `contain` outside it catches faults, and a lack of memory throws. It is for
/// code that holds a lock, and for the host's own.
class Uncontained {
public:
  Uncontained();
  Uncontained(const Uncontained &) = delete;
  ~Uncontained();

private:
  void *outer;
};

} // namespace weft
