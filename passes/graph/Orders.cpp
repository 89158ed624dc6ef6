#include "passes/graph/Orders.h"

using namespace mlir;

namespace weft::ir {

Orders::Orders(func::FuncOp graph) {
  graph.walk([&](TensorOp op) {
    if (isa<ConstantOp>(op))
      return;
    Order order = op.preferredOrder([&](Value operand) { return of(operand); });
    preferred[op->getResult(0)] = order;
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
