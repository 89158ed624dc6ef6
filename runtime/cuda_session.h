/* One thread's use of the driver during one of the runtime's functions: which context is current,
 * and the first thing that failed. After a failure, the functions that return bool do nothing. */
#ifndef WEFT_CUDA_SESSION_H
#define WEFT_CUDA_SESSION_H

#include "cuda_driver.h"
#include "error.h"

#include <stdbool.h>

/* Where work for one GPU goes. */
typedef struct weft_queue {
  int32_t ordinal;
  int device;
  weft_cu_context context;
  unsigned long long context_id; /* Unlike its address, never reused. */
  weft_cu_stream stream;
  bool is_capturing; /* The caller is recording the stream into a graph. */
} weft_queue;

typedef struct weft_session {
  weft_cuda *driver;
  const weft_cu_functions *cu;
  weft_cu_context callers_context, context;
  int callers_capture_mode;
  int32_t ordinal; /* For messages: the GPU last used. */
  weft_status status;
} weft_session;

void weft_session_begin(weft_session *session, weft_cuda *driver);

/* Leaves the thread as it was, and gives the status. */
weft_status weft_session_end(weft_session *session);

/* Whether `result` is success and nothing has failed before. The format says what was tried. */
__attribute__((format(printf, 3, 4))) bool weft_session_check(weft_session *session, int result,
                                                              const char *format, ...);

/* Calls a function of the driver, unless something has failed. */
#define WEFT_TRY(session, function, ...)                                                           \
  (!(session)->status &&                                                                           \
   weft_session_check(session, (session)->cu->function(__VA_ARGS__), #function))

/* Fails as weft_fail does, unless something has failed before. */
#define WEFT_REFUSE(session, ...)                                                                  \
  ((void)((session)->status = (session)->status ? (session)->status : weft_fail(__VA_ARGS__)))

/* Makes a context current for cleaning up: even after a failure, and with no message. Gives the
 * driver's result. */
int weft_session_switch(weft_session *session, weft_cu_context context);

/* Makes the queue's context current. */
bool weft_session_use(weft_session *session, const weft_queue *queue);

/* Finds a GPU's context and stream as weft/cuda.h describes, and makes the context current. */
bool weft_queue_open(weft_session *session, weft_queue *queue, int32_t ordinal, void *stream);

/* Waits for the work that the queue has. */
bool weft_queue_wait(weft_session *session, const weft_queue *queue);

/* Puts the queue's future work after the present work of `first`. */
bool weft_queue_follow(weft_session *session, const weft_queue *queue, const weft_queue *first);

#endif
