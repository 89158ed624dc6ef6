// The gradients of grid_sample, affine_grid and resize, and of their own gradient ops.

#include "dialects/weft/Gradient.h"
#include "dialects/weft/ops/Taps.h"

using namespace mlir;

namespace weft::ir {

/// The op's `derivative`, with one more for `coordinate` if that is given.
template <typename Op>
static DenseI64ArrayAttr ordersOf(Op op, std::optional<int64_t> coordinate = std::nullopt) {
  if (!coordinate)
    return op.getDerivativeAttr();
  SmallVector<int64_t> orders(op.getDerivative().value_or(ArrayRef<int64_t>()));
  orders.resize(op.getType().getRank() - 2);
  orders[*coordinate] = std::min(orders[*coordinate] + 1, maxSamplerDerivative);
  return DenseI64ArrayAttr::get(op.getContext(), orders);
}

template <typename Op>
static Expr sample(Op op, Expr image, DenseI64ArrayAttr orders, SamplePadding padding,
                   FloatAttr fill = {}) {
  return image.ops().template make<GridSampleOp>(image.dtype(), image.value(), op.getGrid(),
                                                 op.getMode(), padding, op.getGridKind(), fill,
                                                 op.getAlignCorners(), orders);
}

/// The sum over the channels of `g` times the samples' slope, for each coordinate.
template <typename Op>
static Expr gridGradient(Op op, Expr g, function_ref<Expr(DenseI64ArrayAttr)> slope) {
  Type dtype = arithmeticType(g.dtype());
  SmallVector<Value> coordinates;
  for (int64_t coordinate : llvm::seq(g.rank() - 2)) {
    Expr terms = g.to(dtype) * slope(ordersOf(op, coordinate)).to(dtype);
    coordinates.push_back(reduceAlong("sum", terms, 1).squeeze(1).unsqueeze(g.rank() - 1).value());
  }
  return g.ops().make<ConcatOp>(dtype, coordinates, g.rank() - 1);
}

Expr GridSampleOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Expr image = ops.of(getInput());
  if (operand == getGridMutable())
    return gridGradient(*this, g, [&](DenseI64ArrayAttr orders) {
      return sample(*this, image, orders, getPadding(), getFillAttr());
    });
  Indices shape = image.shape();
  MixedList sizes(ops.builder, ArrayRef(shape).drop_front(2));
  Expr grid = dataOf(ops.of(getGrid()));
  return throughLinear(g, [&](Expr plain) {
    return ops.make<GridSampleGradOp>(plain.dtype(), plain.value(), grid.value(), sizes.values,
                                      sizes.numbers, getMode(), getPadding(), getGridKind(),
                                      getAlignCorners(), getDerivativeAttr());
  });
}

Expr GridSampleGradOp::gradient(OpOperand &operand, Expr g) {
  SamplePadding padding =
      getPadding() == SamplePadding::Masked ? SamplePadding::Zeros : getPadding();
  auto sampled = [&](DenseI64ArrayAttr orders) {
    return throughLinear(g, [&](Expr plain) { return sample(*this, plain, orders, padding); });
  };
  if (operand == getDyMutable())
    return sampled(ordersOf(*this));
  return gridGradient(*this, g.ops().of(getDy()), sampled);
}

// Theta times the points of the identity's grid, each with a 1 after it, is the grid.
Expr AffineGridOp::gradient(OpOperand &, Expr g) {
  Expander &ops = g.ops();
  int64_t count = g.rank() - 2;
  Type dtype = arithmeticType(g.dtype());
  Expr identity = (ops.iota(dtype, 3, 1, count) == ops.iota(dtype, 3, 2, count + 1)).to(dtype);
  Expr points = ops.make<AffineGridOp>(dtype, identity.value(), getSizes(), getStaticSizes(),
                                       getAlignCorners());
  auto spatial = llvm::to_vector(llvm::seq<int64_t>(1, count + 1));
  SmallVector<Value> columns;
  for (int64_t column : llvm::seq(count + 1)) {
    Expr terms =
        column == count ? g.to(dtype) : g.to(dtype) * points.slice(count + 1, column, column + 1);
    columns.push_back(reduceAlong("sum", terms, spatial).squeeze(spatial).unsqueeze(2).value());
  }
  return ops.make<ConcatOp>(dtype, columns, 2);
}

/// With the attributes of `op`, and a fill of 0.
template <typename Op>
static Expr resized(Op op, Expr input) {
  return input.ops().template make<ResizeOp>(
      input.dtype(), input.value(), op.getSizes(), op.getScales(), op.getAxes(),
      op.getStaticSizesAttr(), op.getStaticScalesAttr(), op.getMode(), op.getCoordinates(),
      op.getRounding(), op.getRoiAttr(), FloatAttr(), op.getCubicAAttr(), op.getExcludeOutside(),
      op.getAntialias());
}

Expr ResizeOp::gradient(OpOperand &, Expr g) {
  Expander &ops = g.ops();
  Indices shape = ops.shapes.of(getInput());
  if (isa<ComplexType>(g.dtype())) {
    // `resize_grad` takes floats alone. This is `nearest`, so the elements' numbers say where each
    // result came from, and 0 stands for the fill.
    Type i64 = ops.builder.getI64Type();
    Index count = product(shape), points = product(g.shape());
    Expr numbers = (ops.iota(i64, 1, 0, count) + 1).reshape(shape);
    Expr sources = resized(*this, numbers).reshape(points);
    return indexSum(g.reshape(points), sources, 0, count + 1).slice(0, 1, count + 1).reshape(shape);
  }
  MixedList from(ops.builder, llvm::map_to_vector(getAxes(), [&](int64_t axis) {
                   return shape[positiveAxis(axis, g.rank())];
                 }));
  return throughLinear(g, [&](Expr plain) {
    return ops.make<ResizeGradOp>(
        plain.dtype(), plain.value(), from.values, getSizes(), getScales(), from.numbers, getAxes(),
        getStaticSizesAttr(), getStaticScalesAttr(), getMode(), getCoordinates(), getRounding(),
        getRoiAttr(), getCubicAAttr(), getExcludeOutside(), getAntialias());
  });
}

Expr ResizeGradOp::gradient(OpOperand &, Expr g) {
  return throughLinear(g, [&](Expr plain) { return resized(*this, plain); });
}

} // namespace weft::ir
