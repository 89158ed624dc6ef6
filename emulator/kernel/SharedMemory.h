// A block's shared memory, with a record of who has touched each byte since the last barrier.
#pragma once

#include "emulator/AddressSpace.h"
#include "emulator/Settings.h"

#include <algorithm>
#include <cstring>

namespace weft::emulator {

class SharedMemory {
public:
  /// Generic addresses in [window, 2 * window) are shared ones.
  static constexpr uint64_t window = 1 << 24;
  /// These stand where a thread's index would.
  static constexpr uint32_t severalThreads = maxThreads, atomics = maxThreads + 1;

  void beginBlock(uint32_t size) {
    poison(bytes, size);
    passBarrier();
  }

  void passBarrier() {
    epoch += epochStep;
    if (epoch < inFlight - epochStep)
      return;
    for (uint32_t &writer : writers)
      writer = writer == inFlight ? inFlight : 0;
    std::ranges::fill(readers, 0);
    epoch = epochStep;
  }

  std::byte *at(uint32_t offset) { return bytes + offset; }

  /// Each of these records an access, or returns false if it races with an earlier one.
  template <size_t size>
  bool noteRead(uint32_t offset, uint32_t thread) {
    uint32_t stamp = epoch + thread, several = epoch + severalThreads;
    if (hasOther<size>(writers + offset, stamp))
      return false;
    uint32_t now = epoch, *reader = readers + offset;
    for (size_t i = 0; i < size; ++i)
      reader[i] = reader[i] >= now && reader[i] != stamp ? several : stamp;
    return true;
  }

  /// Given the `value`, it lets threads write the same bytes to the same place.
  template <size_t size>
  bool noteWrite(uint32_t offset, uint32_t thread, const void *value = nullptr) {
    uint32_t stamp = epoch + thread;
    if (hasOther<size>(writers + offset, stamp) || hasOther<size>(readers + offset, stamp)) {
      auto isWritten = [&](uint32_t writer) { return writer >= epoch && writer != inFlight; };
      if (!value || std::memcmp(value, at(offset), size) != 0 ||
          !std::all_of(writers + offset, writers + offset + size, isWritten))
        return false;
    }
    std::fill_n(writers + offset, size, stamp);
    return true;
  }

  /// Between these two, any access to the bytes is a race, whatever barriers have passed.
  void beginCopy(uint32_t offset, size_t size) {
    poison(at(offset), size);
    std::fill_n(writers + offset, size, inFlight);
  }
  void endCopy(uint32_t offset, size_t size, uint32_t thread, const void *value) {
    std::memcpy(at(offset), value, size);
    std::fill_n(writers + offset, size, epoch + thread);
  }

  /// The earlier access, after `noteRead` or `noteWrite` has returned false.
  std::string describeRace(uint32_t offset, size_t size, uint32_t thread) const {
    for (const uint32_t *stamps : {writers, readers})
      for (size_t i = offset; i < offset + size; ++i) {
        if (stamps[i] == inFlight)
          return "a cp.async to it has not been waited for";
        if (!hasOther<1>(stamps + i, epoch + thread))
          continue;
        uint32_t other = stamps[i] - epoch;
        std::string who = other == severalThreads ? "other threads"
                          : other == atomics      ? "an atomic"
                                                  : "thread " + std::to_string(other);
        return "it is a race: " + who + (stamps == writers ? " wrote" : " read") +
               " it, and no barrier has passed since";
      }
    return "it is a race";
  }

private:
  // A stamp is an epoch plus a thread. Each barrier starts an epoch, which outdates every stamp.
  static constexpr uint32_t epochStep = 2 * maxThreads, inFlight = 1U << 31;

  template <size_t size>
  bool hasOther(const uint32_t *stamps, uint32_t own) const {
    uint32_t found = 0;
    for (size_t i = 0; i < size; ++i)
      found |= (stamps[i] >= epoch) & (stamps[i] != own);
    return found;
  }

  uint32_t epoch = 0;
  alignas(16) std::byte bytes[maxSharedBytes] = {};
  uint32_t writers[maxSharedBytes] = {};
  uint32_t readers[maxSharedBytes] = {};
};

} // namespace weft::emulator
