#include "compiler/support/Workers.h"

#include "compiler/support/ForkGate.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <exception>
#include <pthread.h>
#include <vector>

namespace weft {

/// Null on the host's threads. Workers share it with those that they start.
static thread_local std::atomic<bool> *stopFlag = nullptr;

namespace {
/// Workers that all run one function.
class Crew {
public:
  explicit Crew(llvm::function_ref<void()> work) : work(work) {}
  /// False if `interrupted` said yes.
  bool run(size_t count, const std::function<bool()> &interrupted);

private:
  static void *enter(void *crew);
  std::vector<pthread_t> start(size_t count);
  bool join(pthread_t thread, const std::function<bool()> &interrupted);

  llvm::function_ref<void()> work;
  std::atomic<bool> ownFlag = false;
  std::atomic<bool> &stop = stopFlag ? *stopFlag : ownFlag;
  std::atomic<bool> hasThrown = false;
  std::exception_ptr thrown;
};
} // namespace

void *Crew::enter(void *crew) {
  auto &self = *static_cast<Crew *>(crew);
  stopFlag = &self.stop;
  ForkGate gate;
  try {
    self.work();
  } catch (...) {
    if (!self.hasThrown.exchange(true))
      self.thrown = std::current_exception();
  }
  return nullptr;
}

std::vector<pthread_t> Crew::start(size_t count) {
  // Only the pages that are touched take memory.
  constexpr size_t stackBytes = size_t{32} << 20;
  std::vector<pthread_t> threads;
  threads.reserve(count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  // Not llvm::thread, which aborts if the system has no thread to give.
  for (pthread_t thread;
       threads.size() < count && pthread_create(&thread, &attributes, enter, this) == 0;)
    threads.push_back(thread);
  pthread_attr_destroy(&attributes);
  return threads;
}

static timespec nextPoll() {
  using namespace std::chrono;
  nanoseconds time = system_clock::now().time_since_epoch() + pollInterval;
  return {.tv_sec = time / seconds(1), .tv_nsec = (time % seconds(1)).count()};
}

/// False if the host's function forked, and this is the child, in which the thread does not exist.
bool Crew::join(pthread_t thread, const std::function<bool()> &interrupted) {
  uint64_t generation = ForkGate::generation();
  while (interrupted && !stop) {
    timespec deadline = nextPoll();
    if (pthread_timedjoin_np(thread, nullptr, &deadline) == 0)
      return true;
    // The worker uses frames that an exception would unwind.
    llvm::scope_exit abandon([&] {
      stop = true;
      if (ForkGate::generation() == generation)
        pthread_join(thread, nullptr);
    });
    stop = interrupted();
    abandon.release();
    if (ForkGate::generation() != generation)
      return false;
  }
  pthread_join(thread, nullptr);
  return true;
}

bool Crew::run(size_t count, const std::function<bool()> &interrupted) {
  std::vector<pthread_t> threads = start(count);
  if (threads.empty()) {
    ForkGate gate;
    work();
  }
  // A fork that waited for this thread would hold up the workers that this thread waits for.
  ForkGate::Open open;
  for (pthread_t thread : threads)
    if (!join(thread, interrupted))
      return false;
  if (thrown)
    std::rethrow_exception(thrown);
  return !stop;
}

bool runPolling(const std::function<bool()> &interrupted, llvm::function_ref<void()> work) {
  if (!stopFlag)
    return Crew(work).run(1, interrupted);
  work();
  return !*stopFlag;
}

void runOnWorker(llvm::function_ref<void()> work) { runPolling({}, work); }

void runInParallel(size_t count, llvm::function_ref<void(size_t)> work) {
  std::atomic<size_t> next = 0;
  std::vector<Status> statuses(count);
  auto takeTurns = [&] {
    for (size_t number = next++; number < count; number = next++)
      statuses[number] = containStep([&] { work(number); });
  };
  size_t threads = std::min<size_t>(count, llvm::hardware_concurrency().compute_thread_count());
  if (threads > 1)
    Crew(takeTurns).run(threads, {});
  else
    runOnWorker(takeTurns);
  for (const Status &status : statuses)
    if (!status)
      abandon(status.error());
}

bool shouldStop() {
  ForkGate::Open open;
  return stopFlag && *stopFlag;
}

} // namespace weft
