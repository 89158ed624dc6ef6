#include "cuda_session.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

void weft_session_begin(weft_session *session, weft_cuda *driver) {
  *session = (weft_session){.driver = driver,
                            .cu = &driver->cu,
                            .callers_capture_mode = WEFT_CU_STREAM_CAPTURE_MODE_RELAXED};
  /* These fail only if the driver has shut down, which the next call reports. */
  session->cu->cuCtxGetCurrent(&session->callers_context);
  session->context = session->callers_context;
  /* Or else allocating and waiting would spoil a capture that any thread has begun on any stream.
   */
  session->cu->cuThreadExchangeStreamCaptureMode(&session->callers_capture_mode);
}

weft_status weft_session_end(weft_session *session) {
  weft_session_switch(session, session->callers_context);
  session->cu->cuThreadExchangeStreamCaptureMode(&session->callers_capture_mode);
  return session->status;
}

bool weft_session_check(weft_session *session, int result, const char *format, ...) {
  if (!result || session->status)
    return !session->status;
  char what[WEFT_MESSAGE_BYTES * 3 / 4];
  int length = snprintf(what, sizeof what, "cuda:%d: ", session->ordinal);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(what + length, sizeof what - (size_t)length, format, arguments);
  va_end(arguments);
  session->status = weft_driver_fail(session->cu, result, what);
  return false;
}

int weft_session_switch(weft_session *session, weft_cu_context context) {
  int result = context == session->context ? 0 : session->cu->cuCtxSetCurrent(context);
  if (!result)
    session->context = context;
  return result;
}

bool weft_session_use(weft_session *session, const weft_queue *queue) {
  session->ordinal = queue->ordinal;
  return !session->status &&
         weft_session_check(session, weft_session_switch(session, queue->context),
                            "cuCtxSetCurrent");
}

static bool find_device(weft_session *session, weft_queue *queue) {
  int result = queue->ordinal >= 0 && queue->ordinal < WEFT_MAX_ORDINALS
                   ? session->cu->cuDeviceGet(&queue->device, queue->ordinal)
                   : WEFT_CUDA_ERROR_INVALID_DEVICE;
  int count;
  if (result == WEFT_CUDA_ERROR_INVALID_DEVICE && WEFT_TRY(session, cuDeviceGetCount, &count))
    WEFT_REFUSE(session, WEFT_DEVICE_ERROR, "there is no device cuda:%d: the driver finds %d GPU%s",
                queue->ordinal, count, count == 1 ? "" : "s");
  return weft_session_check(session, result, "cuDeviceGet");
}

/* Gives the queue `context`, if that is alive and on the queue's device. */
static bool adopt(weft_session *session, weft_queue *queue, weft_cu_context context) {
  int device;
  queue->context = context;
  return context && !session->cu->cuCtxGetId(context, &queue->context_id) &&
         !weft_session_switch(session, context) && !session->cu->cuCtxGetDevice(&device) &&
         device == queue->device;
}

static bool adopt_primary_context(weft_session *session, weft_queue *queue) {
  _Atomic weft_cu_context *primary = &session->driver->primary_contexts[queue->ordinal];
  if (adopt(session, queue, atomic_load(primary)))
    return true;
  /* The first use, or the first since the host reset the device. */
  if (!WEFT_TRY(session, cuDevicePrimaryCtxRetain, &queue->context, queue->device))
    return false;
  atomic_store(primary, queue->context);
  return weft_session_use(session, queue) &&
         WEFT_TRY(session, cuCtxGetId, queue->context, &queue->context_id);
}

bool weft_queue_open(weft_session *session, weft_queue *queue, int32_t ordinal, void *stream) {
  *queue = (weft_queue){.ordinal = ordinal, .stream = stream};
  session->ordinal = ordinal;
  if (session->status || !find_device(session, queue))
    return false;
  weft_cu_context streams_context = NULL;
  if ((uintptr_t)stream > WEFT_LAST_DEFAULT_STREAM &&
      !WEFT_TRY(session, cuStreamGetCtx, stream, &streams_context))
    return false;
  if (!adopt(session, queue, streams_context)) {
    if (streams_context)
      queue->stream = NULL;
    if (!adopt(session, queue, session->callers_context) && !adopt_primary_context(session, queue))
      return false;
  }
  int capture = WEFT_CU_STREAM_CAPTURE_STATUS_NONE;
  if (queue->stream && !WEFT_TRY(session, cuStreamIsCapturing, queue->stream, &capture))
    return false;
  queue->is_capturing = capture != WEFT_CU_STREAM_CAPTURE_STATUS_NONE;
  return true;
}

bool weft_queue_wait(weft_session *session, const weft_queue *queue) {
  /* The driver would refuse too, and spoil the capture. */
  if (queue->is_capturing)
    WEFT_REFUSE(session, WEFT_BAD_INPUT,
                "cannot wait for cuda:%d while its stream is being captured into a graph",
                queue->ordinal);
  return weft_session_use(session, queue) &&
         weft_session_check(session, session->cu->cuStreamSynchronize(queue->stream),
                            "work on the GPU failed");
}

bool weft_queue_follow(weft_session *session, const weft_queue *queue, const weft_queue *first) {
  /* The other GPU's stream is a legacy one, which cannot join a capture. */
  if (queue->is_capturing || first->is_capturing)
    WEFT_REFUSE(
        session, WEFT_BAD_INPUT,
        "cannot use both cuda:%d and cuda:%d while the stream is being captured into a graph",
        first->ordinal, queue->ordinal);
  weft_cu_event event;
  if (!weft_session_use(session, first) ||
      !WEFT_TRY(session, cuEventCreate, &event, WEFT_CU_EVENT_DISABLE_TIMING))
    return false;
  bool follows = WEFT_TRY(session, cuEventRecord, event, first->stream) &&
                 weft_session_use(session, queue) &&
                 WEFT_TRY(session, cuStreamWaitEvent, queue->stream, event, 0);
  /* The driver keeps an event until it has happened. */
  session->cu->cuEventDestroy_v2(event);
  return follows;
}
