#include "dialects/weft/Ops.h"
#include "dialects/weft/ops/Taps.h"

using namespace mlir;

namespace weft::ir {

/// The shape of the samples of an image of shape `image`.
template <typename Op>
static FailureOr<Indices> sampledShape(Op op, ArrayRef<Index> image, ShapeRule &rule) {
  ShapedType grid = op.getGrid().getType();
  int64_t rank = std::ssize(image);
  if (rank != 4 && rank != 5)
    return op.emitOpError() << "input must have rank 4 or 5, got " << rank;
  if (grid.getRank() != rank)
    return op.emitOpError() << "grid must have the input's rank, " << rank << ", got "
                            << grid.getRank();
  if (!isa<FloatType>(grid.getElementType()))
    return op.emitOpError() << "grid must have a float dtype, got " << grid.getElementType();
  if (auto orders = op.getDerivative();
      orders && (std::ssize(*orders) != rank - 2 || llvm::any_of(*orders, [](int64_t order) {
                   return order < 0 || order > maxSamplerDerivative;
                 })))
    return op.emitOpError() << "derivative must be " << rank - 2 << " orders from 0 to "
                            << maxSamplerDerivative << ", got [" << *orders << "]";

  Indices points = rule.shapes.of(op.getGrid());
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
  return shape;
}

FailureOr<Inferred> GridSampleOp::infer(ShapeRule &rule) {
  ShapedType input = getInput().getType();
  FailureOr<Indices> shape = sampledShape(*this, rule.shapes.of(getInput()), rule);
  if (failed(shape))
    return failure();
  if (isa<ComplexType>(input.getElementType()))
    return emitOpError() << "input must have a real dtype, got " << input.getElementType();
  if (getFill() && getPadding() != SamplePadding::Zeros)
    return emitOpError() << "takes a fill only with padding zeros, got padding "
                         << stringifySamplePadding(getPadding());

  Type dtype = input.getElementType();
  return Inferred{isa<FloatType>(dtype) ? dtype : Float32Type::get(getContext()), *shape,
                  getPadding() == SamplePadding::Masked ? Inferred::Masked : Inferred::AsOperands};
}

FailureOr<Inferred> GridSampleGradOp::infer(ShapeRule &rule) {
  ShapedType dy = getDy().getType();
  if (!isa<FloatType>(dy.getElementType()) || dy.getRank() < 4 || dy.getRank() > 5)
    return emitOpError() << "dy must be float, of rank 4 or 5, got " << dy;
  FailureOr<Indices> sizes =
      rule.list("sizes", getStaticSizes(), getSizes(), dy.getRank() - 2, "spatial axis");
  if (failed(sizes))
    return failure();
  Indices given = rule.shapes.of(getDy()), image = {given[0], given[1]};
  image.append(*sizes);
  FailureOr<Indices> shape = sampledShape(*this, image, rule);
  if (failed(shape))
    return failure();
  rule.requireShape("dy", *shape, given);
  return Inferred{dy.getElementType(), image};
}

namespace {
/// A coordinate, and its derivative by the grid's value.
struct Coordinate {
  Scalar x, slope;

  /// Brings it into [low, high], which is half of `period`, by reflecting it at both ends.
  void reflect(Scalar period, Scalar low, Scalar high) {
    x = x - period * roundEven(x / period);
    slope = select((x > high) | (x < low), -slope, slope);
    x = select(x > high, (high + high) - x, select(x < low, (low + low) - x, x));
  }
  void clamp(Scalar low, Scalar high) {
    slope = select((x > low) & (x < high), slope, slope.like(0));
    x = saturate(x, low, high);
  }
};
} // namespace

/// The steps in the op's description: from a grid value to a coordinate in pixels.
template <typename Op>
static Coordinate coordinateOf(Op op, Scalar g, Index size, Index outputIndex) {
  Builder &builder = g.builder();
  SamplePadding padding = op.getPadding();
  bool isNormalized = op.getGridKind() == GridKind::Normalized;
  bool reflects = padding == SamplePadding::Reflection;
  Scalar n = Scalar::fromIndex(builder, size, g.dtype(), /*isSmall=*/true);

  if (op.getGridKind() == GridKind::Flow)
    g = g + Scalar::fromIndex(builder, outputIndex, g.dtype(), /*isSmall=*/true);
  Scalar isUsed = reflects || padding == SamplePadding::Wrap ? isFinite(g) : g == g;
  Coordinate own{select(isUsed, g, g.like(-1)), select(isUsed, g.like(1), g.like(0))};

  if (isNormalized) {
    if (reflects)
      own.reflect(g.like(4), g.like(-1), g.like(1));
    g = own.x;
    Scalar scale = op.getAlignCorners() ? (n - 1) * 0.5 : n * 0.5;
    own = {op.getAlignCorners() ? (g + 1) * scale : (g + 1) * scale - 0.5, own.slope * scale};
    if (op.getAlignCorners() && !(size > 1).isTrue())
      own.x = select(isFinite(g), own.x, g);
  }

  bool clamps =
      (reflects || padding == SamplePadding::Border) && op.getMode() != SampleMode::Bicubic;
  bool reflectsPixels = reflects && !isNormalized;
  if (reflectsPixels || !(clamps || reflects))
    own.clamp(n.like(-0x1p30), n.like(0x1p30));
  if (reflectsPixels)
    own.reflect(n + n, n.like(-0.5), n - 0.5);
  if (clamps)
    own.clamp(n.like(0), n - 1);
  return own;
}

static constexpr double alpha = -0.75;

/// Keys' cubic convolution kernel, for the taps at -1, 0, 1 and 2 from a point at `t`.
static SmallVector<Scalar, 4> cubicWeights(Scalar t) {
  Scalar s = 1 - t;
  // Factored, so that each weight has a small relative error, and is exactly 0 or 1 at a pixel.
  auto near = [&](Scalar d, Scalar rest) {
    return multiplyAdd(multiplyAdd(d, d.like(-(alpha + 2)), d.like(1)), d, d.like(1)) * rest;
  };
  Scalar far = t * s * alpha;
  return {far * s, near(t, s), near(s, t), far * t};
}

template <typename Op>
static SmallVector<Tap, 4> tapsAround(Op op, ElementSource &source, Scalar x, Index size) {
  SamplePadding padding = op.getPadding();
  bool isCubic = op.getMode() == SampleMode::Bicubic;
  Edge edge = padding == SamplePadding::Wrap ? Edge::Wrap : Edge::Clamp;
  if (isCubic && padding == SamplePadding::Reflection)
    edge = op.getAlignCorners() && op.getGridKind() == GridKind::Normalized ? Edge::Reflect
                                                                            : Edge::Symmetric;
  bool drops = padding == SamplePadding::Zeros || padding == SamplePadding::Masked ||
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

/// Replaces the weights of `taps` by their derivatives of this order by the grid's value.
static void differentiateWeights(MutableArrayRef<Tap> taps, Coordinate at, int64_t order) {
  // Each weight as a polynomial in the distance from the pixel before, lowest power first.
  using Polynomial = std::array<double, 4>;
  static constexpr std::array<Polynomial, 1> nearest = {{{1}}};
  static constexpr std::array<Polynomial, 2> linear = {{{1, -1}, {0, 1}}};
  static constexpr std::array<Polynomial, 4> cubic = {{{0, alpha, -2 * alpha, alpha},
                                                       {1, 0, -alpha - 3, alpha + 2},
                                                       {0, -alpha, 2 * alpha + 3, -alpha - 2},
                                                       {0, 0, alpha, -alpha}}};
  const Polynomial *weights = taps.size() == 1   ? nearest.data()
                              : taps.size() == 2 ? linear.data()
                                                 : cubic.data();
  Scalar t = at.x - floor(at.x), chain = at.slope;
  for (int64_t done = 1; done < order; ++done)
    chain = chain * at.slope;
  for (auto [number, tap] : llvm::enumerate(taps)) {
    std::optional<Scalar> sum;
    for (int64_t power = std::ssize(taps) - 1; power >= order; --power) {
      double coefficient = weights[number][power];
      for (int64_t factor : llvm::seq(power - order, power))
        coefficient *= static_cast<double>(factor + 1);
      sum = sum ? multiplyAdd(*sum, t, t.like(coefficient)) : t.like(coefficient);
    }
    tap.weight = sum ? *sum * chain : t.like(0);
  }
}

/// The order of the op's derivative along the image's `axis`.
template <typename Op>
static int64_t orderAlong(Op op, int64_t axis) {
  return op.getDerivative() ? op.getDerivative()->rbegin()[axis - 2] : 0;
}

/// Adds `fill` for the dropped taps. It may be NaN or infinite, so a weight of 0 must not meet it.
/// All the weights sum to `total`.
static Scalar addFill(Scalar sum, double fill, ArrayRef<AxisTaps> axes, double total) {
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
  return select(dropsAny, multiplyAdd(sum.like(fill), total - kept, sum), sum);
}

template <typename Op>
static Type coordinateTypeOf(Op op) {
  Type gridType = op.getGrid().getType().getElementType();
  return gridType.isF64() ? gridType : arithmeticType(op.getType().getElementType());
}

/// For each spatial axis, the taps for the result at `at`. Adds each coordinate to `coordinates`.
template <typename Op>
static SmallVector<AxisTaps, 3> tapsFor(Op op, ElementSource &source, ArrayRef<Index> at,
                                        Type dtype, SmallVectorImpl<Scalar> &coordinates) {
  Value sampled = isa<GridSampleGradOp>(op) ? op->getResult(0) : op->getOperand(0);
  Indices image = source.shapes.of(sampled), point = {at[0]};
  llvm::append_range(point, at.drop_front(2));
  point.emplace_back();
  SmallVector<AxisTaps, 3> axes;
  for (int64_t axis = 2; axis < std::ssize(image); ++axis) {
    point.back() = std::ssize(image) - 1 - axis;
    Scalar g = source.element(op.getGrid(), point).to(dtype);
    Coordinate own = coordinateOf(op, g, image[axis], at[axis]);
    coordinates.push_back(own.x);
    axes.push_back({axis, tapsAround(op, source, own.x, image[axis])});
    if (int64_t order = orderAlong(op, axis))
      differentiateWeights(axes.back().taps, own, order);
  }
  return axes;
}

Scalar GridSampleOp::element(ElementSource &source, ArrayRef<Index> at) {
  Type dtype = getType().getElementType(), sumType = arithmeticType(dtype);
  SmallVector<Scalar> coordinates;
  auto axes = tapsFor(*this, source, at, coordinateTypeOf(*this), coordinates);
  Scalar sum = interpolate(source, getInput(), at, axes, sumType);
  bool isDerivative =
      llvm::any_of(axes, [&](const AxisTaps &own) { return orderAlong(*this, own.axis) > 0; });
  if (getFill() && !getFill()->isZero())
    sum = addFill(sum, getFill()->convertToDouble(), axes, isDerivative ? 0 : 1);
  return sum.to(dtype);
}

template <typename Op>
static int countTaps(Op op) {
  int perAxis = op.getMode() == SampleMode::Nearest    ? 1
                : op.getMode() == SampleMode::Bilinear ? 2
                                                       : 4;
  return perAxis * perAxis * (op.getType().getRank() == 5 ? perAxis : 1);
}

template <typename Op>
static Footprint samplerFootprint(Op op, OpOperand &operand, Shapes &shapes) {
  // Targets compute the coordinates once for all channels.
  if (operand == op.getGridMutable())
    return {.reads = static_cast<int>(op.getType().getRank()) - 2};
  return Footprint::spread(countTaps(op), shapes.of(op.getInput()), shapes.of(op.getResult()));
}

Footprint GridSampleOp::footprint(OpOperand &operand, Shapes &shapes) {
  return samplerFootprint(*this, operand, shapes);
}

int GridSampleOp::cost() { return 30 + 10 * countTaps(*this); }

Parts GridSampleOp::expand(Expander &ops) {
  Parts image = ops.partsOf(getInput()), grid = ops.partsOf(getGrid());
  bool masksOutside = getPadding() == SamplePadding::Masked;
  // A tap of weight 0 may be masked, and must not bring a NaN. Any coordinate is safe to follow.
  Expr data = ops.again({image.filled(0), grid.data}, [&](Operation *copy) {
    cast<GridSampleOp>(copy).setPadding(masksOutside ? SamplePadding::Zeros : getPadding());
  });
  int64_t last = data.rank() - 1;
  if (grid.isAllMasked())
    return {data, grid.mask};

  Expr mask;
  if (grid.mask) {
    for (int64_t coordinate : llvm::seq(grid.mask.shape()[last].is(1) ? 1 : last - 1))
      mask = both(mask, grid.mask.slice(last, coordinate, coordinate + 1));
    mask = mask.squeeze(last).unsqueeze(1);
  }
  if (image.mask || masksOutside) {
    SmallVector<int64_t> axes = Order::rowMajor(last + 1).axes;
    axes.erase(axes.begin() + 1);
    mask = both(mask, ops.make<SampleMaskOp>(ops.builder.getI1Type(), image.maskAlong(axes).value(),
                                             grid.data.value(), getMode(), getPadding(),
                                             getGridKind(), getAlignCorners(),
                                             coordinateTypeOf(*this), getDerivativeAttr()));
  }
  return {data, mask};
}

FailureOr<Inferred> SampleMaskOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput()), points = rule.shapes.of(getGrid());
  if (shape.size() < 3 || points.size() != shape.size())
    return emitOpError("needs a mask and a grid of one rank");
  shape[0] = points[0].constant() ? points[0] : shape[0];
  std::copy(points.begin() + 1, points.end() - 1, shape.begin() + 2);
  return Inferred{IntegerType::get(getContext(), 1), shape};
}

/// Whether each tap of non-zero weight along `axes` is valid.
static Scalar areTapsValid(SampleMaskOp op, ElementSource &source, Indices at,
                           ArrayRef<AxisTaps> axes, ArrayRef<Scalar> coordinates) {
  if (axes.empty())
    return source.element(op.getInput(), at);
  ArrayRef<Tap> taps = axes.front().taps;
  Scalar t = coordinates.front() - floor(coordinates.front()), all(source.builder, true);
  bool hasZeroWeights = taps.size() > 1 && orderAlong(op, axes.front().axis) == 0;
  for (auto [number, tap] : llvm::enumerate(taps)) {
    at[axes.front().axis] = tap.index;
    Scalar isValid = areTapsValid(op, source, at, axes.drop_front(), coordinates.drop_front());
    isValid =
        select(tap.isKept, isValid, {source.builder, op.getPadding() != SamplePadding::Masked});
    if (hasZeroWeights && number + 1 != taps.size() / 2)
      isValid = isValid | (t == t.like(0));
    if (hasZeroWeights && number != taps.size() / 2)
      isValid = isValid | (t == t.like(1));
    all = all & isValid;
  }
  return all;
}

Scalar SampleMaskOp::element(ElementSource &source, ArrayRef<Index> at) {
  SmallVector<Scalar> coordinates;
  auto axes = tapsFor(*this, source, at, getCoordinates(), coordinates);
  return areTapsValid(*this, source, Indices(at), axes, coordinates);
}

Footprint SampleMaskOp::footprint(OpOperand &operand, Shapes &shapes) {
  return samplerFootprint(*this, operand, shapes);
}

int SampleMaskOp::cost() { return 30 + 8 * countTaps(*this); }

SmallVector<AxisTaps, 3> GridSampleGradOp::taps(ElementSource &source, ArrayRef<Index> at) {
  SmallVector<Scalar> coordinates;
  return tapsFor(*this, source, at, coordinateTypeOf(*this), coordinates);
}

SmallVector<int64_t> GridSampleGradOp::sampledAxes() {
  return llvm::to_vector(llvm::seq<int64_t>(2, getType().getRank()));
}

int64_t GridSampleGradOp::sharedAxis() { return 1; }
int GridSampleGradOp::tapCount() { return countTaps(*this); }
AnchorRead GridSampleGradOp::readOf(OpOperand &) { return AnchorRead::Staged; }

} // namespace weft::ir
