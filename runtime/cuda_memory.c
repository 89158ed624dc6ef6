#include "cuda_memory.h"

weft_allocation weft_allocation_at(const weft_cu_functions *cu, weft_cu_address address) {
  weft_allocation found = {0};
  int attributes[] = {
      WEFT_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      WEFT_CU_POINTER_ATTRIBUTE_IS_MANAGED,
      WEFT_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   WEFT_CU_POINTER_ATTRIBUTE_CONTEXT,
      WEFT_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, WEFT_CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void *values[] = {&found.type,    &found.is_managed, &found.ordinal,
                    &found.context, &found.begin,      &found.bytes};
  int result =
      cu->cuPointerGetAttributes(sizeof values / sizeof *values, attributes, values, address);
  return result || !found.type ? (weft_allocation){0} : found;
}

void *weft_queue_allocate(weft_session *session, const weft_queue *queue, weft_cu_pool pool,
                          size_t bytes, const char *purpose) {
  if (bytes && !pool && queue->is_capturing)
    WEFT_REFUSE(session, WEFT_BAD_INPUT,
                "cannot allocate %s on cuda:%d while its stream is being captured into a graph: "
                "the device has no memory pools",
                purpose, queue->ordinal);
  if (!bytes || !weft_session_use(session, queue))
    return NULL;
  weft_cu_address address = 0;
  int result = pool ? session->cu->cuMemAllocFromPoolAsync(&address, bytes, pool, queue->stream)
                    : session->cu->cuMemAlloc_v2(&address, bytes);
  return weft_session_check(session, result, "cannot allocate %zu bytes for %s", bytes, purpose)
             ? weft_pointer_to(address)
             : NULL;
}

void weft_queue_free(weft_session *session, const weft_queue *queue, weft_cu_pool pool,
                     void *memory) {
  if (!memory || weft_session_switch(session, queue->context))
    return;
  const weft_cu_functions *cu = session->cu;
  session->ordinal = queue->ordinal;
  if (pool) {
    weft_session_check(session, cu->cuMemFreeAsync(weft_address_of(memory), queue->stream),
                       "cuMemFreeAsync");
  } else {
    weft_session_check(session, cu->cuStreamSynchronize(queue->stream), "work on the GPU failed");
    cu->cuMemFree_v2(weft_address_of(memory));
  }
}

bool weft_queue_copy(weft_session *session, void *to, const weft_queue *to_queue, const void *from,
                     const weft_queue *from_queue, size_t bytes, bool waits) {
  const weft_queue *queue = to_queue ? to_queue : from_queue;
  weft_cu_address target = weft_address_of(to), source = weft_address_of(from);
  if (!weft_session_use(session, queue))
    return false;
  /* The driver stages a pageable source before it returns, but promises less of a target. */
  if (!to_queue && !waits)
    waits = weft_allocation_at(session->cu, target).type != WEFT_CU_MEMORYTYPE_HOST;
  /* Refused before the copy is in the caller's graph. */
  if (waits && queue->is_capturing)
    return weft_queue_wait(session, queue);
  bool copied;
  if (!to_queue)
    copied = WEFT_TRY(session, cuMemcpyDtoHAsync_v2, to, source, bytes, queue->stream);
  else if (!from_queue)
    copied = WEFT_TRY(session, cuMemcpyHtoDAsync_v2, target, from, bytes, queue->stream);
  else if (to_queue->ordinal == from_queue->ordinal)
    copied = WEFT_TRY(session, cuMemcpyDtoDAsync_v2, target, source, bytes, queue->stream);
  else /* The source's GPU must have written it, and must not reuse it too soon. */
    copied = weft_queue_follow(session, to_queue, from_queue) &&
             WEFT_TRY(session, cuMemcpyPeerAsync, target, to_queue->context, source,
                      from_queue->context, bytes, queue->stream) &&
             weft_queue_follow(session, from_queue, to_queue);
  return copied && (!waits || weft_queue_wait(session, queue));
}
