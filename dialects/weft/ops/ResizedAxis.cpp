// Where `resize` reads along one axis, and the form of it that takes one axis at a time.

#include "dialects/weft/ops/Resize.h"

#include "dialects/weft/ops/Indexing.h"
#include "dialects/weft/ops/Slices.h"
#include "dialects/weft/ops/Taps.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

Scalar Scale::real(Shapes &shapes) const {
  Builder &builder = *shapes.builder();
  return value ? shapes.real(value) : Scalar::constant(builder, builder.getF64Type(), number);
}

Scalar realOf(Index size, Builder &builder) {
  return Scalar::fromIndex(builder, size, builder.getF64Type(), /*isSmall=*/true);
}

/// `r` in the op's description.
static Scalar ratioOf(const ResizedAxis &axis, Shapes &shapes) {
  Builder &builder = *shapes.builder();
  return axis.scale ? 1 / axis.scale->real(shapes)
                    : realOf(axis.from, builder) / realOf(axis.to, builder);
}

/// The table in the op's description.
static Scalar coordinateOf(const ResizedAxis &axis, Shapes &shapes, Scalar i) {
  Builder &builder = i.builder();
  auto rounded = [&](Scalar exact) { return exact.to(i.dtype()); };
  Scalar n = realOf(axis.from, builder), m = realOf(axis.to, builder);
  Scalar steps = realOf(max(axis.to - 1, 1), builder), ratio = ratioOf(axis, shapes);
  Scalar halfPixel = (i + 0.5) * rounded(ratio) - 0.5;
  switch (axis.coordinates) {
  case CoordinateMode::HalfPixel:
    return halfPixel;
  case CoordinateMode::HalfPixelSymmetric:
    return halfPixel + rounded((n - m * ratio) * 0.5);
  case CoordinateMode::PytorchHalfPixel:
    return select(axis.to == 1, i.like(0), halfPixel);
  case CoordinateMode::AlignCorners:
    // Dividing last is exact at whole pixels, where `nearest` would show the least error.
    if (axis.mode == ResizeMode::Nearest)
      return (i * rounded(n - 1)) / rounded(steps);
    return i * rounded((n - 1) / steps);
  case CoordinateMode::Asymmetric:
    return i * rounded(ratio);
  case CoordinateMode::TfCropAndResize:
    double start = axis.roi[0], end = axis.roi[1];
    return select(axis.to == 1, rounded((n - 1) * (start + end) * 0.5),
                  rounded((n - 1) * start) +
                      (i * rounded((n - 1) * (end - start))) / rounded(steps));
  }
  llvm_unreachable("unknown coordinate mode");
}

ResizedAxis::Point ResizedAxis::pointAt(Shapes &shapes, Index index, Type precision) const {
  Builder &builder = *shapes.builder();
  auto real = [&](Index own) {
    return Scalar::fromIndex(builder, own, precision, /*isSmall=*/true);
  };
  Scalar x = coordinateOf(*this, shapes, real(index));
  int margin = antialias || mode == ResizeMode::Bicubic ? 1 : 0;
  return {saturate(x, x.like(-margin), real(from - 1 + margin)),
          roi.empty() ? Scalar(builder, false) : (x < 0) | (x > real(from - 1))};
}

static Scalar nearestTo(Scalar x, Rounding rounding) {
  switch (rounding) {
  case Rounding::RoundPreferFloor:
    return ceil(x - 0.5);
  case Rounding::RoundPreferCeil:
    return floor(x + 0.5);
  case Rounding::Floor:
    return floor(x);
  case Rounding::Ceil:
    return ceil(x);
  }
  llvm_unreachable("unknown rounding");
}

/// The cubic kernel at the distance `d`, up to 1.
static Scalar innerLobe(Scalar d, double a) { return (d * (a + 2) - (a + 3)) * d * d + 1; }
/// The same at the distance `1 + d`.
static Scalar outerLobe(Scalar d, double a) { return d * a * (1 - d) * (1 - d); }

SmallVector<Tap, 4> ResizedAxis::tapsAround(ElementSource &source, Scalar x) const {
  auto pixel = [&](Index index) { return source.fold(index, from, Edge::Clamp); };
  if (mode == ResizeMode::Nearest)
    return {{pixel(nearestTo(x, rounding).toIndex())}};
  Scalar t = x - floor(x);
  SmallVector<Scalar, 4> weights = {1 - t, t};
  if (mode == ResizeMode::Bicubic)
    weights = {outerLobe(t, cubicA), innerLobe(t, cubicA), innerLobe(1 - t, cubicA),
               outerLobe(1 - t, cubicA)};
  SmallVector<Tap, 4> taps;
  Scalar sum = t.like(0);
  for (auto [number, weight] : llvm::enumerate(weights)) {
    Index index = floor(x).toIndex() + (static_cast<int64_t>(number) + 1 - reachOf(mode));
    Condition isKept = excludesOutside ? source.inside(index, from) : true;
    taps.push_back({pixel(index), isKept, weight});
    sum = sum + select(isKept, weight, t.like(0));
  }
  if (excludesOutside)
    for (auto [tap, weight] : llvm::zip_equal(taps, weights))
      tap.weight = weight / sum;
  return taps;
}

/// How much `antialias` widens the kernel.
static Scalar stretchOf(const ResizedAxis &axis, Shapes &shapes) {
  Scalar ratio = ratioOf(axis, shapes);
  return select(axis.to == 0, ratio.like(1), maximum(ratio, ratio.like(1)));
}

/// How many taps lie on each side.
static Index halfCountOf(const ResizedAxis &axis, Shapes &shapes) {
  if (!axis.antialias)
    return reachOf(axis.mode);
  Scalar reach = ceil(stretchOf(axis, shapes) * reachOf(axis.mode));
  return minimum(reach, reach.like(2.0 * maxSampledSize)).toIndex();
}

/// The `number`-th of `count` taps around `x`.
static Tap tapOf(const ResizedAxis &axis, ElementSource &source, Scalar x, Index number,
                 Index count) {
  if (!axis.antialias) {
    SmallVector<Tap, 4> taps = axis.tapsAround(source, x);
    Tap chosen = taps.front();
    for (auto [own, tap] : llvm::drop_begin(llvm::enumerate(taps))) {
      Condition is = number == static_cast<int64_t>(own);
      chosen = {select(is, tap.index, chosen.index), (is & tap.isKept) | (!is & chosen.isKept),
                select(is, tap.weight.value(), chosen.weight.value())};
    }
    return chosen;
  }
  Index index = floor(x).toIndex() + (number + 1 - count / 2);
  Scalar d = abs(realOf(index, source.builder) - x) / stretchOf(axis, source.shapes);
  Scalar weight = axis.mode == ResizeMode::Bilinear
                      ? 1 - d
                      : select(d < 1, innerLobe(d, axis.cubicA), outerLobe(d - 1, axis.cubicA));
  Condition isKept(source.builder, ((d < reachOf(axis.mode)) & (weight != 0)).value());
  return {source.fold(index, axis.from, Edge::Clamp),
          axis.excludesOutside ? isKept & source.inside(index, axis.from) : isKept, weight};
}

FailureOr<Inferred> ResizeTapsOp::infer(ShapeRule &rule) {
  bool crops = getCoordinates() == CoordinateMode::TfCropAndResize;
  if (getMode() == ResizeMode::Nearest ||
      getRoi().value_or(ArrayRef<double>()).size() != (crops ? 2 : 0) ||
      !(getPrecision().isF64() || (getPrecision().isF32() && !getAntialias())))
    return emitOpError("has attributes that no resize gives");
  Type dtype = getColumn() == TapColumn::Weight
                   ? getPrecision()
                   : IntegerType::get(getContext(), getColumn() == TapColumn::Place ? 64 : 1);
  return Inferred{dtype, {rule.shapes.index(getCount()), rule.shapes.index(getTo())}};
}

Scalar ResizeTapsOp::element(ElementSource &source, ArrayRef<Index> at) {
  Builder &builder = source.builder;
  Shapes &shapes = source.shapes;
  auto axis = ResizedAxis::of(*this, shapes.index(getFrom()), shapes.index(getTo()));
  if (getScale())
    axis.scale = Scale{.value = getScale()};
  llvm::append_range(axis.roi, getRoi().value_or(ArrayRef<double>()));
  auto [x, isFilled] = axis.pointAt(shapes, at[1], getPrecision());
  Tap tap = tapOf(axis, source, x, at[0], shapes.index(getCount()));
  switch (getColumn()) {
  case TapColumn::Place:
    return realOf(tap.index, builder).to(builder.getI64Type());
  case TapColumn::Weight:
    return select(tap.isKept, tap.weight.value(), x.like(0));
  case TapColumn::IsKept:
    return {builder, tap.isKept};
  case TapColumn::IsFilled:
    return isFilled;
  }
  llvm_unreachable("unknown column");
}

Footprint ResizeTapsOp::footprint(OpOperand &, Shapes &) { return {}; }
int ResizeTapsOp::cost() { return 40; }
Order ResizeTapsOp::preferredOrder(OrderOf) { return Order::rowMajor(2); }

namespace {
/// One axis's taps, for a tensor of `rank` in which the axis has become (taps, indices).
class TapTable {
public:
  TapTable(Expander &ops, const ResizedAxis &axis, Type precision, int64_t rank)
      : ops(ops), axis(axis), precision(precision), rank(rank),
        count(halfCountOf(axis, ops.shapes) * 2) {}

  Expr places() const { return column(TapColumn::Place, count).reshape(count * axis.to); }
  /// For a tensor in which the axis is not split.
  Expr isFilled() const {
    return axis.roi.empty() ? Expr() : placed(column(TapColumn::IsFilled, 1)).squeeze(axis.axis);
  }
  /// `values` times the weights, and 0 for a tap that is dropped.
  Expr weigh(Expr values) const {
    Expr weights = column(TapColumn::Weight, count);
    if (axis.antialias)
      weights = weights / Slices({weights}, 0, Slices::Passes::One).reduce(Combiner::Add, weights);
    Expr terms = values * placed(weights.to(values.dtype()));
    if (!axis.antialias && !axis.excludesOutside)
      return terms;
    return where(placed(column(TapColumn::IsKept, count)), terms, terms.like(0));
  }
  Indices split(Indices shape) const {
    shape[axis.axis] = axis.to;
    shape.insert(shape.begin() + axis.axis, count);
    return shape;
  }
  Indices joined(Indices shape) const {
    shape[axis.axis] = count * axis.to;
    return shape;
  }

private:
  Expr column(TapColumn which, Index rows) const {
    Builder &builder = ops.builder;
    return ops.make<ResizeTapsOp>(
        precision, which, rows.value(builder), axis.from.value(builder), axis.to.value(builder),
        axis.scale ? axis.scale->real(ops.shapes).value() : Value(), axis.mode, axis.coordinates,
        precision, axis.roi.empty() ? nullptr : builder.getDenseF64ArrayAttr(axis.roi),
        builder.getF64FloatAttr(axis.cubicA), axis.excludesOutside, axis.antialias);
  }
  Expr placed(Expr table) const {
    Indices shape(rank + 1, 1);
    llvm::copy(table.shape(), shape.begin() + axis.axis);
    return table.reshape(shape);
  }

  Expander &ops;
  const ResizedAxis &axis;
  Type precision;
  int64_t rank;
  Index count;
};
} // namespace

Expr resizeByAxis(Expr input, MutableArrayRef<ResizedAxis> axes, Type precision, double fill) {
  Expander &ops = input.ops();
  Type dtype = input.dtype();
  bool isWide = dtype.isInteger(32) || dtype.isInteger(64);
  Expr values = isWide ? input.to(precision) : toArithmetic(input), isFilled = ops.truth(false);
  // Along an outer axis the taps are whole rows, and what they leave is less to gather from.
  llvm::sort(axes, [](const ResizedAxis &a, const ResizedAxis &b) { return a.axis < b.axis; });
  for (const ResizedAxis &axis : axes) {
    TapTable table(ops, axis, precision, input.rank());
    Expr taken =
        ops.make<TakeOp>(values.dtype(), values.value(), table.places().value(), axis.axis);
    Expr terms = table.weigh(taken.reshape(table.split(values.shape())));
    // Unrolled, a sum would be computed again for each tap of the next axis.
    auto passes = &axis == &axes.back() ? Slices::Passes::One : Slices::Passes::Several;
    values = Slices({terms}, axis.axis, passes).reduce(Combiner::Add, terms).squeeze(axis.axis);
    if (Expr own = table.isFilled())
      isFilled = either(isFilled, own);
  }
  values = (isa<IntegerType>(dtype) ? apply("round", values) : values).to(dtype);
  return isFilled.isAll(false) ? values : where(isFilled, values.like(fill), values);
}

Expr resizeGradByAxis(Expr dy, ArrayRef<ResizedAxis> axes, Type precision) {
  Expr values = toArithmetic(dy);
  for (const ResizedAxis &axis : axes) {
    TapTable table(dy.ops(), axis, precision, dy.rank());
    Expr terms = table.weigh(values.unsqueeze(axis.axis));
    if (Expr isFilled = table.isFilled())
      terms = where(isFilled.unsqueeze(axis.axis), terms.like(0), terms);
    values = scatterAdd(terms.reshape(table.joined(values.shape())), table.places(), axis.from,
                        axis.axis);
  }
  return values.to(dy.dtype());
}

} // namespace weft::ir
