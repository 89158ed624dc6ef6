/* The memory of calls, kept between them so that its pages are faulted in only once. */
#ifndef WEFT_BLOCKS_H
#define WEFT_BLOCKS_H

#include <stddef.h>

/* Memory for `free`, aligned to WEFT_SHARING_BYTES, or null. From 1 MiB on it asks for huge pages,
 * which spare the TLB and fill the L2 cache's sets evenly. */
void *weft_allocate(size_t bytes);

/* At least `bytes`, aligned to WEFT_SHARING_BYTES, for the caller alone. Null if there is none. */
void *weft_block_take(size_t bytes);

/* Keeps a block for a later call, or frees it if enough are kept. */
void weft_block_return(void *memory);

/* Frees the blocks that are kept. */
void weft_blocks_trim(void);

#endif
