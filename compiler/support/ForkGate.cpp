#include "compiler/support/ForkGate.h"

#include "llvm/Support/Compiler.h"

#include <pthread.h>
#include <utility>

#if LLVM_THREAD_SANITIZER_BUILD
#include <sanitizer/tsan_interface.h>
#endif

namespace weft {

// With glibc's default, compiles that overlap could hold a fork off for ever.
#define WEFT_NEW_GATE PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP

static pthread_rwlock_t gate = WEFT_NEW_GATE;
static uint64_t currentGeneration = 1;
static thread_local int depth = 0;

static void enterIf(bool condition) {
  if (condition)
    pthread_rwlock_rdlock(&gate);
}

static void leaveIf(bool condition) {
  if (condition)
    pthread_rwlock_unlock(&gate);
}

/// A holder itself forks only in a signal handler, such as a crash reporter's.
__attribute__((constructor)) static void watchForks() {
  pthread_atfork(
      [] {
        leaveIf(depth > 0);
        pthread_rwlock_wrlock(&gate);
      },
      [] {
        pthread_rwlock_unlock(&gate);
        enterIf(depth > 0);
      },
      [] {
        // The lock knows its writer by a thread id, which the child does not have.
        gate = WEFT_NEW_GATE;
#if LLVM_THREAD_SANITIZER_BUILD
        __tsan_mutex_pre_unlock(&gate, 0);
        __tsan_mutex_post_unlock(&gate, 0);
#endif
        ++currentGeneration;
        enterIf(depth > 0);
      });
}

ForkGate::ForkGate() { enterIf(depth++ == 0); }
ForkGate::~ForkGate() { leaveIf(--depth == 0); }

ForkGate::Open::Open() : held(std::exchange(depth, 0)) { leaveIf(held > 0); }

ForkGate::Open::~Open() {
  enterIf(held > 0);
  depth = held;
}

uint64_t ForkGate::generation() { return currentGeneration; }

} // namespace weft
