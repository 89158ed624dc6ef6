#include "dialects/weft/Ops.h"
#include "dialects/weft/ops/Taps.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> AffineGridOp::infer(ShapeRule &rule) {
  int64_t count = std::ssize(getStaticSizes());
  ShapedType type = getTheta().getType();
  if (count != 2 && count != 3)
    return emitOpError() << "must have 2 or 3 sizes, got " << count;
  if (type.getRank() != 3)
    return emitOpError() << "theta must have rank 3, got " << type.getRank();
  if (!isa<FloatType>(type.getElementType()))
    return emitOpError() << "theta must have a float dtype, got " << type.getElementType();
  FailureOr<Indices> sizes = rule.list("sizes", getStaticSizes(), getSizes(), count, "axis");
  if (failed(sizes))
    return failure();

  Indices theta = rule.shapes.of(getTheta());
  rule.require((theta[1] == count) & (theta[2] == count + 1),
               "theta must have shape [N, {}, {}], got [{}, {}, {}]",
               {count, count + 1, theta[0], theta[1], theta[2]});
  Indices shape = {theta[0]};
  for (Index size : *sizes) {
    rule.require(within(size, 0, maxSampledSize), "sizes must be from 0 to 2^29, got {}", {size});
    shape.push_back(size);
  }
  shape.push_back(count);
  return Inferred{type.getElementType(), shape};
}

Order AffineGridOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

Scalar AffineGridOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices shape = source.shapes.of(getResult());
  Type dtype = getType().getElementType(), type = arithmeticType(dtype);
  int64_t count = std::ssize(shape) - 2;
  auto real = [&](Index index) {
    return Scalar::fromIndex(source.builder, index, type, /*isSmall=*/true);
  };
  auto theta = [&](int64_t column) {
    return source.element(getTheta(), {at.front(), at.back(), column}).to(type);
  };
  // From the outermost axis in, so that the inner loop adds one term to what it already has.
  Scalar sum = theta(count);
  for (int64_t axis = 1; axis <= count; ++axis) {
    Index size = shape[axis];
    Scalar position =
        real(at[axis] * 2 + 1 - size) / real(getAlignCorners() ? max(size - 1, 1) : size);
    sum = theta(count - axis) * position + sum;
  }
  return sum.to(dtype);
}

Footprint AffineGridOp::footprint(OpOperand &, Shapes &) {
  // Theta does not change along the spatial axes, so targets read it outside their loops.
  return {.reads = static_cast<int>(getType().getRank()) - 1};
}

int AffineGridOp::cost() { return 8; }

} // namespace weft::ir
