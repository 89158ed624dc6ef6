#include "dialects/weft/Ops.h"
#include "dialects/weft/ops/Taps.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

namespace {
/// A number, or a value that is known only at run time.
struct Scale {
  double number = NAN;
  Value value;
};
} // namespace

template <typename Op>
static SmallVector<Scale> scalesOf(Op op) {
  auto next = op.getScales().begin();
  return llvm::map_to_vector(op.getStaticScales().value_or(ArrayRef<double>()), [&](double number) {
    if (!std::isnan(number))
      return Scale{number};
    Value value = *next++;
    if (APFloat known(0.0); matchPattern(value, m_ConstantFloat(&known)))
      return Scale{known.convertToDouble()};
    return Scale{.value = value};
  });
}

static Scalar realOf(Scale scale, Shapes &shapes) {
  Builder &builder = *shapes.builder();
  return scale.value ? shapes.real(scale.value)
                     : Scalar::constant(builder, builder.getF64Type(), scale.number);
}

static Scalar realOf(Index size, Builder &builder) {
  return Scalar::fromIndex(builder, size, builder.getF64Type(), /*isSmall=*/true);
}

/// floor(size * scale), saturated above the largest size that is allowed.
static Index scaledSize(Index size, Scale scale, int64_t axis, ShapeRule &rule) {
  constexpr double tooLarge = 2.0 * maxSampledSize;
  if (!scale.value && size.constant())
    return static_cast<int64_t>(
        std::min(static_cast<double>(*size.constant()) * scale.number, tooLarge));
  Builder *builder = rule.shapes.builder();
  if (!builder)
    return Index::unknown();
  Scalar factor = realOf(scale, rule.shapes);
  rule.require({*builder, (isFinite(factor) & (factor > 0)).value()},
               "scale for axis " + Twine(axis) + " must be positive and finite");
  return saturate(realOf(size, *builder) * factor, factor.like(0), factor.like(tooLarge)).toIndex();
}

template <typename Op>
static LogicalResult verifyOptions(Op op) {
  size_t count = op.getAxes().size();
  Type dtype = getElementTypeOrSelf(op->getOperand(0));
  if (op.getMode() == ResizeMode::Bilinear && count > 5)
    return op.emitOpError() << "bilinear takes 5 axes at most, got " << count;
  if (op.getMode() == ResizeMode::Bilinear && (dtype.isInteger(1) || isa<ComplexType>(dtype)))
    return op.emitOpError() << "bilinear does not take dtype " << dtype;
  if (op.getStaticSizes().has_value() == op.getStaticScales().has_value())
    return op.emitOpError("needs either sizes or scales");
  if (op.getCoordinates() != CoordinateMode::TfCropAndResize) {
    if (op.getRoi() || op->hasAttr("fill"))
      return op.emitOpError("takes roi and fill only with coordinates tf_crop_and_resize");
  } else if (!op.getRoi() || op.getRoi()->size() != 2 * count ||
             !llvm::all_of(*op.getRoi(), [](double end) { return std::isfinite(end); })) {
    return op.emitOpError() << "tf_crop_and_resize needs a roi of " << 2 * count
                            << " finite entries";
  }

  ArrayRef<double> scales = op.getStaticScales().value_or(ArrayRef<double>());
  if (op.getStaticScales() && scales.size() != count)
    return op.emitOpError() << "'scales' must have " << count << " entries, one for each axis, got "
                            << scales.size();
  if (llvm::count_if(scales, [](double scale) { return std::isnan(scale); }) !=
      static_cast<int64_t>(op.getScales().size()))
    return op.emitOpError("scales must be positive and finite, got NaN");
  for (Scale scale : scalesOf(op))
    if (!scale.value && !(scale.number > 0 && std::isfinite(scale.number)))
      return op.emitOpError() << "scales must be positive and finite, got " << scale.number;
  return success();
}

template <typename Op>
static FailureOr<Indices> resizedShape(Op op, Indices shape, ShapeRule &rule) {
  auto axes = rule.distinctAxes(op.getAxes(), std::ssize(shape));
  if (failed(axes) || failed(verifyOptions(op)))
    return failure();
  FailureOr<Indices> sizes =
      rule.list("sizes", op.getStaticSizes().value_or(ArrayRef<int64_t>()), op.getSizes(),
                op.getStaticSizes() ? std::ssize(*axes) : 0, "axis");
  if (failed(sizes))
    return failure();
  SmallVector<Scale> scales = scalesOf(op);
  for (auto [number, axis] : llvm::enumerate(*axes)) {
    Index from = shape[axis];
    Index to = scales.empty() ? (*sizes)[number] : scaledSize(from, scales[number], axis, rule);
    rule.require((from <= maxSampledSize) & within(to, 0, maxSampledSize),
                 "sizes along axis " + Twine(axis) + " must be from 0 to 2^29, got {} and {}",
                 {from, to});
    rule.require((from > 0) | (to == 0), "cannot resize the empty axis " + Twine(axis) + " to {}",
                 {to});
    shape[axis] = to;
  }
  return shape;
}

FailureOr<Inferred> ResizeOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = resizedShape(*this, rule.shapes.of(getInput()), rule);
  if (failed(shape))
    return failure();
  return Inferred{getInput().getType().getElementType(), *shape};
}

FailureOr<Inferred> ResizeGradOp::infer(ShapeRule &rule) {
  if (!isa<FloatType>(getDy().getType().getElementType()))
    return emitOpError() << "dy must have a float dtype, got " << getDy().getType();
  Indices given = rule.shapes.of(getDy()), shape = given;
  auto axes = rule.distinctAxes(getAxes(), std::ssize(shape));
  if (failed(axes))
    return failure();
  FailureOr<Indices> sizes =
      rule.list("from", getStaticFrom(), getFrom(), std::ssize(*axes), "axis");
  if (failed(sizes))
    return failure();
  for (auto [axis, size] : llvm::zip_equal(*axes, *sizes))
    shape[axis] = size;
  FailureOr<Indices> resized = resizedShape(*this, shape, rule);
  if (failed(resized))
    return failure();
  rule.requireShape("dy", *resized, given);
  return Inferred{getDy().getType().getElementType(), shape};
}

/// The table in the op's description, for the `number`-th of its axes.
template <typename Op>
static Scalar coordinateOf(Op op, Shapes &shapes, size_t number, Scalar i, Index from, Index to) {
  Builder &builder = i.builder();
  auto rounded = [&](Scalar exact) { return exact.to(i.dtype()); };
  Scalar n = realOf(from, builder), m = realOf(to, builder);
  Scalar steps = realOf(max(to - 1, 1), builder);
  Scalar ratio = op.getStaticScales() ? n.like(1) / realOf(scalesOf(op)[number], shapes) : n / m;
  Scalar halfPixel = (i + 0.5) * rounded(ratio) - 0.5;
  switch (op.getCoordinates()) {
  case CoordinateMode::HalfPixel:
    return halfPixel;
  case CoordinateMode::HalfPixelSymmetric:
    return halfPixel + rounded((n - m * ratio) * 0.5);
  case CoordinateMode::PytorchHalfPixel:
    return select(to == 1, i.like(0), halfPixel);
  case CoordinateMode::AlignCorners:
    // Dividing last is exact at whole pixels, where `nearest` would show the least error.
    if (op.getMode() == ResizeMode::Nearest)
      return (i * rounded(n - 1)) / rounded(steps);
    return i * rounded((n - 1) / steps);
  case CoordinateMode::Asymmetric:
    return i * rounded(ratio);
  case CoordinateMode::TfCropAndResize:
    ArrayRef<double> roi = op.getRoi().value();
    double start = roi[number], end = roi[number + op.getAxes().size()];
    return select(to == 1, rounded((n - 1) * (start + end) * 0.5),
                  rounded((n - 1) * start) +
                      (i * rounded((n - 1) * (end - start))) / rounded(steps));
  }
  llvm_unreachable("unknown coordinate mode");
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

/// The taps for the element at `at` of a tensor of shape `to`. Sets `isOutside` if it is to be
/// filled.
template <typename Op>
static SmallVector<AxisTaps, 3> tapsFor(Op op, ElementSource &source, ArrayRef<Index> at,
                                        ArrayRef<Index> from, ArrayRef<Index> to, Type type,
                                        Scalar &isOutside) {
  Builder &builder = source.builder;
  bool isLinear = op.getMode() == ResizeMode::Bilinear;
  isOutside = {builder, false};
  SmallVector<AxisTaps, 3> axes;
  for (auto [number, given] : llvm::enumerate(op.getAxes())) {
    int64_t axis = positiveAxis(given, std::ssize(from));
    Index size = from[axis];
    Scalar i = Scalar::fromIndex(builder, at[axis], type, /*isSmall=*/true);
    Scalar x = coordinateOf(op, source.shapes, number, i, size, to[axis]);
    Scalar last = Scalar::fromIndex(builder, size - 1, type, /*isSmall=*/true);
    if (op.getRoi())
      isOutside = isOutside | (x < 0) | (x > last);
    x = saturate(x, x.like(0), last);
    auto pixel = [&](Index index) { return source.fold(index, size, Edge::Clamp); };
    if (isLinear) {
      Index first = floor(x).toIndex();
      Scalar t = x - floor(x);
      axes.push_back({axis, {{pixel(first), true, 1 - t}, {pixel(first + 1), true, t}}});
    } else {
      axes.push_back({axis, {{pixel(nearestTo(x, op.getRounding()).toIndex())}}});
    }
  }
  return axes;
}

Scalar ResizeOp::element(ElementSource &source, ArrayRef<Index> at) {
  Builder &builder = source.builder;
  Indices from = source.shapes.of(getInput()), to = source.shapes.of(getResult());
  Type dtype = getType().getElementType();
  bool isLinear = getMode() == ResizeMode::Bilinear;
  bool isWide = dtype.isF64() || (isLinear && (dtype.isInteger(32) || dtype.isInteger(64)));
  Type type = isWide ? builder.getF64Type() : builder.getF32Type();

  Scalar isOutside;
  auto axes = tapsFor(*this, source, at, from, to, type, isOutside);
  Scalar value = interpolate(source, getInput(), at, axes, isLinear ? type : dtype);
  if (isLinear && isa<IntegerType>(dtype))
    value = roundEven(value);
  double fill = getFill() ? getFill()->convertToDouble() : 0;
  return select(isOutside, Scalar::constant(builder, dtype, fill), value.to(dtype));
}

template <typename Op>
static int countTaps(Op op) {
  return op.getMode() == ResizeMode::Bilinear ? 1 << op.getAxes().size() : 1;
}

Footprint ResizeOp::footprint(OpOperand &, Shapes &shapes) {
  return Footprint::spread(countTaps(*this), shapes.of(getInput()), shapes.of(getResult()));
}

int ResizeOp::cost() { return 4 + 5 * countTaps(*this); }

OpFoldResult ResizeOp::fold(FoldAdaptor) {
  // Not for bilinear: a weight of 0 still carries a NaN to its neighbour.
  bool keepsPixels = getMode() == ResizeMode::Nearest && !getRoi() && getType().hasStaticShape() &&
                     llvm::all_of(scalesOf(*this), [](Scale scale) { return scale.number == 1; });
  return keepsPixels ? inputIfSameType(*this) : nullptr;
}

SmallVector<AxisTaps, 3> ResizeGradOp::taps(ElementSource &source, ArrayRef<Index> at) {
  Scalar isOutside;
  auto axes = tapsFor(*this, source, at, source.shapes.of(getResult()), source.shapes.of(getDy()),
                      arithmeticType(getType().getElementType()), isOutside);
  for (AxisTaps &axis : axes)
    for (Tap &tap : axis.taps)
      tap.isKept = !Condition(source.builder, isOutside.value());
  return axes;
}

SmallVector<int64_t> ResizeGradOp::sampledAxes() {
  return llvm::map_to_vector(getAxes(),
                             [&](int64_t axis) { return positiveAxis(axis, getType().getRank()); });
}

int64_t ResizeGradOp::sharedAxis() {
  int64_t axis = getType().getRank() - 1;
  while (axis >= 0 && (llvm::is_contained(sampledAxes(), axis) || getType().getDimSize(axis) == 1))
    --axis;
  return axis;
}

int ResizeGradOp::tapCount() { return countTaps(*this); }
AnchorRead ResizeGradOp::readOf(OpOperand &) { return AnchorRead::Staged; }

} // namespace weft::ir
