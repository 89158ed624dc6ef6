#include "dialects/weft/DTypes.h"
#include "passes/Passes.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PLANMEMORY
#include "passes/Passes.h.inc"

/// Only to choose between slots: a slot's real size is the largest of its tenants'.
static double estimatedBytes(ShapedType type) {
  constexpr double guess = 64;
  auto bytes = static_cast<double>(bytesOf(type.getElementType()));
  for (int64_t size : type.getShape())
    bytes *= ShapedType::isDynamic(size) ? guess : static_cast<double>(size);
  return bytes;
}

/// The first or the last kernel that runs together with `kernel`.
static Operation *endOfGroup(Operation *op, bool isLast) {
  auto kernel = dyn_cast<KernelOp>(op);
  while (kernel && kernel.getGroup()) {
    auto next = dyn_cast_or_null<KernelOp>(isLast ? kernel->getNextNode() : kernel->getPrevNode());
    if (!next || next.getGroup() != kernel.getGroup())
      return kernel;
    kernel = next;
  }
  return op;
}

static Operation *lastReader(KernelOp kernel) {
  Operation *last = kernel;
  for (Operation *user : kernel->getUsers())
    if (Operation *reader = kernel->getBlock()->findAncestorOpInBlock(*user);
        last->isBeforeInBlock(reader))
      last = reader;
  return endOfGroup(last, /*isLast=*/true);
}

namespace {
struct PlanMemory : impl::PlanMemoryBase<PlanMemory> {
  void runOnOperation() override {
    struct Slot {
      double bytes;
      Operation *lastReader;
    };
    SmallVector<Slot> slots;
    int64_t constants = 0;
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      auto place = [&](Home home, int64_t slot) {
        kernel.setHome(home);
        kernel.setSlot(slot);
      };
      auto uses = kernel->getUses();
      auto output =
          llvm::find_if(uses, [](OpOperand &use) { return isa<func::ReturnOp>(use.getOwner()); });
      if (output != uses.end()) {
        place(Home::Output, output->getOperandNumber());
        continue;
      }
      if (kernel.getConstant()) {
        place(Home::Constants, constants++);
        continue;
      }
      if (kernel.getGroup() && lastReader(kernel) == endOfGroup(kernel, /*isLast=*/true)) {
        place(Home::Tile, 0);
        continue;
      }
      double bytes = estimatedBytes(kernel.getType());
      Slot *best = nullptr;
      for (Slot &slot : slots)
        if (slot.lastReader->isBeforeInBlock(endOfGroup(kernel, /*isLast=*/false)) &&
            (!best || std::abs(slot.bytes - bytes) < std::abs(best->bytes - bytes)))
          best = &slot;
      if (!best)
        best = &slots.emplace_back(Slot{0, nullptr});
      *best = {std::max(best->bytes, bytes), lastReader(kernel)};
      place(Home::Arena, best - slots.begin());
    }
  }
};
} // namespace

} // namespace weft::ir
