#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

Value KernelOp::root() { return cast<YieldOp>(getBody()->getTerminator()).getValue(); }

AnchorOp KernelOp::anchor(Shapes &shapes) {
  for (AnchorOp op : getBody()->getOps<AnchorOp>())
    if (op.ownsLoops(shapes))
      return op;
  return {};
}

SetVector<Value> KernelOp::inputs() {
  SetVector<Value> inputs;
  for (Operation &op : *getBody()) {
    for (Value operand : op.getOperands()) {
      auto constant = operand.getDefiningOp<ConstantOp>();
      if (isTensor(operand.getType()) && operand.getParentBlock() != getBody() &&
          (!constant || constant.isInMemory()))
        inputs.insert(operand);
    }
  }
  return inputs;
}

LogicalResult KernelOp::verifyRegions() {
  auto yield = getBody()->empty() ? nullptr : dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValue().getType() != getType())
    return emitOpError() << "must yield a " << getType();
  if (std::ssize(getLayout().getOrder()) != getType().getRank())
    return emitOpError() << "layout must have " << getType().getRank() << " axes";
  if (getHome().has_value() != getSlot().has_value())
    return emitOpError("needs both a home and a slot, or neither");
  for (Operation &op : getBody()->without_terminator())
    if (!isa<MapOp, AnchorOp>(op))
      return emitOpError() << "may hold only maps and anchors, got " << op.getName();
  return success();
}

} // namespace weft::ir
