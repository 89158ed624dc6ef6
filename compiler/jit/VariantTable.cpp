#include "compiler/jit/VariantTable.h"

#include "compiler/support/ForkGate.h"
#include "compiler/support/Workers.h"

#include "llvm/ADT/ScopeExit.h"

#include <thread>

namespace weft {

struct VariantTable::Slot {
  Layouts layouts;
  Slot *older;
  /// Owned, and set once.
  std::atomic<const Variant *> variant = nullptr;
  /// The ForkGate::generation of a thread that is compiling, or 0. A parent's claim is void.
  std::atomic<uint64_t> claim = 0;
};

VariantTable::~VariantTable() {
  for (Slot *slot = newest; slot;) {
    delete slot->variant;
    delete std::exchange(slot, slot->older);
  }
}

VariantTable::Slot &VariantTable::slotFor(const Layouts &layouts) {
  for (Slot *head = newest;;) {
    for (Slot *slot = head; slot; slot = slot->older)
      if (slot->layouts == layouts)
        return *slot;
    auto added = std::make_unique<Slot>(layouts, head);
    if (newest.compare_exchange_strong(head, added.get()))
      return *added.release();
  }
}

Result<const Variant *> VariantTable::get(const Recipe &recipe, const Layouts &layouts) {
  constexpr std::chrono::milliseconds nap(1);
  const std::function<bool()> &interrupted = recipe.options.interrupted;
  Slot &slot = slotFor(layouts);
  for (int64_t naps = 1; !slot.variant; ++naps) {
    uint64_t generation = ForkGate::generation();
    if (slot.claim.exchange(generation) == generation) {
      std::this_thread::sleep_for(nap);
      if (naps % (pollInterval / nap) == 0 && interrupted && interrupted())
        return interruption();
      continue;
    }
    llvm::scope_exit release([&] { slot.claim = 0; });
    if (slot.variant)
      break;
    auto variant = Variant::compile(recipe, layouts);
    if (!variant)
      return variant.error();
    slot.variant = variant->release();
  }
  return slot.variant.load();
}

} // namespace weft
