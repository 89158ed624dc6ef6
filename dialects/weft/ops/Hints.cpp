// Maps that change no value, and only tell later passes something: repack and only_where.

#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> RepackOp::infer(ShapeRule &rule) {
  return Inferred{getInput().getType().getElementType(), rule.shapes.of(getInput())};
}

Scalar RepackOp::element(ElementSource &source, ArrayRef<Index> at) {
  return source.element(getInput(), at);
}

Footprint RepackOp::footprint(OpOperand &, Shapes &) {
  return Footprint::identity(getType().getRank());
}

Order RepackOp::preferredOrder(OrderOf) { return Order::channelsLast(getType().getRank()); }

FailureOr<Inferred> OnlyWhereOp::infer(ShapeRule &rule) {
  if (getNeeded().getType().getRank() != getInput().getType().getRank())
    return emitOpError("needs operands of one rank");
  return Inferred{getInput().getType().getElementType(), rule.shapes.of(getInput())};
}

Scalar OnlyWhereOp::element(ElementSource &source, ArrayRef<Index> at) {
  return source.element(getInput(), at);
}

Footprint OnlyWhereOp::footprint(OpOperand &operand, Shapes &) {
  return operand == getInputMutable() ? Footprint::identity(getType().getRank()) : Footprint();
}

Expr onlyWhere(Expr values, Expr needed) {
  if (!needed || needed.isAll(true))
    return values;
  return values.ops().make<OnlyWhereOp>(values.dtype(), values.value(),
                                        needed.withRank(values.rank()).value());
}

} // namespace weft::ir
