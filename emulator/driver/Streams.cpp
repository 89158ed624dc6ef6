#include "emulator/driver/Streams.h"

#include <utility>

namespace weft::emulator {
namespace {

struct Event {
  Context *context;
  std::shared_ptr<Work> work;
};

auto &streams =
    immortal<Handles<CUstream, Stream>>("stream", CUDA_ERROR_INVALID_HANDLE, &counters.liveStreams);
auto &events =
    immortal<Handles<CUevent, Event>>("event", CUDA_ERROR_INVALID_HANDLE, &counters.liveEvents);

thread_local CUstreamCaptureMode threadCaptureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void perform(Work &work) {
  work.isDone = true;
  Operation operation = std::move(work.operation);
  if (!operation.run || (work.context->fault && !operation.survivesFault))
    return;
  try {
    operation.run();
  } catch (const Error &error) {
    work.context->fault = error;
  } catch (const std::bad_alloc &) {
    work.context->fault = hostIsFull();
  }
}

/// A real context is lost after a fault. This one drops its work and goes on.
void reportFault(Context &context) {
  if (!context.fault)
    return;
  drain(context);
  throw *std::exchange(context.fault, std::nullopt);
}

/// The first time, work is not ready. The second time it is, or a loop that polls would never end.
void poll(const std::shared_ptr<Work> &work) {
  if (work && !work->isDone && !std::exchange(work->wasPolled, true))
    refuse(CUDA_ERROR_NOT_READY, "work is still queued");
  await(work);
}

Stream *captureThatLegacyWouldJoin(const Stream &stream) {
  if (stream.kind == Stream::Legacy)
    for (const auto &other : stream.context->streams)
      if (other->kind == Stream::Blocking && other->capture)
        return other.get();
  return nullptr;
}

[[noreturn]] void refuseImplicitCapture() {
  refuse(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream waits for a capturing one");
}

void checkMode(CUstreamCaptureMode mode) {
  if (mode > CU_STREAM_CAPTURE_MODE_RELAXED)
    refuse(CUDA_ERROR_INVALID_VALUE, "there is no capture mode ", mode);
}

void checkOutsideCapture(const Stream &stream) {
  if (stream.capture)
    refuse(CUDA_ERROR_NOT_SUPPORTED, "events in a capture are not modelled");
}

} // namespace

std::shared_ptr<Stream> streamOf(CUstream handle) {
  if (!handle || handle == CU_STREAM_LEGACY)
    return currentContext().streams.front();
  if (handle != CU_STREAM_PER_THREAD)
    return streams[handle];
  Context &context = currentContext();
  for (const auto &stream : context.streams)
    if (stream->owner == std::this_thread::get_id())
      return stream;
  context.streams.push_back(std::make_shared<Stream>(&context, Stream::Blocking));
  context.streams.back()->owner = std::this_thread::get_id();
  return context.streams.back();
}

std::shared_ptr<Work> enqueue(Stream &stream, Operation operation,
                              std::vector<std::shared_ptr<Work>> after) {
  if (stream.capture) {
    if (stream.capture->isInvalidated)
      refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call spoiled the capture");
    auto &nodes = stream.capture->graph.nodes;
    nodes.push_back({std::move(operation)});
    if (nodes.size() > 1)
      nodes.back().after = {nodes.size() - 2};
    return nullptr;
  }
  if (Stream *capturing = captureThatLegacyWouldJoin(stream)) {
    capturing->capture->isInvalidated = true;
    refuseImplicitCapture();
  }
  after.push_back(stream.last);
  for (const auto &other : stream.context->streams)
    if (other->kind != stream.kind && std::max(other->kind, stream.kind) == Stream::Blocking)
      after.push_back(other->last);
  if (operation.count)
    operation.count();
  return stream.last =
             std::make_shared<Work>(Work{stream.context, std::move(operation), std::move(after)});
}

void complete(const std::shared_ptr<Work> &work) {
  // Chains can be too long for recursion.
  std::vector<std::shared_ptr<Work>> path = {work};
  while (!path.empty()) {
    Work *next = path.back().get();
    if (next && !next->after.empty()) {
      path.push_back(std::move(next->after.back()));
      next->after.pop_back();
      continue;
    }
    if (next && !next->isDone)
      perform(*next);
    path.pop_back();
  }
}

void drain(Context &context) {
  for (const auto &stream : context.streams)
    complete(stream->last);
  std::erase_if(context.streams, [](const auto &stream) { return stream->isDestroyed; });
}

void await(const std::shared_ptr<Work> &work) {
  complete(work);
  if (work)
    reportFault(*work->context);
}

void checkNotCapturing(Stream &stream) {
  if (!stream.capture)
    return;
  stream.capture->isInvalidated = true;
  refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a stream is being captured");
}

void checkCapturesAllowUnsafeCall() {
  if (threadCaptureMode == CU_STREAM_CAPTURE_MODE_RELAXED)
    return;
  for (Context *context : liveContexts())
    for (const auto &stream : context->streams) {
      const auto &capture = stream->capture;
      if (capture && (capture->thread == std::this_thread::get_id()
                          ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                          : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                threadCaptureMode == CU_STREAM_CAPTURE_MODE_GLOBAL))
        checkNotCapturing(*stream);
    }
}

void releaseStreams(Context &context) {
  streams.removeIf([&](const Stream &stream) { return stream.context == &context; });
  events.removeIf([&](const Event &event) { return event.context == &context; });
  context.streams.clear();
}

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuCtxSynchronize() {
  return call(__func__, [&] {
    Context &context = currentContext();
    for (const auto &stream : context.streams)
      checkNotCapturing(*stream);
    ++counters.synchronizations;
    drain(context);
    reportFault(context);
  });
}

CUresult cuStreamCreate(CUstream *result, unsigned flags) {
  return call(__func__, [&] {
    required(result);
    checkFlags(flags, CU_STREAM_NON_BLOCKING);
    Context &context = currentContext();
    context.streams.push_back(
        std::make_shared<Stream>(&context, flags ? Stream::NonBlocking : Stream::Blocking));
    *result = streams.add(context.streams.back());
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return call(__func__, [&] {
    auto stream = streams.remove(handle);
    stream->isDestroyed = true;
    stream->capture.reset();
    if (!stream->last || stream->last->isDone)
      std::erase(stream->context->streams, stream);
  });
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *result) {
  return call(__func__, [&] { required(result) = handleOf(streamOf(handle)->context); });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return call(__func__, [&] {
    auto stream = streamOf(handle);
    checkNotCapturing(*stream);
    checkCapturesAllowUnsafeCall();
    ++counters.synchronizations;
    await(stream->kind == Stream::Legacy ? enqueue(*stream, {}) : stream->last);
    reportFault(*stream->context);
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return call(__func__, [&] {
    auto stream = streamOf(handle);
    checkNotCapturing(*stream);
    poll(stream->last);
  });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return call(__func__, [&] {
    checkFlags(flags, 0);
    auto stream = streamOf(handle);
    checkOutsideCapture(*stream);
    enqueue(*stream, {}, {events[event]->work});
  });
}

CUresult cuEventCreate(CUevent *result, unsigned flags) {
  return call(__func__, [&] {
    required(result);
    checkFlags(flags, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    *result = events.add(std::make_shared<Event>(Event{&currentContext()}));
  });
}

CUresult cuEventDestroy(CUevent handle) {
  return call(__func__, [&] { events.remove(handle); });
}

CUresult cuEventRecord(CUevent handle, CUstream streamHandle) {
  return call(__func__, [&] {
    Event &event = *events[handle];
    auto stream = streamOf(streamHandle);
    if (event.context != stream->context)
      refuse(CUDA_ERROR_INVALID_HANDLE, "the event and the stream are of different contexts");
    checkOutsideCapture(*stream);
    event.work = enqueue(*stream, {});
  });
}

CUresult cuEventSynchronize(CUevent handle) {
  return call(__func__, [&] {
    checkCapturesAllowUnsafeCall();
    ++counters.synchronizations;
    await(events[handle]->work);
  });
}

CUresult cuEventQuery(CUevent handle) {
  return call(__func__, [&] {
    checkCapturesAllowUnsafeCall();
    poll(events[handle]->work);
  });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return call(__func__, [&] {
    checkMode(mode);
    auto stream = streamOf(handle);
    if (stream->kind == Stream::Legacy)
      refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot be captured");
    if (stream->capture)
      refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is being captured already");
    stream->capture = Capture{mode, std::this_thread::get_id()};
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *result) {
  return call(__func__, [&] {
    required(result) = nullptr;
    auto stream = streamOf(handle);
    if (!stream->capture)
      refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (stream->capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        stream->capture->thread != std::this_thread::get_id())
      refuse(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
    Capture capture = *std::exchange(stream->capture, std::nullopt);
    if (capture.isInvalidated)
      refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call spoiled the capture");
    *result = addGraph(std::move(capture.graph));
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return call(__func__, [&] {
    auto stream = streamOf(handle);
    if (captureThatLegacyWouldJoin(*stream))
      refuseImplicitCapture();
    required(status) = !stream->capture                 ? CU_STREAM_CAPTURE_STATUS_NONE
                       : stream->capture->isInvalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                        : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return call(__func__, [&] {
    checkMode(required(mode));
    std::swap(*mode, threadCaptureMode);
  });
}
