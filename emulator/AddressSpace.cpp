#include "emulator/AddressSpace.h"

#include "emulator/Error.h"

namespace weft::emulator {

void poison(std::byte *bytes, size_t count) {
  for (size_t i = 0; i < count; ++i)
    bytes[i] = std::byte(i % 2 ? 0x7F : 0xFD);
}

void Allocation::materialize() {
  bytes = std::make_unique_for_overwrite<std::byte[]>(size);
  poison(bytes.get(), size);
  state = Live;
}

void Allocation::discard() {
  bytes.reset();
  marks = std::vector<uint8_t>();
  state = Freed;
}

Allocation &AddressSpace::reserve(uint64_t size) {
  constexpr size_t quarantine = 1 << 14;
  Allocation *allocation = nullptr;
  if (retired.size() > quarantine && retired.front()->state == Allocation::Freed) {
    allocation = retired.front();
    retired.pop_front();
  } else {
    // The driver promises an alignment of 256 bytes, so there is no more than that.
    uint64_t address = base + (slots.size() << slotBits) + (1ULL << (slotBits - 1)) - 256;
    allocation = slots.emplace_back(new Allocation{address}).get();
  }
  allocation->size = size;
  allocation->state = Allocation::Pending;
  return *allocation;
}

Allocation &AddressSpace::reserveManaged(uint64_t size) {
  auto allocation = std::make_unique<Allocation>(Allocation{.size = size, .isManaged = true});
  allocation->materialize();
  allocation->address = reinterpret_cast<uint64_t>(allocation->bytes.get());
  auto &entry = managed[allocation->address];
  entry = std::move(allocation);
  return *entry;
}

void AddressSpace::retire(Allocation &allocation) {
  if (allocation.isManaged)
    managed.erase(uint64_t(allocation.address));
  else
    retired.push_back(&allocation);
}

Allocation *AddressSpace::findManaged(uint64_t address) const {
  auto next = managed.upper_bound(address);
  if (next == managed.begin() || !std::prev(next)->second->holds(address, 1))
    return nullptr;
  return std::prev(next)->second.get();
}

std::vector<Allocation *> AddressSpace::ownedBy(const void *context) const {
  std::vector<Allocation *> found;
  found.reserve(slots.size() + managed.size());
  for (const auto &allocation : slots)
    found.push_back(allocation.get());
  for (const auto &[address, allocation] : managed)
    found.push_back(allocation.get());
  std::erase_if(found, [&](Allocation *one) { return !one->owned || one->context != context; });
  return found;
}

std::string AddressSpace::objection(uint64_t address, uint64_t count) const {
  const Allocation *allocation = near(address);
  if (!allocation)
    return address >= 4096 && address < base ? "it is host memory" : "it is in no allocation";
  if (allocation->state == Allocation::Live && allocation->holds(address, count))
    return "";
  std::string name =
      join("the allocation of ", allocation->size, " bytes at ", Address{allocation->address});
  if (allocation->state == Allocation::Freed)
    return name + " has been freed";
  if (allocation->state == Allocation::Pending)
    return "nothing orders this after " + name + " in another stream";
  return join("it is out of bounds, at offset ", int64_t(address - allocation->address), " of ",
              name);
}

} // namespace weft::emulator
