#include "compiler/support/LargeStack.h"

#include <pthread.h>

namespace weft {

void runOnLargeStack(llvm::function_ref<void()> work) {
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
  if (pthread_t thread; pthread_create(&thread, &attributes, start, &work) == 0)
    pthread_join(thread, nullptr);
  else
    work();
  pthread_attr_destroy(&attributes);
}

} // namespace weft
