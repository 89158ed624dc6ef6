/* The host's own buffers: the functions of weft/cuda.h that need no program. */
#include "cuda_memory.h"
#include "cuda_pointers.h"

static weft_status refuse_null_driver(void) {
  return weft_fail(WEFT_BAD_INPUT, "expected a driver, got a null pointer");
}

static weft_status allocate(weft_cuda *driver, int32_t device, size_t bytes, bool is_pinned,
                            void **memory) {
  if (!memory)
    return weft_fail(WEFT_BAD_INPUT, "expected a place for the address, got a null pointer");
  *memory = NULL;
  if (!driver)
    return refuse_null_driver();
  weft_session session;
  weft_session_begin(&session, driver);
  weft_queue queue;
  if (weft_queue_open(&session, &queue, device, NULL) && bytes) {
    void *pinned;
    if (!is_pinned)
      *memory = weft_queue_allocate(&session, &queue, NULL, bytes, "a buffer");
    else if (weft_session_check(
                 &session, driver->cu.cuMemHostAlloc(&pinned, bytes, WEFT_CU_MEMHOSTALLOC_PORTABLE),
                 "cannot allocate %zu bytes of pinned host memory", bytes))
      *memory = pinned;
  }
  return weft_session_end(&session);
}

weft_status weft_cuda_allocate(weft_cuda *driver, int32_t device, size_t bytes, void **memory) {
  return allocate(driver, device, bytes, false, memory);
}

weft_status weft_cuda_allocate_pinned(weft_cuda *driver, int32_t device, size_t bytes,
                                      void **memory) {
  return allocate(driver, device, bytes, true, memory);
}

void weft_cuda_free(weft_cuda *driver, void *memory) {
  if (!driver || !memory)
    return;
  weft_session session;
  weft_session_begin(&session, driver);
  weft_allocation found = weft_allocation_at(session.cu, weft_address_of(memory));
  if (found.context && !weft_session_switch(&session, found.context)) {
    session.cu->cuCtxSynchronize();
    if (found.type == WEFT_CU_MEMORYTYPE_HOST)
      session.cu->cuMemFreeHost(memory);
    else
      session.cu->cuMemFree_v2(weft_address_of(memory));
  }
  weft_session_end(&session);
}

/* Gives `queue`, or null for the host. */
static const weft_queue *open_side(weft_session *session, weft_queue *queue, const char *name,
                                   const void *memory, int32_t device, size_t bytes, void *stream) {
  weft_span span = {(uintptr_t)memory};
  if ((bytes && !memory) || __builtin_add_overflow(span.begin, bytes, &span.end))
    WEFT_REFUSE(session, WEFT_BAD_INPUT, "argument '%s': expected %zu bytes, got %s", name, bytes,
                memory ? "an address too near the end of memory" : "a null pointer");
  if (device == WEFT_HOST)
    queue = NULL;
  else
    weft_queue_open(session, queue, device, stream);
  weft_check_memory(session, queue, span, "argument", name);
  return queue;
}

weft_status weft_cuda_copy(weft_cuda *driver, void *to, int32_t to_device, const void *from,
                           int32_t from_device, size_t bytes, void *stream, int waits) {
  if (!driver)
    return refuse_null_driver();
  if (to_device == WEFT_HOST && from_device == WEFT_HOST)
    return weft_fail(WEFT_BAD_INPUT,
                     "expected a copy to or from a GPU, got the host on both sides");
  weft_session session;
  weft_session_begin(&session, driver);
  weft_queue queues[2];
  const weft_queue *to_queue = open_side(&session, &queues[0], "to", to, to_device, bytes, stream);
  const weft_queue *from_queue =
      open_side(&session, &queues[1], "from", from, from_device, bytes, stream);
  if (bytes)
    weft_queue_copy(&session, to, to_queue, from, from_queue, bytes, waits);
  return weft_session_end(&session);
}

weft_status weft_cuda_wait(weft_cuda *driver, int32_t device, void *stream) {
  if (!driver)
    return refuse_null_driver();
  weft_session session;
  weft_session_begin(&session, driver);
  weft_queue queue;
  if (weft_queue_open(&session, &queue, device, stream))
    weft_queue_wait(&session, &queue);
  return weft_session_end(&session);
}
