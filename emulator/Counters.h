// Running totals, through which tests see what a program asked of the driver.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

/// The total of that name over the whole process, or -1 if there is none. A name is either a
/// function of the driver API without its version suffix, such as "cuMemAlloc", whose calls are
/// counted, or a field of `Counters` in snake case, such as "graph_launches". Thread-safe.
extern "C" __attribute__((visibility("default"))) int64_t weft_emulator_count(const char *name);

namespace weft::emulator {

/// Work counts when it is asked for, or when its graph is launched; the bytes of kernels count
/// when they run.
struct Counters {
  using Total = std::atomic<int64_t>;
  Total launches; ///< Of kernels, those in graphs included.
  Total graphLaunches;
  Total copies;
  Total bytesToDevice;
  Total bytesToHost;
  Total bytesBetweenDevices;
  Total synchronizations; ///< Calls that wait for a context, a stream or an event.
  Total bytesLoaded;      ///< From global memory, by kernels.
  Total bytesStored;      ///< To global memory, by kernels.
  Total kernelsCompiled;
  Total liveAllocations; ///< On the devices.
  Total liveBytes;
  Total livePinnedAllocations;
  Total liveModules;
  Total liveStreams;
  Total liveEvents;
  Total liveGraphs; ///< Executable or not.
};

extern Counters counters;

/// The name must last as long as the process.
void countCall(std::string_view function);

} // namespace weft::emulator
