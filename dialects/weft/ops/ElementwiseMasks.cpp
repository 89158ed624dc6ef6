// The mask rule of the elementwise ops.

#include "dialects/weft/Elementwise.h"

using namespace mlir;

namespace weft::ir {

LogicalResult verifyMasks(Operation *op, Masks masks, InUnion inUnion) {
  if (masks == Masks::Union && inUnion == InUnion::Refuses)
    return op->emitOpError("has no identity, so it cannot take the union of masks");
  return success();
}

static Parts expandUnion(Operation *op, InUnion inUnion, Expr result, Expander &ops) {
  Parts x = ops.partsOf(op->getOperand(0)), y = ops.partsOf(op->getOperand(1));
  Type dtype = result.dtype();
  Expr yAlone = y.data.to(dtype);
  if (auto alpha = op->getAttrOfType<FloatAttr>("alpha")) {
    // As the op itself scales: in f32 for the narrower floats, and wrapping around for integers.
    Type wide = isa<IntegerType>(dtype) ? ops.builder.getI64Type() : arithmeticType(dtype);
    yAlone = (yAlone.to(wide) * ops.number(wide, alpha.getValueAsDouble())).to(dtype);
  }
  if (inUnion == InUnion::Negates)
    yAlone = apply("neg", yAlone);
  result = Parts{result, y.mask}.filled(x.data.to(dtype));
  return {Parts{result, x.mask}.filled(yAlone), either(x.mask, y.mask)};
}

Parts expandElementwise(Operation *op, Masks masks, InUnion inUnion, Expander &ops) {
  SmallVector<Expr> data;
  SmallVector<Parts> masked;
  for (Value operand : op->getOperands()) {
    data.push_back(ops.partsOf(operand).data);
    if (isMasked(operand.getType()))
      masked.push_back(ops.partsOf(operand));
  }
  Expr result = ops.again(data);
  if (masks == Masks::Union && masked.size() == 2)
    return expandUnion(op, inUnion, result, ops);
  Parts first = masked.front();
  for (Parts next : llvm::drop_begin(masked))
    first.mask = masks == Masks::Same ? ops.sameMask(first, next) : both(first.mask, next.mask);
  return {result, first.mask};
}

Parts expandWhere(Operation *op, Expander &ops) {
  auto [condition, isKnown] = ops.partsOf(op->getOperand(0));
  Parts x = ops.partsOf(op->getOperand(1)), y = ops.partsOf(op->getOperand(2));
  Expr chosen = x.mask;
  if (x.mask.value() != y.mask.value())
    chosen = where(condition, x.maskAlong({}), y.maskAlong({}));
  return {ops.again({condition, x.data, y.data}), both(isKnown, chosen)};
}

} // namespace weft::ir
