#include "launch.h"

#include "pool.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Unclaimed tasks, with the first in the low half and the end in the high half, so that one
 * compare-and-swap claims from either side. The lane's thread takes one at a time from the front.
 * A thread that has run out takes the back half, so it too works through neighbouring tiles. */
typedef _Atomic uint64_t range;

static uint64_t pack(uint64_t first, uint64_t end) { return first | end << 32; }
static uint64_t first_of(uint64_t tasks) { return tasks & UINT32_MAX; }
static uint64_t end_of(uint64_t tasks) { return tasks >> 32; }

typedef struct batch {
  const weft_team *team;
  weft_task_fn task;
  const void *closure;
  int64_t offset;
  int32_t threads;
  uint64_t float_mode;
} batch;

static range *range_of(const weft_team *team, int32_t lane) {
  return (range *)(team->lanes + (size_t)lane * team->lane_bytes);
}

static void *scratch_of(const weft_team *team, int32_t lane) {
  return (char *)range_of(team, lane) + WEFT_LANE_HEADER_BYTES;
}

static bool claim(range *own, uint64_t *task) {
  uint64_t tasks = atomic_load(own);
  while ((*task = first_of(tasks)) < end_of(tasks))
    if (atomic_compare_exchange_weak(own, &tasks, tasks + 1))
      return true;
  return false;
}

static bool steal(const batch *job, int32_t thief) {
  for (int32_t distance = 1; distance < job->threads; ++distance) {
    range *victim = range_of(job->team, (thief + distance) % job->threads);
    uint64_t tasks = atomic_load(victim);
    while (first_of(tasks) < end_of(tasks)) {
      uint64_t middle = (first_of(tasks) + end_of(tasks)) / 2;
      if (atomic_compare_exchange_weak(victim, &tasks, pack(first_of(tasks), middle))) {
        atomic_store(range_of(job->team, thief), pack(middle, end_of(tasks)));
        return true;
      }
    }
  }
  return false;
}

static void work(void *argument, int32_t lane) {
  const batch *job = argument;
  range *own = range_of(job->team, lane);
  void *scratch = scratch_of(job->team, lane);
  uint64_t own_mode = weft_float_mode();
  weft_set_float_mode(job->float_mode);
  do {
    for (uint64_t task; claim(own, &task);)
      job->task(job->closure, job->offset + (int64_t)task, scratch);
  } while (steal(job, lane));
  weft_set_float_mode(own_mode);
}

void weft_launch(const weft_team *team, weft_task_fn task, const void *closure, int64_t count) {
  if (count <= 1 || team->threads == 1) {
    for (int64_t i = 0; i < count; ++i)
      task(closure, i, scratch_of(team, 0));
    return;
  }
  for (int64_t offset = 0, size; offset < count; offset += size) {
    size = count - offset < UINT32_MAX ? count - offset : UINT32_MAX;
    int32_t threads = size < team->threads ? (int32_t)size : team->threads;
    batch job = {team, task, closure, offset, threads, weft_float_mode()};
    for (int32_t lane = 0; lane < threads; ++lane)
      atomic_init(range_of(team, lane), pack(size * lane / threads, size * (lane + 1) / threads));
    if (team->parallel)
      team->parallel(team->parallel_context, work, &job, threads);
    else
      weft_pool_run(work, &job, threads);
  }
}
