#include "emulator/Counters.h"

#include <map>
#include <mutex>

namespace weft::emulator {
namespace {

constexpr std::pair<std::string_view, Counters::Total Counters::*> names[] = {
    {"launches", &Counters::launches},
    {"graph_launches", &Counters::graphLaunches},
    {"copies", &Counters::copies},
    {"bytes_to_device", &Counters::bytesToDevice},
    {"bytes_to_host", &Counters::bytesToHost},
    {"bytes_between_devices", &Counters::bytesBetweenDevices},
    {"synchronizations", &Counters::synchronizations},
    {"bytes_loaded", &Counters::bytesLoaded},
    {"bytes_stored", &Counters::bytesStored},
    {"kernels_compiled", &Counters::kernelsCompiled},
    {"live_allocations", &Counters::liveAllocations},
    {"live_bytes", &Counters::liveBytes},
    {"live_pinned_allocations", &Counters::livePinnedAllocations},
    {"live_modules", &Counters::liveModules},
    {"live_streams", &Counters::liveStreams},
    {"live_events", &Counters::liveEvents},
    {"live_graphs", &Counters::liveGraphs},
};

std::mutex callsMutex;
// Never destroyed, since a program may still call the driver while it exits.
auto &calls = *new std::map<std::string_view, int64_t>;

} // namespace

Counters counters;

void countCall(std::string_view function) {
  std::lock_guard lock(callsMutex);
  ++calls[function];
}

} // namespace weft::emulator

int64_t weft_emulator_count(const char *name) {
  using namespace weft::emulator;
  std::string_view wanted = name ? name : "";
  for (auto [known, total] : names)
    if (wanted == known)
      return counters.*total;
  if (!wanted.starts_with("cu") || wanted.find('_') != std::string_view::npos)
    return -1;
  std::lock_guard lock(callsMutex);
  auto found = calls.find(wanted);
  return found == calls.end() ? 0 : found->second;
}
