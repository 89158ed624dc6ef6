// The pools, in terms of `windows`, `reduce` and `unpool`.

#include "dialects/weft/Convs.h"
#include "dialects/weft/DTypes.h"
#include "dialects/weft/ops/Slices.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

namespace {
/// A pool's attributes. Its methods take tensors as (N, C, spatial...).
struct Pool {
  template <typename Op>
  explicit Pool(Op op)
      : op(op), window(op.getWindow()), ceilMode(op.getCeilMode()),
        axes(imageAxes(op.getFormat(), op.getInput().getType().getRank())),
        lists{op.getStrides(), op.getLow(), op.getHigh(), op.getDilations()} {}

  int64_t stride(size_t axis) const { return entryOr(lists[0], axis, window[axis]); }
  int64_t low(size_t axis) const { return entryOr(lists[1], axis, 0); }
  int64_t high(size_t axis) const { return entryOr(lists[2], axis, 0); }
  int64_t dilation(size_t axis) const { return entryOr(lists[3], axis, 1); }
  int64_t reach(size_t axis) const { return (window[axis] - 1) * dilation(axis) + 1; }
  SmallVector<int64_t> each(int64_t (Pool::*entry)(size_t) const) const {
    return llvm::map_to_vector(llvm::seq(window.size()),
                               [&](size_t axis) { return (this->*entry)(axis); });
  }

  Index count(size_t axis, Index size) const {
    Index room = size + low(axis) + high(axis) - reach(axis);
    if (!ceilMode)
      return floorDiv(room, stride(axis)) + 1;
    Index last = floorDiv(room + stride(axis) - 1, stride(axis));
    return select(last * stride(axis) < size + low(axis), last + 1, last);
  }

  LogicalResult verify(ShapeRule &rule) const;
  /// In the op's own format.
  FailureOr<Indices> pooledShape(ShapeRule &rule) const;

  Parts planar(Expander &ops, Value tensor) const {
    return ops.partsOf(tensor).changed([&](Expr part) { return part.transpose(axes); });
  }
  /// Back in the op's own format.
  Parts result(Parts parts) const {
    parts.data = parts.data.to(getElementTypeOrSelf(op->getResult(0)));
    return parts.changed([&](Expr part) {
      return part.withRank(std::ssize(axes)).transpose(invertPermutationVector(axes));
    });
  }
  SmallVector<int64_t> spatialAxes() const {
    return llvm::to_vector(llvm::seq<int64_t>(2, std::ssize(axes)));
  }
  SmallVector<int64_t> tapAxes() const {
    return llvm::to_vector(llvm::seq(std::ssize(axes), std::ssize(axes) + std::ssize(window)));
  }

  Indices counts(Expr image) const;
  Expr padded(Expr image, Expr fill = {}) const;
  Expr windows(Expr image, Expr fill = {}) const;
  /// For each window and tap: whether it is a valid element. Nothing if all are.
  Expr validity(Parts image, bool isPadded) const;
  Slices slices(Parts image) const {
    return {{windows(image.data), validity(image, false)}, tapAxes(), Slices::Passes::One};
  }
  Expr positionsOf(Expr image) const;
  Expr winners(Parts image) const;
  Expr divisors(Parts image, bool excludesPadding, Type dtype) const;
  Expr unpool(Expr dy, Expr like, Expr input = {}, Expr valid = {}) const;
  Expr gradientMask(Parts input, Parts dy) const;

  Operation *op;
  ArrayRef<int64_t> window;
  bool ceilMode;
  SmallVector<int64_t> axes;
  std::array<std::optional<ArrayRef<int64_t>>, 4> lists;
};
} // namespace

LogicalResult Pool::verify(ShapeRule &rule) const {
  auto input = cast<ShapedType>(op->getOperand(0).getType());
  if (input.getRank() < 3 || input.getRank() > 5)
    return op->emitOpError() << "input must have rank 3, 4 or 5, got " << input;
  if (isa<ComplexType>(input.getElementType()))
    return op->emitOpError() << "does not take dtype " << input.getElementType();
  std::array<StringRef, 5> names = {"window", "strides", "low", "high", "dilations"};
  for (auto [number, name] : llvm::enumerate(names)) {
    std::optional<ArrayRef<int64_t>> list = number == 0 ? window : lists[number - 1];
    if (list && failed(rule.list(name, *list, {}, input.getRank() - 2, "spatial axis")))
      return failure();
    int64_t least = name == "low" || name == "high" ? 0 : 1;
    for (int64_t entry : list.value_or(ArrayRef<int64_t>()))
      rule.require(within(entry, least, maxStep), name + " must be from {} to 2^20, got {}",
                   {least, entry});
  }
  Index taps = product(Indices(window));
  rule.require(taps <= (1 << 30), "a window must have 2^30 elements at most, got {}", taps);
  return failure(rule.hasFailed());
}

FailureOr<Indices> Pool::pooledShape(ShapeRule &rule) const {
  if (failed(verify(rule)))
    return failure();
  Indices shape = rule.shapes.of(op->getOperand(0)), all(window);
  for (size_t axis : llvm::seq(window.size())) {
    Index &size = shape[axes[axis + 2]];
    Index windows = count(axis, size);
    rule.require((size > 0) & (windows > 0),
                 "no window of reach {} fits spatial axis " + Twine(axis) +
                     " of size {}, padded by {} and {}",
                 {reach(axis), size, low(axis), high(axis)});
    size = windows;
  }
  all.append(shape);
  rule.requireCountable("the set of windows", all);
  return shape;
}

Indices Pool::counts(Expr image) const {
  Indices shape = image.shape();
  return llvm::map_to_vector<5>(llvm::seq(window.size()),
                                [&](size_t axis) { return count(axis, shape[axis + 2]); });
}

/// With `fill` or zeros, as far as any window reaches.
Expr Pool::padded(Expr image, Expr fill) const {
  Indices shape = image.shape(), lows(2), highs(2);
  for (auto [axis, windows] : llvm::enumerate(counts(image))) {
    lows.push_back(low(axis));
    Index needed =
        spanOf(windows, window[axis], stride(axis), dilation(axis)) - low(axis) - shape[axis + 2];
    highs.push_back(needed.constant() ? max(needed, 0)
                                      : high(axis) + (ceilMode ? stride(axis) - 1 : 0));
  }
  return image.pad(lows, highs, /*masksBorder=*/false, fill.value());
}

Expr Pool::windows(Expr image, Expr fill) const {
  return windowsOf(padded(image, fill), counts(image), Indices(window), each(&Pool::stride),
                   each(&Pool::dilation));
}

Expr Pool::validity(Parts image, bool isPadded) const {
  Expr mask = image.maskAlong(spatialAxes());
  if (padded(mask).isAll(true))
    return {};
  return isPadded ? padded(mask) : windows(mask);
}

/// Each element's place in its plane.
Expr Pool::positionsOf(Expr image) const {
  Expander &ops = image.ops();
  Indices shape = image.shape();
  Type dtype = countingType(ops.builder, productAlong(shape, spatialAxes()));
  return windows(rowMajorPosition(spatialAxes(), shape, [&](int64_t axis) {
    return ops.iota(dtype, image.rank(), axis, shape[axis]);
  }));
}

/// The place of each window's largest element, or the largest integer if it has none.
Expr Pool::winners(Parts image) const {
  Slices all = slices({comparable(image.data), image.mask});
  Expr values = all.input.data, positions = positionsOf(image.data);
  Expr isLargest = (values == all.reduce(Combiner::Max, values)) | apply("isnan", values);
  return all.reduce(Combiner::Min, where(isLargest, positions, positions.like(INFINITY)));
}

Expr Pool::divisors(Parts image, bool excludesPadding, Type dtype) const {
  Expr all = image.data.ops().truth(true);
  if (excludesPadding)
    return slices(image)
        .count()
        .withRank(std::ssize(axes) + std::ssize(window))
        .to(dtype)
        .squeeze(tapAxes());
  // What counts is whatever is in the padded input, and not masked.
  Indices shape = image.data.shape();
  Expr holes = image.mask ? ~image.maskAlong(spatialAxes()) : Expr();
  Expr cells = all.like(1).to(dtype).withRank(image.data.rank());
  for (auto [axis, windows] : llvm::enumerate(counts(image.data))) {
    Expr count = cells.like(static_cast<double>(window[axis]));
    if (ceilMode) {
      Expander &ops = all.ops();
      Type f64 = ops.builder.getF64Type();
      Expr start = ops.iota(f64, image.data.rank(), static_cast<int64_t>(axis) + 2, windows) *
                   static_cast<double>(stride(axis));
      Expr room = ops.size(shape[axis + 2] + low(axis) + high(axis)).to(f64) - start;
      count = apply("minimum",
                    {count, apply("ceil", room / static_cast<double>(dilation(axis))).to(dtype)});
    }
    cells = cells * count;
  }
  if (!holes)
    return cells;
  Expr taps = windows(holes);
  return cells -
         Slices({taps}, tapAxes(), Slices::Passes::One).count(taps).to(dtype).squeeze(tapAxes());
}

/// `like` has the result's shape.
Expr Pool::unpool(Expr dy, Expr like, Expr input, Expr valid) const {
  Expander &ops = dy.ops();
  Indices shape = like.shape();
  dy = toArithmetic(dy);
  // The schedule's scratch grows with the strides. A longer one than this steps over the input too.
  SmallVector<int64_t> strides = each(&Pool::stride);
  for (auto [axis, step] : llvm::enumerate(strides))
    step = std::min(step, shape[axis + 2].constant().value_or(step) + low(axis));
  return ops.make<UnpoolOp>(dy.dtype(), dy.value(), input.value(), valid.value(),
                            valuesOf(ops.builder, shape), window, strides, each(&Pool::dilation),
                            each(&Pool::low));
}

Expr Pool::gradientMask(Parts input, Parts dy) const {
  if (!isMasked(op->getOperand(1).getType()) || dy.isAllMasked())
    return both(input.mask, dy.mask);
  return both(input.mask, unpool(dy.wholeMask(), input.data) > 0);
}

static LogicalResult verifyFloat(Operation *op, StringRef name, Value tensor) {
  if (!isa<FloatType>(getElementTypeOrSelf(tensor)))
    return op->emitOpError() << name << " must have a float dtype, got " << tensor.getType();
  return success();
}

static FailureOr<Inferred> inferPooled(const Pool &pool, Type dtype, ShapeRule &rule) {
  FailureOr<Indices> shape = pool.pooledShape(rule);
  if (failed(shape))
    return failure();
  return Inferred{dtype, *shape};
}

template <typename Op>
static FailureOr<Inferred> inferGradient(Op op, ShapeRule &rule) {
  FailureOr<Indices> shape = Pool(op).pooledShape(rule);
  if (failed(shape) || failed(verifyFloat(op, "dy", op.getDy())))
    return failure();
  rule.requireCountable("the block of one stride along each axis",
                        llvm::to_vector_of<Index>(Pool(op).each(&Pool::stride)));
  rule.requireShape("dy", *shape, rule.shapes.of(op.getDy()));
  return Inferred{op.getDy().getType().getElementType(), rule.shapes.of(op.getInput())};
}

FailureOr<Inferred> MaxPoolOp::infer(ShapeRule &rule) {
  return inferPooled(Pool(*this), getInput().getType().getElementType(), rule);
}

FailureOr<Inferred> MaxPoolIndicesOp::infer(ShapeRule &rule) {
  return inferPooled(Pool(*this), IntegerType::get(getContext(), 64), rule);
}

FailureOr<Inferred> MaxPoolTakeOp::infer(ShapeRule &rule) {
  if (failed(verifyFloat(*this, "values", getValues())))
    return failure();
  rule.requireShape("values", rule.shapes.of(getInput()), rule.shapes.of(getValues()));
  return inferPooled(Pool(*this), getValues().getType().getElementType(), rule);
}

FailureOr<Inferred> AvgPoolOp::infer(ShapeRule &rule) {
  if (failed(verifyFloat(*this, "input", getInput())))
    return failure();
  return inferPooled(Pool(*this), getInput().getType().getElementType(), rule);
}

FailureOr<Inferred> MaxpoolGradOp::infer(ShapeRule &rule) { return inferGradient(*this, rule); }
FailureOr<Inferred> AvgpoolGradOp::infer(ShapeRule &rule) { return inferGradient(*this, rule); }

/// `values`, one for each window, and masked where the window has nothing valid.
static Parts pooled(const Pool &pool, const Slices &slices, Expr values) {
  Parts parts{values};
  if (isMasked(pool.op->getResult(0).getType()))
    parts.mask = slices.hasMoreThan(0).withRank(values.rank());
  return parts.changed([&](Expr part) { return part.squeeze(pool.tapAxes()); });
}

Parts MaxPoolOp::expand(Expander &ops) {
  Pool pool(*this);
  Parts input = pool.planar(ops, getInput());
  Expr values = comparable(input.data), lowest = values.like(-INFINITY);
  Expr taps = pool.windows(Parts{values, input.mask}.filled(lowest), lowest);
  Expr largest = Slices({taps}, pool.tapAxes(), Slices::Passes::One).reduce(Combiner::Max, taps);
  return pool.result(pooled(pool, pool.slices(input), largest));
}

Parts MaxPoolIndicesOp::expand(Expander &ops) {
  Pool pool(*this);
  Parts input = pool.planar(ops, getInput());
  Expr winners = pool.winners(input);
  winners = where(winners == INFINITY, winners.like(-1), winners);
  return pool.result(pooled(pool, pool.slices(input), winners));
}

Parts MaxPoolTakeOp::expand(Expander &ops) {
  Pool pool(*this);
  Parts input = pool.planar(ops, getInput()), values = pool.planar(ops, getValues());
  Expr isTaken =
      both(pool.validity(values, false), pool.positionsOf(input.data) == pool.winners(input));
  Slices slices({pool.windows(toArithmetic(values.data)), isTaken}, pool.tapAxes(),
                Slices::Passes::One);
  return pool.result(pooled(pool, slices, slices.reduce(Combiner::Add, slices.input.data)));
}

Parts AvgPoolOp::expand(Expander &ops) {
  Pool pool(*this);
  Parts input = pool.planar(ops, getInput());
  Expr taps = pool.windows(toArithmetic(input.filled(0)));
  Expr sums = Slices({taps}, pool.tapAxes(), Slices::Passes::One).reduce(Combiner::Add, taps);
  Parts parts = pooled(pool, pool.slices(input), sums);
  return pool.result(
      {parts.data / pool.divisors(input, getExcludePadding(), sums.dtype()), parts.mask});
}

Parts MaxpoolGradOp::expand(Expander &ops) {
  Pool pool(*this);
  Parts input = pool.planar(ops, getInput()), dy = pool.planar(ops, getDy());
  Expr valid = pool.validity(input, true), values = pool.padded(comparable(input.data));
  if (valid)
    valid = valid.broadcastTo(values.shape());
  return pool.result(
      {pool.unpool(dy.filled(0), input.data, values, valid), pool.gradientMask(input, dy)});
}

Parts AvgpoolGradOp::expand(Expander &ops) {
  Pool pool(*this);
  Parts input = pool.planar(ops, getInput()), dy = pool.planar(ops, getDy());
  Expr shares = toArithmetic(dy.data);
  shares = shares / pool.divisors(input, getExcludePadding(), shares.dtype());
  return pool.result(
      {pool.unpool(Parts{shares, dy.mask}.filled(0), input.data), pool.gradientMask(input, dy)});
}

} // namespace weft::ir
