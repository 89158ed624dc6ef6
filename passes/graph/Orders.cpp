#include "passes/graph/Orders.h"

using namespace mlir;

namespace weft::ir {

/// Whether the value is better row-major: a reshape of it would else have to move elements, and the
/// innermost axis stays.
static bool suitsReshape(Value value, const Order &order) {
  auto type = cast<ShapedType>(value.getType());
  if (order.isRequested || order.axes.empty() || order.axes.back() != type.getRank() - 1)
    return false;
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    auto reshape = dyn_cast<ReshapeOp>(user);
    return reshape && llvm::is_sorted(reshape.preferredOrder([&](Value) { return order; }).axes);
  });
}

Orders::Orders(func::FuncOp graph) {
  graph.walk([&](TensorOp op) {
    if (isa<ConstantOp>(op))
      return;
    Order order = op.preferredOrder([&](Value operand) { return of(operand); });
    Value result = op->getResult(0);
    preferred[result] =
        suitsReshape(result, order) ? Order::rowMajor(std::ssize(order.axes)) : order;
  });
}

Order Orders::of(Value tensor) const {
  if (auto known = preferred.find(tensor); known != preferred.end())
    return known->second;
  return {llvm::to_vector(layoutOf(tensor).getOrder()), isa<BlockArgument>(tensor)};
}

bool Orders::isChannelsLast(Value tensor, int64_t channelAxis) const {
  return of(tensor).axes.back() == channelAxis;
}

} // namespace weft::ir
