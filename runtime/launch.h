/* Shares out the tasks of a kernel among the threads of one call. */
#ifndef WEFT_LAUNCH_H
#define WEFT_LAUNCH_H

#include "processor.h"
#include "weft/runtime.h"

/* Each thread has a lane of memory: a header for weft_launch, and then the thread's scratch. */
enum { WEFT_LANE_HEADER_BYTES = WEFT_SHARING_BYTES };

typedef struct weft_team {
  int32_t threads;
  char *lanes;
  size_t lane_bytes;
  weft_parallel_fn parallel; /* Null for Weft's own pool. */
  void *parallel_context;
} weft_team;

void weft_launch(const weft_team *team, weft_task_fn task, const void *closure, int64_t count);

#endif
