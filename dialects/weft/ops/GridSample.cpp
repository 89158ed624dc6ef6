#include "dialects/weft/Ops.h"
#include "dialects/weft/ops/Taps.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> GridSampleOp::infer(ShapeRule &rule) {
  RankedTensorType input = getInput().getType(), grid = getGrid().getType();
  int64_t rank = input.getRank();
  if (rank != 4 && rank != 5)
    return emitOpError() << "input must have rank 4 or 5, got " << rank;
  if (grid.getRank() != rank)
    return emitOpError() << "grid must have the input's rank, " << rank << ", got "
                         << grid.getRank();
  if (!isa<FloatType>(grid.getElementType()))
    return emitOpError() << "grid must have a float dtype, got " << grid.getElementType();
  if (isa<ComplexType>(input.getElementType()))
    return emitOpError() << "input must have a real dtype, got " << input.getElementType();
  if (getFill() && getPadding() != SamplePadding::Zeros)
    return emitOpError() << "takes a fill only with padding zeros, got padding "
                         << stringifySamplePadding(getPadding());

  Indices image = rule.shapes.of(getInput()), points = rule.shapes.of(getGrid());
  rule.agree(rank - 2, points.back(), "grid's last dimension must be {}, got {}");
  Indices shape = {
      rule.agree(image[0], points[0], "grid must have the input's batch size, {}, got {}"),
      image[1]};
  for (int64_t axis = 2; axis < rank; ++axis) {
    rule.require(within(image[axis], 1, maxSampledSize),
                 "input's axis " + Twine(axis) + " must have a size from 1 to 2^29, got {}",
                 {image[axis]});
    shape.push_back(points[axis - 1]);
    rule.require(shape.back() <= maxSampledSize,
                 "grid's axis " + Twine(axis - 1) + " must have a size of 2^29 at most, got {}",
                 {shape.back()});
  }
  Type dtype = input.getElementType();
  return Inferred{isa<FloatType>(dtype) ? dtype : Float32Type::get(getContext()), shape};
}

/// Brings `x` into [low, high], which is half of `period`, by reflecting it at both ends.
static Scalar reflect(Scalar x, Scalar period, Scalar low, Scalar high) {
  x = x - period * roundEven(x / period);
  return select(x > high, (high + high) - x, select(x < low, (low + low) - x, x));
}

/// The steps in the op's description: from a grid value to a coordinate in pixels.
static Scalar coordinateOf(GridSampleOp op, Scalar g, Index size, Index outputIndex) {
  Builder &builder = g.builder();
  SamplePadding padding = op.getPadding();
  bool isNormalized = op.getGridKind() == GridKind::Normalized;
  bool reflects = padding == SamplePadding::Reflection;
  Scalar n = Scalar::fromIndex(builder, size, g.dtype(), /*isSmall=*/true);

  if (op.getGridKind() == GridKind::Flow)
    g = g + Scalar::fromIndex(builder, outputIndex, g.dtype(), /*isSmall=*/true);
  g = select(reflects || padding == SamplePadding::Wrap ? isFinite(g) : g == g, g, g.like(-1));

  Scalar x = g;
  if (isNormalized) {
    if (reflects)
      g = reflect(g, g.like(4), g.like(-1), g.like(1));
    x = op.getAlignCorners() ? (g + 1) * ((n - 1) * 0.5) : (g + 1) * (n * 0.5) - 0.5;
    if (op.getAlignCorners() && !(size > 1).isTrue())
      x = select(isFinite(g), x, g);
  }

  bool clamps =
      (reflects || padding == SamplePadding::Border) && op.getMode() != SampleMode::Bicubic;
  bool reflectsPixels = reflects && !isNormalized;
  if (reflectsPixels || !(clamps || reflects))
    x = saturate(x, x.like(-0x1p30), x.like(0x1p30));
  if (reflectsPixels)
    x = reflect(x, n + n, x.like(-0.5), n - 0.5);
  return clamps ? saturate(x, x.like(0), n - 1) : x;
}

/// Keys' cubic convolution kernel, for the taps at -1, 0, 1 and 2 from a point at `t`.
static SmallVector<Scalar, 4> cubicWeights(Scalar t) {
  constexpr double alpha = -0.75;
  Scalar s = 1 - t;
  // Factored, so that each weight has a small relative error, and is exactly 0 or 1 at a pixel.
  auto near = [&](Scalar d, Scalar rest) {
    return multiplyAdd(multiplyAdd(d, d.like(-(alpha + 2)), d.like(1)), d, d.like(1)) * rest;
  };
  Scalar far = t * s * alpha;
  return {far * s, near(t, s), near(s, t), far * t};
}

static SmallVector<Tap, 4> tapsAround(GridSampleOp op, ElementSource &source, Scalar x,
                                      Index size) {
  SamplePadding padding = op.getPadding();
  bool isCubic = op.getMode() == SampleMode::Bicubic;
  Edge edge = padding == SamplePadding::Wrap ? Edge::Wrap : Edge::Clamp;
  if (isCubic && padding == SamplePadding::Reflection)
    edge = op.getAlignCorners() && op.getGridKind() == GridKind::Normalized ? Edge::Reflect
                                                                            : Edge::Symmetric;
  bool drops = padding == SamplePadding::Zeros ||
               (padding != SamplePadding::Wrap && op.getMode() == SampleMode::Bilinear);
  auto tap = [&](Index index, std::optional<Scalar> weight) {
    return Tap{source.fold(index, size, edge), drops ? source.inside(index, size) : true, weight};
  };

  if (op.getMode() == SampleMode::Nearest)
    return {tap(roundEven(x).toIndex(), std::nullopt)};
  Index first = floor(x).toIndex();
  Scalar t = x - floor(x);
  if (!isCubic)
    return {tap(first, 1 - t), tap(first + 1, t)};
  SmallVector<Tap, 4> taps;
  for (auto [number, weight] : llvm::enumerate(cubicWeights(t)))
    taps.push_back(tap(first + (static_cast<int64_t>(number) - 1), weight));
  return taps;
}

/// Adds `fill` for the dropped taps. It may be NaN or infinite, so a weight of 0 must not meet it.
static Scalar addFill(Scalar sum, double fill, ArrayRef<AxisTaps> axes) {
  Scalar zero = sum.like(0), kept = sum.like(1);
  Scalar dropsAny(sum.builder(), false);
  for (const AxisTaps &axis : axes) {
    Scalar keptHere = zero;
    for (const Tap &tap : axis.taps) {
      Scalar weight = tap.weight ? tap.weight->to(sum.dtype()) : sum.like(1);
      keptHere = keptHere + select(tap.isKept, weight, zero);
      dropsAny = dropsAny | (Scalar(sum.builder(), !tap.isKept) & (weight != zero));
    }
    kept = kept * keptHere;
  }
  return select(dropsAny, multiplyAdd(sum.like(fill), 1 - kept, sum), sum);
}

Scalar GridSampleOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices image = source.shapes.of(getInput());
  Type dtype = getType().getElementType(), sumType = arithmeticType(dtype);
  Type gridType = getGrid().getType().getElementType();
  Type coordinateType = gridType.isF64() ? gridType : sumType;

  Indices point = {at[0]};
  llvm::append_range(point, at.drop_front(2));
  point.emplace_back();
  SmallVector<AxisTaps, 3> axes;
  for (int64_t axis = 2; axis < std::ssize(image); ++axis) {
    point.back() = std::ssize(image) - 1 - axis;
    Scalar g = source.element(getGrid(), point).to(coordinateType);
    Scalar x = coordinateOf(*this, g, image[axis], at[axis]);
    axes.push_back({axis, tapsAround(*this, source, x, image[axis])});
  }
  Scalar sum = interpolate(source, getInput(), at, axes, sumType);
  if (getFill() && !getFill()->isZero())
    sum = addFill(sum, getFill()->convertToDouble(), axes);
  return sum.to(dtype);
}

static int tapCount(GridSampleOp op) {
  int perAxis = op.getMode() == SampleMode::Nearest    ? 1
                : op.getMode() == SampleMode::Bilinear ? 2
                                                       : 4;
  return perAxis * perAxis * (op.getType().getRank() == 5 ? perAxis : 1);
}

Footprint GridSampleOp::footprint(OpOperand &operand, Shapes &shapes) {
  // Targets compute the coordinates once for all channels.
  if (operand == getGridMutable())
    return {.reads = static_cast<int>(getType().getRank()) - 2};
  return Footprint::spread(tapCount(*this), shapes.of(getInput()), shapes.of(getResult()));
}

int GridSampleOp::cost() { return 30 + 10 * tapCount(*this); }

} // namespace weft::ir
