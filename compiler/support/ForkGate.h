// Keeps fork() from copying the process in the middle of the compiler's work.
#pragma once

#include "compiler/support/Faults.h"

#include <cstdint>

namespace weft {

/// While a thread holds one, a fork() on any other waits, so the child inherits none of the locks
/// of LLVM, MLIR or Weft. The forking thread may hold any lock of the host's, so a holder must not
/// run the host's code. They nest. No fault may jump past one, so each is Uncontained.
class ForkGate : Uncontained {
public:
  ForkGate();
  ForkGate(const ForkGate &) = delete;
  ~ForkGate();

  /// Lets forks through while it lives, for a thread that holds no lock.
  class Open : Uncontained {
  public:
    Open();
    Open(const Open &) = delete;
    ~Open();

  private:
    int held;
  };

  /// Never 0, and greater in a child than in its parent. It tells what this process's threads have
  /// begun from what no thread here will finish.
  static uint64_t generation();
};

} // namespace weft
