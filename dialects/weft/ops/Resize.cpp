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

static SmallVector<Scale> scalesOf(ResizeOp op) {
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

static LogicalResult verifyOptions(ResizeOp op) {
  size_t count = op.getAxes().size();
  Type dtype = op.getInput().getType().getElementType();
  if (op.getMode() == ResizeMode::Bilinear && count > 5)
    return op.emitOpError() << "bilinear takes 5 axes at most, got " << count;
  if (op.getMode() == ResizeMode::Bilinear && (dtype.isInteger(1) || isa<ComplexType>(dtype)))
    return op.emitOpError() << "bilinear does not take dtype " << dtype;
  if (op.getStaticSizes().has_value() == op.getStaticScales().has_value())
    return op.emitOpError("needs either sizes or scales");
  if (op.getCoordinates() != CoordinateMode::TfCropAndResize) {
    if (op.getRoi() || op.getFill())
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

FailureOr<Inferred> ResizeOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput());
  auto axes = rule.distinctAxes(getAxes(), std::ssize(shape));
  if (failed(axes) || failed(verifyOptions(*this)))
    return failure();
  FailureOr<Indices> sizes =
      rule.list("sizes", getStaticSizes().value_or(ArrayRef<int64_t>()), getSizes(),
                getStaticSizes() ? std::ssize(*axes) : 0, "axis");
  if (failed(sizes))
    return failure();
  SmallVector<Scale> scales = scalesOf(*this);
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
  return Inferred{getInput().getType().getElementType(), shape};
}

/// The table in the op's description, for the `number`-th of its axes.
static Scalar coordinateOf(ResizeOp op, Shapes &shapes, size_t number, Scalar i, Index from,
                           Index to) {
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

Scalar ResizeOp::element(ElementSource &source, ArrayRef<Index> at) {
  Builder &builder = source.builder;
  Indices from = source.shapes.of(getInput()), to = source.shapes.of(getResult());
  Type dtype = getType().getElementType();
  bool isLinear = getMode() == ResizeMode::Bilinear;
  bool isWide = dtype.isF64() || (isLinear && (dtype.isInteger(32) || dtype.isInteger(64)));
  Type type = isWide ? builder.getF64Type() : builder.getF32Type();

  SmallVector<AxisTaps, 2> axes;
  Scalar isOutside(builder, false);
  for (auto [number, given] : llvm::enumerate(getAxes())) {
    int64_t axis = positiveAxis(given, std::ssize(from));
    Index size = from[axis];
    Scalar i = Scalar::fromIndex(builder, at[axis], type, /*isSmall=*/true);
    Scalar x = coordinateOf(*this, source.shapes, number, i, size, to[axis]);
    Scalar last = Scalar::fromIndex(builder, size - 1, type, /*isSmall=*/true);
    if (getRoi())
      isOutside = isOutside | (x < 0) | (x > last);
    x = saturate(x, x.like(0), last);
    auto pixel = [&](Index index) { return source.fold(index, size, Edge::Clamp); };
    if (isLinear) {
      Index first = floor(x).toIndex();
      Scalar t = x - floor(x);
      axes.push_back({axis, {{pixel(first), true, 1 - t}, {pixel(first + 1), true, t}}});
    } else {
      axes.push_back({axis, {{pixel(nearestTo(x, getRounding()).toIndex())}}});
    }
  }
  Scalar value = interpolate(source, getInput(), at, axes, isLinear ? type : dtype);
  if (isLinear && isa<IntegerType>(dtype))
    value = roundEven(value);
  double fill = getFill() ? getFill()->convertToDouble() : 0;
  return select(isOutside, Scalar::constant(builder, dtype, fill), value.to(dtype));
}

static int tapCount(ResizeOp op) {
  return op.getMode() == ResizeMode::Bilinear ? 1 << op.getAxes().size() : 1;
}

Footprint ResizeOp::footprint(OpOperand &, Shapes &shapes) {
  return Footprint::spread(tapCount(*this), shapes.of(getInput()), shapes.of(getResult()));
}

int ResizeOp::cost() { return 4 + 5 * tapCount(*this); }

OpFoldResult ResizeOp::fold(FoldAdaptor) {
  // Not for bilinear: a weight of 0 still carries a NaN to its neighbour.
  bool keepsPixels = getMode() == ResizeMode::Nearest && !getRoi() && getType().hasStaticShape() &&
                     llvm::all_of(scalesOf(*this), [](Scale scale) { return scale.number == 1; });
  return keepsPixels ? inputIfSameType(*this) : nullptr;
}

} // namespace weft::ir
