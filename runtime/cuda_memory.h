/* Memory that the driver knows: finding out about it, allocating it and copying it. */
#ifndef WEFT_CUDA_MEMORY_H
#define WEFT_CUDA_MEMORY_H

#include "cuda_session.h"

static inline weft_cu_address weft_address_of(const void *memory) { return (uintptr_t)memory; }

static inline void *weft_pointer_to(weft_cu_address address) {
  return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* All 0 for an address that the driver does not know, such as one of pageable host memory. */
typedef struct weft_allocation {
  unsigned type; /* A CUmemorytype. */
  unsigned is_managed;
  int ordinal;
  weft_cu_context context; /* Null for memory from a pool, or mapped with cuMemMap. */
  weft_cu_address begin;
  size_t bytes;
} weft_allocation;

weft_allocation weft_allocation_at(const weft_cu_functions *cu, weft_cu_address address);

/* In the order of the queue if there is a pool, and else at once. Null for 0 bytes, and on failure,
 * whose message says that the memory was for `purpose`. */
void *weft_queue_allocate(weft_session *session, const weft_queue *queue, weft_cu_pool pool,
                          size_t bytes, const char *purpose);

/* Frees that memory once the queue's work is done, even after a failure. */
void weft_queue_free(weft_session *session, const weft_queue *queue, weft_cu_pool pool,
                     void *memory);

/* Copies in the order of both queues. A null queue stands for the host. */
bool weft_queue_copy(weft_session *session, void *to, const weft_queue *to_queue, const void *from,
                     const weft_queue *from_queue, size_t bytes, bool waits);

#endif
