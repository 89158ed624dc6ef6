/* The process's worker threads. */
#ifndef WEFT_POOL_H
#define WEFT_POOL_H

#include <stdint.h>

enum { WEFT_MAX_THREADS = 1024 };

/* One for each core, counted once in each process. */
int32_t weft_pool_default_threads(void);

/* Calls `work(job, 0)`, and meanwhile offers the indices from 1 to count - 1 to one worker each.
 * An offer that nobody has taken by then is withdrawn, so any one call must be able to finish the
 * job. Returns when every call has returned. */
void weft_pool_run(void (*work)(void *job, int32_t index), void *job, int32_t count);

#endif
