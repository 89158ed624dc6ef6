// The anchors that run along slices: reduce, running_sum and kth.

#include "dialects/weft/Ops.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

double identityOf(Combiner combiner) {
  switch (combiner) {
  case Combiner::Add:
    return 0;
  case Combiner::Mul:
    return 1;
  case Combiner::Max:
    return -INFINITY;
  case Combiner::Min:
    return INFINITY;
  }
  llvm_unreachable("unknown combiner");
}

Scalar combine(Combiner combiner, Scalar a, Scalar b) {
  switch (combiner) {
  case Combiner::Add:
    return a + b;
  case Combiner::Mul:
    return a * b;
  case Combiner::Max:
    return maximum(a, b);
  case Combiner::Min:
    return minimum(a, b);
  }
  llvm_unreachable("unknown combiner");
}

Scalar combineInPairs(Combiner combiner, ArrayRef<Scalar> values) {
  if (values.size() == 1)
    return values[0];
  Scalar left = combineInPairs(combiner, values.take_front(values.size() / 2));
  return combine(combiner, left, combineInPairs(combiner, values.drop_front(values.size() / 2)));
}

static FailureOr<Inferred> inferOnePerSlice(Operation *op, ArrayRef<int64_t> axes, Type dtype,
                                            ShapeRule &rule) {
  Indices shape = rule.shapes.of(op->getOperand(0));
  for (int64_t axis : axes) {
    if (axis < 0 || axis >= std::ssize(shape))
      return op->emitOpError() << "axis " << axis << " is out of range";
    shape[axis] = 1;
  }
  return Inferred{dtype, shape};
}

FailureOr<Inferred> ReduceOp::infer(ShapeRule &rule) {
  return inferOnePerSlice(*this, getAxes(), getType().getElementType(), rule);
}

bool ReduceOp::ownsLoops(Shapes &) { return !getUnrolled(); }

AnchorRead ReduceOp::readOf(OpOperand &operand) {
  return operand == getInputMutable() && !getNeeded() ? AnchorRead::Swept : AnchorRead::Staged;
}

static Indices sliceShape(ReduceOp op, Shapes &shapes) {
  Indices shape = shapes.of(op.getInput());
  return llvm::map_to_vector<5>(op.getAxes(), [&](int64_t axis) { return shape[axis]; });
}

Scalar ReduceOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices sizes = sliceShape(*this, source.shapes), index(at);
  std::optional<Scalar> total;
  for (int64_t linear : llvm::seq(product(sizes).constant().value())) {
    for (auto [axis, position] : llvm::zip_equal(getAxes(), delinearize(linear, sizes)))
      index[axis] = position;
    Scalar value = source.element(getInput(), index);
    total = combine(getCombiner(), total.value_or(value.like(identityOf(getCombiner()))), value);
  }
  return total.value().to(getType().getElementType());
}

Footprint ReduceOp::footprint(OpOperand &operand, Shapes &shapes) {
  if (operand != getInputMutable())
    return broadcastFootprint(operand, shapes);
  SmallVector<int64_t> follows = Order::rowMajor(getType().getRank()).axes;
  for (int64_t axis : getAxes())
    follows[axis] = -1;
  return {.reads = getUnrolled() ? cost() : 1, .follows = follows};
}

int ReduceOp::cost() {
  Shapes shapes;
  return static_cast<int>(product(sliceShape(*this, shapes)).constant().value_or(1));
}

FailureOr<Inferred> RunningSumOp::infer(ShapeRule &rule) {
  if (getAxis() >= static_cast<uint64_t>(getInput().getType().getRank()))
    return emitOpError() << "axis " << getAxisAttr().getInt() << " is out of range";
  return Inferred{getInput().getType().getElementType(), rule.shapes.of(getInput())};
}

AnchorRead RunningSumOp::readOf(OpOperand &) { return AnchorRead::Swept; }

FailureOr<Inferred> KthOp::infer(ShapeRule &rule) {
  return inferOnePerSlice(*this, getAxes(), getInput().getType().getElementType(), rule);
}

AnchorRead KthOp::readOf(OpOperand &operand) {
  return operand == getInputMutable() ? AnchorRead::Swept : AnchorRead::Staged;
}

} // namespace weft::ir
