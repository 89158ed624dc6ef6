#include "cuda_pointers.h"

#include "cuda_memory.h"

#define REFUSE(format, ...)                                                                        \
  WEFT_REFUSE(session, WEFT_BAD_INPUT, "%s '%s': " format, side, name, __VA_ARGS__)

/* Contexts of one GPU share no memory, unless one is carved from the other or is its peer. */
static bool is_reachable(const weft_session *session, const weft_allocation *found,
                         weft_cu_address address) {
  if (!found->context || found->context == session->context)
    return true;
  int attribute = WEFT_CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  weft_cu_address here = 0;
  void *value = &here;
  return !session->cu->cuPointerGetAttributes(1, &attribute, &value, address) && here;
}

static bool holds(const weft_session *session, const weft_allocation *found, weft_span span) {
  bool knows_range = span.begin - found->begin < found->bytes;
  if (!knows_range || span.end - found->begin <= found->bytes)
    return true;
  /* An allocator that maps its own memory, as PyTorch's may, lays one tensor over several ranges.
   */
  if (found->context)
    return false;
  weft_allocation last = weft_allocation_at(session->cu, span.end - 1);
  return last.type == found->type && last.ordinal == found->ordinal;
}

bool weft_check_memory(weft_session *session, const weft_queue *queue, weft_span span,
                       const char *side, const char *name) {
  if (span.begin == span.end || (queue && !weft_session_use(session, queue)))
    return !session->status;
  weft_allocation found = weft_allocation_at(session->cu, span.begin);
  bool is_on_gpu = found.type == WEFT_CU_MEMORYTYPE_DEVICE && !found.is_managed;
  if (!queue) {
    if (is_on_gpu)
      REFUSE("expected host memory, got memory on cuda:%d", found.ordinal);
  } else if (!is_on_gpu && !found.is_managed) {
    /* After a fault the driver may know no pointer at all, and the fault is then the cause. */
    int capture;
    if (WEFT_TRY(session, cuStreamIsCapturing, queue->stream, &capture))
      REFUSE("expected memory on cuda:%d, got %s", queue->ordinal,
             found.type ? "pinned host memory" : "host memory, or memory that has been freed");
  } else if (is_on_gpu && found.ordinal != queue->ordinal) {
    REFUSE("expected memory on cuda:%d, got memory on cuda:%d", queue->ordinal, found.ordinal);
  } else if (is_on_gpu && !is_reachable(session, &found, span.begin)) {
    REFUSE("expected memory of the call's context on cuda:%d, got that of another context",
           queue->ordinal);
  } else if (!holds(session, &found, span)) {
    REFUSE("expected %zu bytes on cuda:%d, but its allocation ends after %zu",
           (size_t)(span.end - span.begin), queue->ordinal,
           (size_t)(found.begin + found.bytes - span.begin));
  }
  return !session->status;
}
