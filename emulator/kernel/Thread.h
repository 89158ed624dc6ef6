// A GPU thread, as the compiled kernel and the instructions that it calls see it.
#pragma once

#include "emulator/Error.h"
#include "emulator/kernel/Launch.h"
#include "emulator/kernel/SharedMemory.h"

#include <array>

namespace weft::emulator {

constexpr unsigned warpSize = 32;

/// What the threads of the running block have in common.
struct Block {
  const Launch &launch;
  /// Never the same for two launches.
  uint64_t launchId;
  SharedMemory &shared;
  int64_t bytesLoaded = 0;
  int64_t bytesStored = 0;
};

/// An instruction at which threads wait for each other.
struct Meeting {
  const char *name;
  /// Turns the operands of a warp's lanes into their results. Null for a barrier.
  void (*compute)(Thread *lanes);
};

struct AsyncCopy {
  uint32_t offset;
  /// How many groups the thread had committed before it.
  uint32_t group;
  std::array<std::byte, 16> bytes;
};

/// The part of a thread that compiled code reads and writes in place.
struct Registers {
  alignas(16) uint32_t operands[12];
  uint32_t results[4];
  uint32_t threadIndex;
  uint32_t blockIndex;
  uint32_t threadCount;
  uint32_t blockCount;
};

struct Thread {
  Registers registers;
  Block *block;

  std::vector<AsyncCopy> copies;
  uint32_t committedGroups;

  /// Where it waits: null once it has returned. Sites number a kernel's meetings in textual order.
  const Meeting *meeting;
  uint32_t site;
};

/// Suspends the thread until the others have arrived too.
void meet(Thread &thread, const Meeting &meeting, uint32_t site);

/// Ends the launch. An exception could not pass through the compiled kernel.
[[noreturn]] void fault(Thread &thread, CUresult code, std::string detail);

} // namespace weft::emulator
