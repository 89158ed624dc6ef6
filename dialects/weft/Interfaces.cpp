#include "dialects/weft/Interfaces.h"

using namespace mlir;

#include "dialects/weft/Interfaces.cpp.inc"

namespace weft::ir {

Order Order::rowMajor(int64_t rank) { return {llvm::to_vector(llvm::seq(rank))}; }

Order Order::channelsLast(int64_t rank) {
  Order order = rowMajor(rank);
  if (rank > 2)
    std::rotate(order.axes.begin() + 1, order.axes.begin() + 2, order.axes.end());
  return order;
}

Order inheritedOrder(Operation *op, OrderOf orderOf) {
  int64_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  Value best;
  std::pair<int64_t, bool> least = {rank + 1, true};
  for (Value operand : op->getOperands()) {
    auto type = cast<ShapedType>(operand.getType());
    std::pair<int64_t, bool> own = {llvm::count(type.getShape(), 1),
                                    type.getElementType().isInteger(1)};
    if (type.getRank() == rank && own < least) {
      best = operand;
      least = own;
    }
    if (!op->hasTrait<Elementwise>())
      break;
  }
  return best ? orderOf(best) : Order::rowMajor(rank);
}

Footprint Footprint::identity(int64_t rank) { return {.axes = Order::rowMajor(rank).axes}; }

Footprint Footprint::spread(int reads, ArrayRef<Index> from, ArrayRef<Index> to) {
  auto count = [](ArrayRef<Index> shape) {
    constexpr int64_t guess = 64;
    double elements = 1;
    for (Index size : shape)
      elements *= static_cast<double>(std::max<int64_t>(size.constant().value_or(guess), 1));
    return elements;
  };
  // A single element is computed outside every loop.
  return {.repeats = count(from) == 1 ? 1 : reads * count(to) / count(from), .reads = reads};
}

OpFoldResult inputIfSameType(Operation *op) {
  if (op->getOperand(0).getType() != op->getResult(0).getType())
    return {};
  return op->getOperand(0);
}

} // namespace weft::ir
