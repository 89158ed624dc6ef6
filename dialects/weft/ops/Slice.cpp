#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

static int64_t stepOf(SliceOp op, size_t number) {
  return op.getSteps() ? (*op.getSteps())[number] : 1;
}

/// A start or a stop as an index, as Python's `slice.indices` gives it.
static Index resolveBound(Index bound, Index size, int64_t step) {
  Index low = step > 0 ? 0 : -1, high = size + low;
  if (bound.is(0) && step > 0)
    return 0;
  if ((bound > maxSize).isTrue())
    return high;
  if ((bound < -maxSize).isTrue())
    return low;
  return select(bound < 0, max(bound + size, low), min(bound, high));
}

FailureOr<Inferred> SliceOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput());
  int64_t count = std::ssize(getAxes());
  auto axes = rule.distinctAxes(getAxes(), std::ssize(shape));
  if (failed(axes) || failed(rule.list("starts", getStaticStarts(), getStarts(), count, "axis")) ||
      failed(rule.list("stops", getStaticStops(), getStops(), count, "axis")) ||
      (getSteps() && failed(rule.list("steps", *getSteps(), {}, count, "axis"))))
    return failure();
  Indices starts = rule.shapes.mixed(getStaticStarts(), getStarts());
  Indices stops = rule.shapes.mixed(getStaticStops(), getStops());
  for (auto [number, axis] : llvm::enumerate(*axes)) {
    int64_t step = stepOf(*this, number);
    if (step == 0 || step > maxSize || step < -maxSize)
      return emitOpError() << "step must be from 1 to 2^40 in magnitude, got " << step;
    Index start = resolveBound(starts[number], shape[axis], step);
    Index stop = resolveBound(stops[number], shape[axis], step);
    Index distance = step > 0 ? stop - start : start - stop;
    if (!distance.sameAs(shape[axis]))
      distance = max(distance, 0);
    shape[axis] = ceilDiv(distance, std::abs(step));
  }
  return Inferred{getInput().getType().getElementType(), shape};
}

Scalar SliceOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices shape = source.shapes.of(getInput());
  Indices starts = source.shapes.mixed(getStaticStarts(), getStarts());
  Indices index(at);
  for (auto [number, given] : llvm::enumerate(getAxes())) {
    int64_t axis = positiveAxis(given, std::ssize(shape)), step = stepOf(*this, number);
    index[axis] = resolveBound(starts[number], shape[axis], step) + at[axis] * step;
  }
  return source.element(getInput(), index);
}

Footprint SliceOp::footprint(OpOperand &, Shapes &shapes) {
  return Footprint::spread(1, shapes.of(getInput()), shapes.of(getResult()));
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  Shapes shapes;
  Indices shape = shapes.of(getInput());
  Indices stops = shapes.mixed(getStaticStops(), getStops());
  for (auto [number, given] : llvm::enumerate(getAxes())) {
    Index size = shape[positiveAxis(given, std::ssize(shape))];
    if (stepOf(*this, number) != 1 || getStaticStarts()[number] != 0 ||
        !(stops[number] >= size.constant().value_or(maxSize)).isTrue())
      return {};
  }
  return inputIfSameType(*this);
}

Parts SliceOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  auto axes = llvm::map_to_vector(
      getAxes(), [&](int64_t axis) { return positiveAxis(axis, input.data.rank()); });
  if (input.mask && !productAlong(input.mask.shape(), axes).is(1))
    input.mask = ops.again(input.maskAlong(axes));
  return {ops.again(input.data), input.mask};
}

} // namespace weft::ir
