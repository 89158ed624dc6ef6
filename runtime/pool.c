#define _GNU_SOURCE
#include "pool.h"

#include "cores.h"
#include "processor.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

/* Long enough to bridge the gap between two kernels or two calls in a loop, and short enough not
 * to take a core from whatever the host does next. */
enum { SPIN_NANOSECONDS = 150000 };

/* Only the worker moves from OFFERED to WORKING and on to IDLE. The rest is the owner's doing. */
enum { IDLE, OFFERED, WORKING, DISMISSED };

typedef struct member {
  _Alignas(WEFT_SHARING_BYTES) atomic_int state;
  atomic_bool asleep;
  sem_t alarm;
  pthread_t thread;
} member;

static struct {
  atomic_int cores;
  /* The thread that sets this is the owner, and member 0. Only it writes the plain fields. */
  atomic_bool owned;
  int32_t size; /* The members that exist, the owner included. 0 before the first job. */
  void (*work)(void *job, int32_t index);
  void *job;
  int32_t count;
  member members[WEFT_MAX_THREADS];
} pool;

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool spin_while(const atomic_int *state, int value) {
  for (int64_t deadline = 0;;) {
    for (int i = 0; i < 32; ++i) {
      if (atomic_load(state) != value)
        return true;
      weft_pause();
    }
    if (!deadline)
      deadline = nanoseconds() + SPIN_NANOSECONDS;
    else if (nanoseconds() > deadline)
      return false;
  }
}

/* Whoever changes `state` must then wake `self`. A worker that wakes too late for one job spins
 * again, and so is in time for the next. */
static void wait_while(member *self, const atomic_int *state, int value) {
  while (!spin_while(state, value)) {
    atomic_store(&self->asleep, true);
    if (atomic_load(state) != value && atomic_exchange(&self->asleep, false))
      return;
    while (sem_wait(&self->alarm) != 0) {
      /* A signal interrupted the wait. */
    }
  }
}

static void wake(member *sleeper) {
  if (atomic_load(&sleeper->asleep) && atomic_exchange(&sleeper->asleep, false))
    sem_post(&sleeper->alarm);
}

/* Waking costs a system call, so the members wake each other along a tree. */
static void take_part(int32_t index) {
  for (int32_t child = 4 * index + 1; child <= 4 * index + 4 && child < pool.count; ++child)
    wake(&pool.members[child]);
  pool.work(pool.job, index);
}

static void *serve(void *argument) {
  member *self = argument;
  pthread_setname_np(pthread_self(), "weft-worker");
  weft_adopt_process_affinity();
  for (;;) {
    wait_while(self, &self->state, IDLE);
    int state = OFFERED;
    if (atomic_compare_exchange_strong(&self->state, &state, WORKING)) {
      take_part((int32_t)(self - pool.members));
      atomic_store(&self->state, IDLE);
      wake(&pool.members[0]);
    } else if (state == DISMISSED) {
      return NULL;
    }
  }
}

static void reset(member *newcomer) {
  atomic_store(&newcomer->state, IDLE);
  atomic_store(&newcomer->asleep, false);
  sem_init(&newcomer->alarm, 0, 0);
}

/* Stops early if the system refuses a thread. */
static void grow(int32_t size) {
  if (pool.size == 0)
    reset(&pool.members[pool.size++]);
  /* Workers inherit this mask, so the host's own threads get its signals. Crash reporters and
   * profilers still need theirs. */
  static const int delivered[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof delivered / sizeof *delivered; ++i)
    sigdelset(&blocked, delivered[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  for (; pool.size < size; ++pool.size) {
    member *worker = &pool.members[pool.size];
    reset(worker);
    if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
      break;
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void weft_pool_run(void (*work)(void *job, int32_t index), void *job, int32_t count) {
  if (atomic_exchange(&pool.owned, true)) {
    work(job, 0);
    return;
  }
  if (pool.size < count)
    grow(count);
  pool.work = work;
  pool.job = job;
  pool.count = count < pool.size ? count : pool.size;
  for (int32_t i = 1; i < pool.count; ++i)
    atomic_store(&pool.members[i].state, OFFERED);
  take_part(0);
  for (int32_t i = 1; i < pool.count; ++i) {
    int state = OFFERED;
    if (!atomic_compare_exchange_strong(&pool.members[i].state, &state, IDLE))
      wait_while(&pool.members[0], &pool.members[i].state, WORKING);
  }
  atomic_store(&pool.owned, false);
}

int32_t weft_pool_default_threads(void) {
  int32_t cores = atomic_load_explicit(&pool.cores, memory_order_relaxed);
  if (!cores) {
    cores = weft_count_cores();
    atomic_store_explicit(&pool.cores, cores, memory_order_relaxed);
  }
  return cores;
}

/* The child of a fork has no workers and no owner, and may be given other cores. */
static void forget_workers(void) {
  pool.size = 0;
  atomic_store(&pool.cores, 0);
  atomic_store(&pool.owned, false);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_workers);
}

/* No worker may outlive the code of a library that is unloaded. The pool stays owned, so a call
 * from a later destructor runs on its own thread. */
__attribute__((destructor)) static void dismiss_workers(void) {
  if (atomic_exchange(&pool.owned, true))
    return;
  for (int32_t i = 1; i < pool.size; ++i) {
    atomic_store(&pool.members[i].state, DISMISSED);
    wake(&pool.members[i]);
  }
  for (int32_t i = 1; i < pool.size; ++i)
    pthread_join(pool.members[i].thread, NULL);
}
