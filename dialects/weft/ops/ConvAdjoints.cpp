// conv_transpose as plain convolutions, and conv_filter_grad as `correlate` or a sum over windows.

#include "dialects/weft/Convs.h"
#include "dialects/weft/ops/Slices.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;

namespace weft::ir {

/// Beyond this many, a convolution for each phase of the strides takes too long to compile.
static constexpr int64_t maxPhases = 16;

Expr plainConv(Expr input, Expr filter, std::optional<ArrayRef<int64_t>> strides,
               std::optional<ArrayRef<int64_t>> dilations, uint64_t groups, ConvFormat format) {
  Builder &builder = input.ops().builder;
  auto list = [&](auto given) { return given ? builder.getDenseI64ArrayAttr(*given) : nullptr; };
  return input.ops().make<ConvOp>(input.dtype(), input.value(), filter.value(), Value(),
                                  ValueRange(), ValueRange(), DenseI64ArrayAttr(),
                                  DenseI64ArrayAttr(), list(strides), list(dilations), groups,
                                  ConvPadding::Valid, format);
}

/// Checks what both ops ask of their attributes, and gives `sizes`.
template <typename Op>
static FailureOr<Indices> verifyAdjoint(Op op, StringRef other, ShapeRule &rule) {
  ShapedType input = op.getInput().getType(),
             second = cast<ShapedType>(op->getOperand(1).getType());
  int64_t rank = input.getRank() - 2;
  if (rank < 1 || rank > 3 || second.getRank() != input.getRank() ||
      !isa<FloatType>(input.getElementType()) || second.getElementType() != input.getElementType())
    return op.emitOpError() << "input and " << other << " must have one rank, from 3 to 5, and one "
                            << "float dtype, got " << input << " and " << second;
  FailureOr<Indices> lows = rule.list("low", op.getStaticLow(), op.getLow(), rank, "spatial axis");
  if (failed(lows))
    return failure();
  for (Index low : *lows)
    rule.require(within(low, -maxSize, maxSize), "low must be 2^40 at most in magnitude, got {}",
                 low);
  requireStep(rule, "groups", static_cast<int64_t>(op.getGroups()));
  for (auto [name, list] :
       {std::pair("strides", op.getStrides()), std::pair("dilations", op.getDilations())}) {
    if (list && failed(rule.list(name, *list, {}, rank, "spatial axis")))
      return failure();
    for (int64_t step : list.value_or(ArrayRef<int64_t>()))
      requireStep(rule, name, step);
  }
  if (rule.hasFailed())
    return failure();
  return rule.list("sizes", op.getStaticSizes(), op.getSizes(), rank, "spatial axis");
}

static void requireKernel(ArrayRef<Index> kernel, ShapeRule &rule) {
  for (auto [axis, size] : llvm::enumerate(kernel))
    rule.require(size > 0,
                 "kernel size along spatial axis " + Twine(axis) + " must be positive, got {}",
                 size);
}

FailureOr<Inferred> ConvTransposeOp::infer(ShapeRule &rule) {
  FailureOr<Indices> sizes = verifyAdjoint(*this, "filter", rule);
  if (failed(sizes))
    return failure();
  int64_t rank = getInput().getType().getRank(), groups = static_cast<int64_t>(getGroups());
  Indices input = rule.shapes.of(getInput()), filter = rule.shapes.of(getFilter());
  applyPermutationToVector(input, imageAxes(getFormat(), rank));
  applyPermutationToVector(filter, filterAxesOf(getFormat(), rank));
  rule.agree(filter[0], input[1], "input must have the filter's {} output channels, got {}");
  rule.require(filter[0] % groups == 0, "{} groups must divide the filter's {} output channels",
               {groups, filter[0]});
  requireKernel(ArrayRef(filter).drop_front(2), rule);
  Indices shape = {input[0], filter[1] * groups};
  shape.append(*sizes);
  applyPermutationToVector(shape, invertPermutationVector(imageAxes(getFormat(), rank)));
  return Inferred{getInput().getType().getElementType(), shape};
}

namespace {
/// A transposed convolution of (N, O, spatial...), with its filter as (C, O / groups, kernel...).
struct Transposed {
  /// Every stride is 1, so it is a convolution with the taps in reverse.
  Expr withoutStrides() const {
    Indices shape = input.shape(), before(2), after(2);
    Expr reversed = filter;
    for (auto [axis, low] : llvm::enumerate(lows)) {
      reversed = reversed.slice(static_cast<int64_t>(axis) + 2, -1, -maxSize - 1, -1);
      before.push_back((reversed.shape()[axis + 2] - 1) * dilations[axis] - low);
      after.push_back(sizes[axis] - shape[axis + 2] + low);
    }
    return plainConv(input.pad(before, after), reversed, std::nullopt, dilations, groups,
                     ConvFormat::NCHW);
  }

  /// Zeros between the input's elements stand for the stride.
  Expr withZeros(size_t spatial) const {
    auto axis = static_cast<int64_t>(spatial) + 2;
    Indices shape = input.shape(), none(shape.size() + 1), gaps = none;
    gaps[axis + 1] = strides[spatial] - 1;
    shape[axis] = shape[axis] * strides[spatial];
    Transposed next = *this;
    next.input = input.unsqueeze(axis + 1).pad(none, gaps).reshape(shape);
    return next.build(spatial + 1);
  }

  /// Results whose indices differ by a multiple of the stride take the same taps, and no others.
  Expr byPhase(size_t spatial, int64_t taps) const {
    auto axis = static_cast<int64_t>(spatial) + 2;
    int64_t stride = strides[spatial], dilation = dilations[spatial];
    int64_t period = stride / std::gcd(stride, dilation);
    Index skipped = floorDiv(lows[spatial], stride), offset = lows[spatial] - skipped * stride;
    Transposed phase = *this;
    phase.sizes[spatial] = ceilDiv(sizes[spatial] + offset, stride);
    phase.dilations[spatial] = dilation * period / stride;
    SmallVector<Value> phases(stride);
    for (int64_t first : llvm::seq(std::min(period, taps))) {
      phase.filter = filter.slice(axis, first, taps, period);
      phase.lows[spatial] = skipped - first * dilation / stride;
      phases[first * dilation % stride] = phase.build(spatial + 1).unsqueeze(axis + 1).value();
    }
    Expander &ops = input.ops();
    Indices shape = ops.shapes.of(phases[0]);
    llvm::replace(phases, Value(), input.like(0).broadcastTo(shape).value());
    shape.erase(shape.begin() + axis + 1);
    shape[axis] = shape[axis] * stride;
    return ops.make<ConcatOp>(input.dtype(), phases, axis + 1)
        .reshape(shape)
        .slice(axis, offset, offset + sizes[spatial]);
  }

  /// Takes the strides out of the axes from `spatial` on.
  Expr build(size_t spatial) const {
    if (spatial == strides.size())
      return withoutStrides();
    if (strides[spatial] == 1)
      return build(spatial + 1);
    std::optional<int64_t> taps = filter.shape()[spatial + 2].constant();
    return taps && (product(Indices(ArrayRef(strides).drop_front(spatial))) <= maxPhases).isTrue()
               ? byPhase(spatial, *taps)
               : withZeros(spatial);
  }

  Expr input, filter;
  Indices sizes, lows;
  SmallVector<int64_t> strides, dilations;
  uint64_t groups;
};
} // namespace

static SmallVector<int64_t> stepsOf(std::optional<ArrayRef<int64_t>> list, size_t rank) {
  return list ? llvm::to_vector(*list) : SmallVector<int64_t>(rank, 1);
}

Parts ConvTransposeOp::expand(Expander &ops) {
  int64_t rank = getType().getRank(), groups = static_cast<int64_t>(getGroups());
  Expr input = ops.of(getInput()).transpose(imageAxes(getFormat(), rank));
  Expr filter = ops.of(getFilter()).transpose(filterAxesOf(getFormat(), rank));
  if (product(ops.shapes.of(getResult())).is(0))
    return {input.like(0).broadcastTo(ops.shapes.of(getResult()))};

  Indices shape = filter.shape(), grouped = shape;
  grouped[0] = shape[0] / groups;
  grouped.insert(grouped.begin(), groups);
  SmallVector<int64_t> swap = Order::rowMajor(rank + 1).axes;
  std::swap(swap[1], swap[2]);
  shape[0] = shape[1] * groups;
  shape[1] = grouped[1];
  Transposed whole{input,
                   filter.reshape(grouped).transpose(swap).reshape(shape),
                   ops.shapes.mixed(getStaticSizes(), getSizes()),
                   ops.shapes.mixed(getStaticLow(), getLow()),
                   stepsOf(getStrides(), rank - 2),
                   stepsOf(getDilations(), rank - 2),
                   getGroups()};
  return {whole.build(0).transpose(invertPermutationVector(imageAxes(getFormat(), rank)))};
}

FailureOr<Inferred> ConvFilterGradOp::infer(ShapeRule &rule) {
  FailureOr<Indices> kernel = verifyAdjoint(*this, "dy", rule);
  if (failed(kernel))
    return failure();
  int64_t rank = getInput().getType().getRank(), groups = static_cast<int64_t>(getGroups());
  Indices input = rule.shapes.of(getInput()), dy = rule.shapes.of(getDy());
  applyPermutationToVector(input, imageAxes(getFormat(), rank));
  applyPermutationToVector(dy, imageAxes(getFormat(), rank));
  rule.agree(input[0], dy[0], "dy must have the input's batch size, {}, got {}");
  rule.require((input[1] % groups == 0) & (dy[1] % groups == 0),
               "{} groups must divide the channels of the input, {}, and of dy, {}",
               {groups, input[1], dy[1]});
  requireKernel(*kernel, rule);
  Indices shape = {dy[1], input[1] / groups};
  shape.append(*kernel);
  applyPermutationToVector(shape, invertPermutationVector(filterAxesOf(getFormat(), rank)));
  return Inferred{getInput().getType().getElementType(), shape};
}

/// Each term on its own. `windows` is (N, C, points..., kernel...).
static Expr sumOverWindows(Expr windows, Expr dy, int64_t groups) {
  Indices taps = windows.shape(), points = dy.shape();
  size_t rank = points.size() - 2;
  Indices result = {points[1], taps[1] / groups};
  result.append(taps.end() - rank, taps.end());
  taps[1] = result[1];
  taps.insert(taps.begin() + 1, {groups, 1});
  points[1] = 1;
  points.insert(points.begin() + 1, {groups, result[0] / groups});
  points.resize(taps.size(), 1);
  Expr terms = toArithmetic(windows).reshape(taps) * toArithmetic(dy).reshape(points);
  SmallVector<int64_t> axes = {0};
  llvm::append_range(axes, llvm::seq<int64_t>(4, 4 + static_cast<int64_t>(rank)));
  return Slices({terms}, axes, Slices::Passes::One).reduce(Combiner::Add, terms).reshape(result);
}

Parts ConvFilterGradOp::expand(Expander &ops) {
  int64_t rank = getType().getRank(), groups = static_cast<int64_t>(getGroups());
  Expr input = ops.of(getInput()).transpose(imageAxes(getFormat(), rank));
  Expr dy = ops.of(getDy()).transpose(imageAxes(getFormat(), rank));
  Indices kernel = ops.shapes.mixed(getStaticSizes(), getSizes()), points = dy.shape();
  SmallVector<int64_t> strides = stepsOf(getStrides(), rank - 2),
                       dilations = stepsOf(getDilations(), rank - 2);
  Indices shape = input.shape(), before(2), after(2);
  for (auto [axis, low] : llvm::enumerate(ops.shapes.mixed(getStaticLow(), getLow()))) {
    Index covered = spanOf(max(points[axis + 2], 1), kernel[axis], strides[axis], dilations[axis]);
    before.push_back(low);
    after.push_back(covered - shape[axis + 2] - low);
  }
  input = input.pad(before, after);

  Expr sums;
  // A `correlate` stages the gaps between its taps, and its lanes hold output channels.
  constexpr double mostGaps = 4096;
  double gaps = 1;
  for (auto [stride, dilation] : llvm::zip_equal(strides, dilations))
    gaps *= static_cast<double>(std::max(stride, dilation));
  if (gaps > mostGaps || (points[1] / groups < 3).isTrue()) {
    sums = sumOverWindows(
        windowsOf(input, ArrayRef(points).drop_front(2), kernel, strides, dilations), dy, groups);
  } else {
    // A small filter gives few tasks, so the points are shared out too, and the parts then added.
    constexpr int64_t weightsForAllCores = 3 << 18, leastPoints = 2048, maxParts = 64;
    Index weights = max(points[1] * (shape[1] / groups) * product(kernel), 1);
    Index count = points[0] * product(ArrayRef(points).drop_front(2));
    Index parts = clamp(min(weightsForAllCores / weights, count / leastPoints), 1, maxParts);
    sums = ops.make<CorrelateOp>(arithmeticType(dy.dtype()), input.value(), dy.value(),
                                 parts.value(ops.builder), valuesOf(ops.builder, kernel), strides,
                                 dilations, groups);
    sums = Slices({sums}, 0, Slices::Passes::One).reduce(Combiner::Add, sums).squeeze(0);
  }
  return {sums.to(dy.dtype()).transpose(invertPermutationVector(filterAxesOf(getFormat(), rank)))};
}

} // namespace weft::ir
