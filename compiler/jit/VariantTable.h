// The variants that an Executable has compiled for layouts that its graph does not declare.
#pragma once

#include "compiler/jit/Variant.h"

#include <atomic>

namespace weft {

/// For any number of threads. It has no lock, so a fork cannot leave one held.
class VariantTable {
public:
  VariantTable() = default;
  VariantTable(const VariantTable &) = delete;
  ~VariantTable();

  /// Compiles it, or waits for the thread that is doing so. Other layouts' calls go on meanwhile.
  Result<const Variant *> get(const Recipe &recipe, const Layouts &layouts);

private:
  struct Slot;
  Slot &slotFor(const Layouts &layouts);

  /// A list that only grows, at its head.
  std::atomic<Slot *> newest = nullptr;
};

} // namespace weft
