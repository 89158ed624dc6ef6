#include "dialects/weft/ops/Resize.h"

#include "dialects/weft/ops/Slices.h"
#include "dialects/weft/ops/Taps.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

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

bool doublesAlong(ResizeOp op, int64_t axis, Shapes &shapes) {
  // Beyond this, an f32 coordinate is no longer exact.
  constexpr int64_t exactSize = 1 << 22;
  Index from = shapes.of(op.getInput())[axis], to = shapes.of(op)[axis];
  int64_t rank = op.getType().getRank();
  const int64_t *own =
      llvm::find_if(op.getAxes(), [&](int64_t given) { return (given + rank) % rank == axis; });
  if (op.getMode() != ResizeMode::Nearest || own == op.getAxes().end() ||
      !(to <= exactSize).isTrue() || !(to == from * 2).isTrue() ||
      (op.getStaticScales() && scalesOf(op)[own - op.getAxes().begin()].number != 2))
    return false;
  Rounding rounding = op.getRounding();
  if (op.getCoordinates() == CoordinateMode::Asymmetric)
    return rounding == Rounding::Floor || rounding == Rounding::RoundPreferFloor;
  return op.getCoordinates() == CoordinateMode::HalfPixel &&
         (rounding == Rounding::RoundPreferFloor || rounding == Rounding::RoundPreferCeil);
}

/// floor(size * scale + offset), saturated above the largest size that is allowed.
static Index scaledSize(Index size, Scale scale, double offset, int64_t axis, ShapeRule &rule) {
  constexpr double tooLarge = 2.0 * maxSampledSize;
  if (!scale.value && size.constant())
    return static_cast<int64_t>(
        std::min(static_cast<double>(*size.constant()) * scale.number + offset, tooLarge));
  Builder *builder = rule.shapes.builder();
  if (!builder)
    return Index::unknown();
  Scalar factor = scale.real(rule.shapes);
  rule.require({*builder, (isFinite(factor) & (factor > 0)).value()},
               "scale for axis " + Twine(axis) + " must be positive and finite");
  return saturate(realOf(size, *builder) * factor + offset, factor.like(0), factor.like(tooLarge))
      .toIndex();
}

/// Whether the taps are too many to unroll, or their number depends on the sizes.
template <typename Op>
static bool goesByAxis(Op op) {
  size_t count = op.getAxes().size();
  return op.getAntialias() || (op.getMode() == ResizeMode::Bilinear && count > 5) ||
         (op.getMode() == ResizeMode::Bicubic && count > 2);
}

template <typename Op>
static LogicalResult verifyOptions(Op op) {
  size_t count = op.getAxes().size();
  Type dtype = getElementTypeOrSelf(op->getOperand(0));
  if (op.getMode() != ResizeMode::Nearest && (dtype.isInteger(1) || isa<ComplexType>(dtype)))
    return op.emitOpError() << stringifyEnum(op.getMode()) << " does not take dtype " << dtype;
  if (op.getMode() == ResizeMode::Nearest && op.getAntialias())
    return op.emitOpError("nearest takes no antialias");
  if (op.getMode() != ResizeMode::Bicubic && op.getCubicA())
    return op.emitOpError("takes cubic_a only with mode bicubic");
  if (double a = numberOr(op.getCubicA(), 0); !std::isfinite(a))
    return op.emitOpError() << "cubic_a must be finite, got " << a;
  if (auto input = cast<ShapedType>(op->getOperand(0).getType());
      goesByAxis(op) && input.getRank() > maxRankWithOneMore)
    return op.emitOpError() << "takes rank " << maxRankWithOneMore
                            << " at most under antialias or on so many axes, got " << input;
  if (!op.getStaticSizes() && !op.getStaticScales())
    return op.emitOpError("needs sizes or scales");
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
    Index to = sizes->empty() ? scaledSize(from, scales[number], 0, axis, rule) : (*sizes)[number];
    if (!sizes->empty() && !scales.empty()) {
      Index most = scaledSize(from, scales[number], 0.5, axis, rule);
      rule.require(to <= most,
                   "the scale for axis " + Twine(axis) + " allows size {} at most, got {}",
                   {most, to});
    }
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

/// For `op`, which takes a tensor of shape `from` to one of shape `to`.
template <typename Op>
static SmallVector<ResizedAxis> axesOf(Op op, ArrayRef<Index> from, ArrayRef<Index> to) {
  SmallVector<Scale> scales = scalesOf(op);
  SmallVector<ResizedAxis> axes;
  for (auto [number, given] : llvm::enumerate(op.getAxes())) {
    int64_t axis = positiveAxis(given, std::ssize(from));
    ResizedAxis &own = axes.emplace_back(ResizedAxis::of(op, from[axis], to[axis]));
    own.axis = axis;
    own.rounding = op.getRounding();
    if (!scales.empty())
      own.scale = scales[number];
    if (std::optional<ArrayRef<double>> roi = op.getRoi())
      own.roi = {(*roi)[number], (*roi)[number + op.getAxes().size()]};
  }
  return axes;
}

/// The dtype of coordinates and weights.
template <typename Op>
static Type precisionOf(Op op) {
  Type dtype = op.getType().getElementType();
  bool isWide =
      dtype.isF64() || op.getAntialias() ||
      (op.getMode() != ResizeMode::Nearest && (dtype.isInteger(32) || dtype.isInteger(64)));
  mlir::Builder types(op.getContext());
  return isWide ? types.getF64Type() : types.getF32Type();
}

/// The taps for the element at `at` of a tensor of shape `to`. Sets `isFilled` if it is outside the
/// roi.
template <typename Op>
static SmallVector<AxisTaps, 3> tapsFor(Op op, ElementSource &source, ArrayRef<Index> at,
                                        ArrayRef<Index> from, ArrayRef<Index> to,
                                        Scalar &isFilled) {
  isFilled = {source.builder, false};
  return llvm::map_to_vector<3>(axesOf(op, from, to), [&](const ResizedAxis &axis) {
    ResizedAxis::Point point = axis.pointAt(source.shapes, at[axis.axis], precisionOf(op));
    isFilled = isFilled | point.isFilled;
    return AxisTaps{axis.axis, axis.tapsAround(source, point.x)};
  });
}

Scalar ResizeOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices from = source.shapes.of(getInput()), to = source.shapes.of(getResult());
  Type dtype = getType().getElementType();
  bool interpolates = getMode() != ResizeMode::Nearest;
  Scalar isFilled;
  auto axes = tapsFor(*this, source, at, from, to, isFilled);
  Scalar value =
      interpolate(source, getInput(), at, axes, interpolates ? precisionOf(*this) : dtype);
  if (interpolates && isa<IntegerType>(dtype))
    value = roundEven(value);
  return select(isFilled, Scalar::constant(source.builder, dtype, numberOr(getFill(), 0)),
                value.to(dtype));
}

bool ResizeOp::isComposite() { return goesByAxis(*this); }
bool ResizeGradOp::isComposite() { return goesByAxis(*this); }

Parts ResizeOp::expand(Expander &ops) {
  Expr input = ops.of(getInput());
  auto axes = axesOf(*this, input.shape(), ops.shapes.of(getResult()));
  return {resizeByAxis(input, axes, precisionOf(*this), numberOr(getFill(), 0))};
}

Parts ResizeGradOp::expand(Expander &ops) {
  Expr dy = ops.of(getDy());
  auto axes = axesOf(*this, ops.shapes.of(getResult()), dy.shape());
  return {resizeGradByAxis(dy, axes, precisionOf(*this))};
}

template <typename Op>
static int countTaps(Op op) {
  int bitsPerAxis = op.getMode() == ResizeMode::Nearest ? 0 : reachOf(op.getMode());
  return goesByAxis(op) ? 1 : 1 << (bitsPerAxis * op.getAxes().size());
}

Footprint ResizeOp::footprint(OpOperand &, Shapes &shapes) {
  return Footprint::spread(countTaps(*this), shapes.of(getInput()), shapes.of(getResult()));
}

int ResizeOp::cost() { return 4 + 5 * countTaps(*this); }

OpFoldResult ResizeOp::fold(FoldAdaptor) {
  // Not for the other modes: a weight of 0 still carries a NaN to its neighbour.
  bool keepsPixels = getMode() == ResizeMode::Nearest && !getRoi() && getType().hasStaticShape() &&
                     llvm::all_of(scalesOf(*this), [](Scale scale) { return scale.number == 1; });
  return keepsPixels ? inputIfSameType(*this) : nullptr;
}

SmallVector<AxisTaps, 3> ResizeGradOp::taps(ElementSource &source, ArrayRef<Index> at) {
  Scalar isFilled;
  auto axes = tapsFor(*this, source, at, source.shapes.of(getResult()), source.shapes.of(getDy()),
                      isFilled);
  for (AxisTaps &axis : axes)
    for (Tap &tap : axis.taps)
      tap.isKept = tap.isKept & !Condition(source.builder, isFilled.value());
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
