#define _DEFAULT_SOURCE
#include "blocks.h"

#include "processor.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_BLOCKS = 16, MOST_BYTES = 1 << 30, HUGE_PAGE = 2 << 20 };

typedef struct block {
  size_t bytes;
  _Alignas(WEFT_SHARING_BYTES) char memory[];
} block;

/* No lock, so a fork cannot leave one held. */
static block *_Atomic kept[MOST_BLOCKS];
static atomic_size_t kept_bytes;

void *weft_allocate(size_t bytes) {
  void *memory;
  if (bytes < HUGE_PAGE / 2 || bytes > SIZE_MAX - HUGE_PAGE)
    return posix_memalign(&memory, WEFT_SHARING_BYTES, bytes) == 0 ? memory : NULL;
  bytes = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0)
    return NULL;
  (void)madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

static block *take_kept(void) {
  for (int slot = 0; slot < MOST_BLOCKS; ++slot) {
    block *found = atomic_load(&kept[slot]) ? atomic_exchange(&kept[slot], NULL) : NULL;
    if (found) {
      atomic_fetch_sub(&kept_bytes, found->bytes);
      return found;
    }
  }
  return NULL;
}

void *weft_block_take(size_t bytes) {
  block *found = take_kept();
  if (found && found->bytes >= bytes)
    return found->memory;
  /* Replacing the small block leaves no more blocks than there have been calls at once. */
  free(found);
  size_t total;
  if (__builtin_add_overflow(bytes, sizeof(block), &total))
    return NULL;
  found = weft_allocate(total);
  if (!found)
    return NULL;
  found->bytes = bytes;
  return found->memory;
}

void weft_block_return(void *memory) {
  block *returned = (block *)((char *)memory - offsetof(block, memory));
  size_t bytes = returned->bytes;
  if (atomic_fetch_add(&kept_bytes, bytes) + bytes <= MOST_BYTES) {
    for (int slot = 0; slot < MOST_BLOCKS; ++slot) {
      block *none = NULL;
      if (atomic_compare_exchange_strong(&kept[slot], &none, returned))
        return;
    }
  }
  atomic_fetch_sub(&kept_bytes, bytes);
  free(returned);
}

void weft_blocks_trim(void) {
  for (block *found; (found = take_kept());)
    free(found);
}
