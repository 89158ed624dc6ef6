#include "compiler/support/LargeStack.h"

#include "llvm/Support/Threading.h"

#include <atomic>
#include <pthread.h>
#include <vector>

namespace weft {

static void runOnThreads(size_t count, llvm::function_ref<void()> work) {
  // Only the pages that are touched take memory.
  constexpr size_t stackBytes = size_t{32} << 20;
  auto start = [](void *argument) -> void * {
    (*static_cast<llvm::function_ref<void()> *>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  // Not llvm::thread, which aborts if the system has no thread to give.
  std::vector<pthread_t> threads;
  for (pthread_t thread;
       threads.size() < count && pthread_create(&thread, &attributes, start, &work) == 0;)
    threads.push_back(thread);
  if (threads.empty())
    work();
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

void runOnLargeStack(llvm::function_ref<void()> work) { runOnThreads(1, work); }

void runInParallel(size_t count, llvm::function_ref<void(size_t)> work) {
  std::atomic<size_t> next = 0;
  runOnThreads(std::min<size_t>(count, llvm::hardware_concurrency().compute_thread_count()), [&] {
    for (size_t number = next++; number < count; number = next++)
      work(number);
  });
}

} // namespace weft
