#include "compiler/support/Faults.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ErrorHandling.h"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <pthread.h>
#include <stdexcept>

namespace weft {

namespace {
/// Where a fault goes. To note one allocates nothing.
struct Landing {
  void note(Error::Kind own, const char *text) {
    kind = own;
    std::snprintf(cause.data(), cause.size(), "%s", text);
  }
  [[noreturn]] void jump(Error::Kind own, const char *text) {
    note(own, text);
    std::longjmp(point, 1);
  }

  std::jmp_buf point;
  Error::Kind kind;
  std::array<char, 1024> cause;
};
} // namespace

static constexpr const char *lackOfMemory = "out of memory in the compiler";

/// Not a thread_local, whose first use on a thread allocates, and aborts if it cannot.
static pthread_key_t landingKey() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, nullptr);
    return made;
  }();
  return key;
}

static Landing *innermost() { return static_cast<Landing *>(pthread_getspecific(landingKey())); }

/// Returns if there is nowhere to go.
static void tryToLeave(Error::Kind kind, const char *cause) {
  if (Landing *landing = innermost())
    landing->jump(kind, cause);
}

/// The handlers are the whole process's. Outside a `contain`, the host's own handler for `new`
/// still runs, and LLVM reports a fatal error as it does with none.
__attribute__((constructor)) static void installHandlers() {
  static std::new_handler hosts = std::set_new_handler([] {
    tryToLeave(Error::Kind::OutOfMemory, lackOfMemory);
    if (!hosts)
      throw std::bad_alloc();
    hosts();
  });
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    tryToLeave(Error::Kind::OutOfMemory, lackOfMemory);
    throw std::bad_alloc();
  });
  llvm::remove_fatal_error_handler();
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    tryToLeave(Error::Kind::Internal, reason);
    std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
  });
}

/// False after a fault.
static bool runTo(Landing &landing, llvm::function_ref<void()> work) {
  if (setjmp(landing.point) != 0)
    return false;
  try {
    work();
    return true;
  } catch (const std::bad_alloc &) {
    landing.note(Error::Kind::OutOfMemory, lackOfMemory);
  } catch (const std::length_error &) {
    landing.note(Error::Kind::OutOfMemory, lackOfMemory);
  } catch (const std::exception &error) {
    landing.note(Error::Kind::Internal, error.what());
  }
  return false;
}

Status contain(llvm::function_ref<void()> work) {
  // Once it is freed, there is room for the error's message on its way to the host.
  auto reserve = std::make_unique_for_overwrite<std::array<char, 16 << 10>>();
  Landing landing;
  llvm::scope_exit restore([outer = innermost()] { pthread_setspecific(landingKey(), outer); });
  pthread_setspecific(landingKey(), &landing);
  if (runTo(landing, work))
    return {};
  pthread_setspecific(landingKey(), nullptr);
  reserve.reset();
  return Error{landing.cause.data(), landing.kind};
}

Status containStep(llvm::function_ref<void()> work) {
  // Its pages are never touched. A block of 32 MiB or less would change how glibc serves the host.
  constexpr size_t stepBytes = size_t{48} << 20;
  void *volatile room = std::malloc(stepBytes);
  if (!room)
    return Error{lackOfMemory, Error::Kind::OutOfMemory};
  std::free(room);
  return contain(work);
}

void abandon(const Error &error) { innermost()->jump(error.kind, error.message.c_str()); }

Uncontained::Uncontained() : outer(innermost()) { pthread_setspecific(landingKey(), nullptr); }
Uncontained::~Uncontained() { pthread_setspecific(landingKey(), outer); }

// The linker sends here Weft's own calls, and those in LLVM's headers, of the two functions below.

[[noreturn]] void realAssertFail(const char *, const char *, unsigned,
                                 const char *) asm("__real___assert_fail");
[[noreturn]] void assertFail(const char *, const char *, unsigned,
                             const char *) asm("__wrap___assert_fail");
[[noreturn]] void unreachable(const char *, const char *,
                              unsigned) asm("__wrap__ZN4llvm25llvm_unreachable_internalEPKcS1_j");

void assertFail(const char *condition, const char *file, unsigned line, const char *function) {
  decltype(Landing::cause) cause;
  std::snprintf(cause.data(), cause.size(), "%s:%u: expected %s", file, line, condition);
  tryToLeave(Error::Kind::Internal, cause.data());
  realAssertFail(condition, file, line, function);
}

void unreachable(const char *message, const char *file, unsigned line) {
  assertFail(message ? message : "never to come here", file ? file : "", line, nullptr);
}

} // namespace weft
