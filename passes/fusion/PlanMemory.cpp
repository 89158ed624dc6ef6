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

namespace {
struct PlanMemory : impl::PlanMemoryBase<PlanMemory> {
  void runOnOperation() override {
    // Time counts units: the kernels of a group are all alive at once.
    auto units = unitsOf(getOperation());
    DenseMap<Operation *, size_t> timeOf;
    for (auto [time, unit] : llvm::enumerate(units))
      for (KernelOp kernel : unit)
        timeOf[kernel] = time;

    struct Slot {
      double bytes;
      size_t lastRead;
      Place place;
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
      size_t now = timeOf[kernel], lastRead = now;
      for (Operation *user : kernel->getUsers())
        lastRead = std::max(lastRead, timeOf.lookup(user->getParentOp()));
      if (kernel.getGroup() && lastRead == now) {
        place(Home::Tile, 0);
        continue;
      }
      double bytes = estimatedBytes(kernel.getType());
      Slot *best = nullptr;
      for (Slot &slot : slots)
        if (slot.lastRead < now && slot.place == kernel.place() &&
            (!best || std::abs(slot.bytes - bytes) < std::abs(best->bytes - bytes)))
          best = &slot;
      if (!best)
        best = &slots.emplace_back(Slot{});
      *best = {std::max(best->bytes, bytes), lastRead, kernel.place()};
      place(Home::Arena, best - slots.begin());
    }
  }
};
} // namespace

} // namespace weft::ir
