// Work on a device. None of it runs until the host waits for it, and then only what that wait
// covers, so that a missing dependency gives a wrong result every time.
#pragma once

#include "emulator/driver/Driver.h"

#include <thread>

namespace weft::emulator {

/// A launch, a copy, or a change to memory, which a graph may repeat.
struct Operation {
  std::function<void()> run;
  /// Adds it to the counters, each time that it is queued.
  std::function<void()> count;
  /// Allocation and release go on after a fault.
  bool survivesFault = false;
};

struct Work {
  Context *context;
  Operation operation;
  std::vector<std::shared_ptr<Work>> after;
  bool isDone = false;
  bool wasPolled = false;
};

struct Graph {
  struct Node {
    Operation operation;
    /// Each is earlier in `nodes`.
    std::vector<size_t> after;
  };
  std::vector<Node> nodes;
};

struct Capture {
  CUstreamCaptureMode mode;
  std::thread::id thread;
  Graph graph;
  bool isInvalidated = false;
};

struct Stream {
  /// The legacy stream and the blocking ones of its context wait for each other.
  enum Kind { Legacy, Blocking, NonBlocking };
  Stream(Context *context, Kind kind) : context(context), kind(kind) {}

  Context *context;
  Kind kind;
  /// Set for the stream that CU_STREAM_PER_THREAD names.
  std::thread::id owner;
  bool isDestroyed = false;
  std::shared_ptr<Work> last;
  std::optional<Capture> capture;
};

/// The special handles name streams of the current context.
std::shared_ptr<Stream> streamOf(CUstream handle);

/// Puts it behind the stream's earlier work and `after`. During a capture, it joins the graph
/// instead, and the result is null.
std::shared_ptr<Work> enqueue(Stream &stream, Operation operation,
                              std::vector<std::shared_ptr<Work>> after = {});

/// These run work, and leave a fault for a later `await` to report.
void complete(const std::shared_ptr<Work> &work);
void drain(Context &context);
/// Completes the work, and throws its context's fault if it has one.
void await(const std::shared_ptr<Work> &work);

/// Each throws, and spoils the capture: the first if the stream is in one, the second if any is
/// under way that forbids this thread to allocate or to wait.
void checkNotCapturing(Stream &stream);
void checkCapturesAllowUnsafeCall();

CUgraph addGraph(Graph graph);

} // namespace weft::emulator
