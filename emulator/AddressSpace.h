// Device memory. Its addresses are mapped nowhere on the host, so host code that uses one crashes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace weft::emulator {

/// Fills memory with a pattern that is a NaN in every float type, and huge in every wide integer.
void poison(std::byte *bytes, size_t count);

struct Allocation {
  uint64_t address = 0;
  uint64_t size = 0;
  int device = 0;
  /// The only context whose kernels may touch it, or null if it comes from a pool.
  void *context = nullptr;
  /// Managed memory has a host address, and any device may touch it.
  bool isManaged = false;

  /// As the host sees it: allocated, and no free asked for.
  bool owned = false;

  /// As the device sees it, which lags behind the host for stream-ordered memory.
  enum State { Pending, Live, Freed } state = Pending;
  std::unique_ptr<std::byte[]> bytes;

  /// For each byte: `mark` if the running launch has read it non-coherently, `mark` + 1 if it has
  /// written it.
  std::vector<uint8_t> marks;
  uint8_t mark = 0;
  /// The last launch that was allowed to touch it.
  uint64_t launch = 0;

  void materialize();
  void discard();
  bool holds(uint64_t start, uint64_t count) const {
    return start - address <= size && count <= size - (start - address);
  }
};

/// Each allocation lies in the middle of its own 64 GiB, so that an address gives its allocation by
/// a shift, and no overrun reaches a neighbour.
class AddressSpace {
public:
  Allocation &reserve(uint64_t size);
  /// The result is live at once.
  Allocation &reserveManaged(uint64_t size);
  /// Lets the addresses be used again, but only after many others have been.
  void retire(Allocation &allocation);

  Allocation *near(uint64_t address) const {
    uint64_t slot = (address - base) >> slotBits;
    return slot < slots.size() ? slots[slot].get() : findManaged(address);
  }
  /// Why the device cannot touch these bytes now, or "" if it can.
  std::string objection(uint64_t address, uint64_t count) const;
  std::vector<Allocation *> ownedBy(const void *context) const;

private:
  static constexpr uint64_t base = 1ULL << 55;
  static constexpr int slotBits = 36;

  Allocation *findManaged(uint64_t address) const;

  std::vector<std::unique_ptr<Allocation>> slots;
  std::map<uint64_t, std::unique_ptr<Allocation>> managed;
  std::deque<Allocation *> retired;
};

} // namespace weft::emulator
