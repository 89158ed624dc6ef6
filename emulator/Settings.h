// The machine that is emulated. Each value is read from the environment whenever it is needed, so a
// test can change it at any time. A malformed one is an Error.
#pragma once

#include <cstdint>
#include <string>

namespace weft::emulator {

constexpr int maxDevices = 16;

int driverVersion();
/// 86 for sm_86.
int capability();
int deviceCount();
uint64_t deviceBytes();
bool hasMemoryPools();

constexpr unsigned maxBlocks = INT32_MAX;
constexpr unsigned maxThreads = 1024;
/// For a block, unless its kernel opts in to more.
constexpr unsigned defaultSharedBytes = 48 << 10;
/// What sm_86 allows, which is the least of any card from sm_80 on.
constexpr unsigned maxSharedBytes = 99 << 10;

/// The order in which a launch runs its blocks, their warps, and the lanes of those.
struct Order {
  enum Kind { Forward, Backward, Shuffled } kind;
  uint32_t seed;

  /// As WEFT_EMULATOR_ORDER spells it.
  std::string name() const;
};

/// Unless the environment fixes the order, consecutive turns get different ones.
Order orderFor(uint32_t turn);

} // namespace weft::emulator
