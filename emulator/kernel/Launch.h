// One run of a kernel that has been compiled for the host.
#pragma once

#include "emulator/AddressSpace.h"
#include "emulator/Settings.h"

#include <string_view>

namespace weft::emulator {

struct Thread;

/// Runs one thread. Each argument is in the low bytes of its own 8.
using Entry = void (*)(Thread *thread, const uint64_t *arguments);

struct Launch {
  std::string_view name;
  Entry entry;
  /// Whether it has a barrier or a warp-wide instruction.
  bool threadsMeet;
  uint64_t sharedAddress;

  uint32_t blocks;
  uint32_t threads;
  uint32_t sharedBytes;
  const uint64_t *arguments;

  AddressSpace &memory;
  int device;
  void *context;
  Order order;
};

/// Runs every block, and throws an Error at the first fault. One launch runs at a time.
void run(const Launch &launch);

} // namespace weft::emulator
