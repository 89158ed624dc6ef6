#include "dialects/weft/ops/Slices.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

/// Up to this length, a slice costs less as straight code than as a loop with sums across lanes.
static constexpr int64_t maxUnrolled = 16;

Expr toArithmetic(Expr values) {
  Type dtype = values.dtype();
  return values.to(isa<IntegerType>(dtype) ? values.ops().builder.getF32Type()
                                           : arithmeticType(dtype));
}

Expr comparable(Expr values) {
  Type dtype = values.dtype();
  return values.to(dtype.isInteger(1) ? values.ops().builder.getIntegerType(8, /*isSigned=*/false)
                                      : arithmeticType(dtype));
}

Expr squaredMagnitude(Expr values) {
  if (isa<ComplexType>(values.dtype()))
    values = apply("abs", values);
  return values * values;
}

/// Whether `fill` in one dtype is converted to `fill` in the other.
static bool survives(double fill, Type from, Type to) {
  return from == to || std::isfinite(fill) || (isa<FloatType>(from) && isa<FloatType>(to));
}

/// The operand, if `values` only has it in another dtype.
static Expr beforeConversion(Expr values, double fill) {
  auto to = values.value().getDefiningOp<ToOp>();
  if (!to || to.getDevice() || to.getMemoryFormat() != MemoryFormat::Preserve)
    return {};
  Expr source = values.ops().of(to.getInput());
  return survives(fill, source.dtype(), values.dtype()) ? source : Expr();
}

static bool isFilledWith(double fill, Expr values) {
  values = values.viewed();
  if (Expr source = beforeConversion(values, fill))
    return isFilledWith(fill, source);
  SplatElementsAttr own, wanted;
  return matchPattern(values.value(), m_Constant(&own)) && !own.empty() &&
         matchPattern(values.like(fill).value(), m_Constant(&wanted)) &&
         own.getSplatValue<Attribute>() == wanted.getSplatValue<Attribute>();
}

static Expr negated(Expr mask) {
  Operation *op = mask.value().getDefiningOp();
  return isNamed(op, "bitwise_not") ? mask.ops().of(op->getOperand(0)) : ~mask;
}

Parts recoverMask(Expr values, double fill) {
  Expander &ops = values.ops();
  if (Expr source = beforeConversion(values, fill)) {
    Parts parts = recoverMask(source, fill);
    return parts.mask ? Parts{parts.data.to(values.dtype()), parts.mask} : Parts{values};
  }
  Operation *op = values.value().getDefiningOp();
  for (int side = 2; isNamed(op, "where") && side > 0; --side) {
    Expr condition = ops.of(op->getOperand(0)), other = ops.of(op->getOperand(side));
    if (survives(fill, other.dtype(), values.dtype()) && isFilledWith(fill, other))
      return {ops.of(op->getOperand(3 - side)).to(values.dtype()).broadcastTo(values.shape()),
              ops.align(side == 2 ? condition : negated(condition), values.shape())};
  }
  return {values};
}

Slices::Slices(Parts input, ArrayRef<int64_t> axes, Passes passes)
    : input(input), axes(axes), passes(passes) {
  llvm::sort(this->axes);
}

Expr Slices::combine(Combiner combiner, Expr values, Expr needed, Type dtype) const {
  Indices shape = values.shape();
  auto longAxes = llvm::filter_to_vector(axes, [&](int64_t axis) { return !shape[axis].is(1); });
  if (longAxes.empty())
    return values.to(dtype);
  Index length = productAlong(shape, longAxes);
  bool isUnrolled = passes == Passes::One && within(length, 1, maxUnrolled).isTrue();
  return values.ops().make<ReduceOp>(dtype, combiner, values.value(),
                                     isUnrolled ? Value() : needed.value(), longAxes, isUnrolled);
}

Expr Slices::reduce(Combiner combiner, Expr values, Expr needed) const {
  mlir::Builder &types = values.ops().builder;
  Type dtype = values.dtype();
  // Vectors add bytes as i32, which holds the sum of one block of them.
  if (combiner == Combiner::Add && dtype.isInteger(8)) {
    values = values.to(types.getI32Type());
    dtype = types.getI64Type();
  }
  double identity = identityOf(combiner);
  Parts terms = input.mask ? Parts{values, input.mask} : recoverMask(values, identity);
  bool skipsRows = terms.mask && productAlong(terms.mask.shape(), axes).is(1);
  bool isFilled = input.mask && recoverMask(values, identity).mask.value() == input.mask.value();
  Expr totals = combine(combiner, isFilled ? values : terms.filled(identity),
                        skipsRows ? both(needed, terms.mask) : needed, dtype);
  // No mask hides the result of a row that was filled by hand.
  return skipsRows && !input.mask ? Parts{totals, terms.mask}.filled(identity) : totals;
}

Expr Slices::countTrue(Expr bools) const {
  Expander &ops = bools.ops();
  Expr one = ops.number(ops.builder.getI32Type(), 1);
  return combine(Combiner::Add, where(bools, one, one.like(0)), {}, ops.builder.getI64Type());
}

Expr Slices::count() const {
  Expander &ops = input.data.ops();
  if (!input.mask)
    return ops.size(productAlong(input.data.shape(), axes));
  // A broadcast mask is counted at its own size.
  Indices own = input.mask.shape();
  auto repeated = llvm::filter_to_vector(axes, [&](int64_t axis) { return own[axis].is(1); });
  Index repeats = productAlong(input.data.shape(), repeated);
  return repeats.is(1) ? countTrue(input.mask) : countTrue(input.mask) * ops.size(repeats);
}

Expr Slices::count(Expr holds) const {
  Expr mask = holds.ops().align(both(input.mask, holds), input.data.shape());
  return Slices({input.data, mask}, axes, passes).count();
}

Expr Slices::hasMoreThan(double least) const {
  Expander &ops = input.data.ops();
  if (input.isAllMasked())
    return input.mask;
  std::optional<int64_t> length = productAlong(input.data.shape(), axes).constant();
  if (length && !input.mask)
    return ops.truth(static_cast<double>(*length) > least);
  if (length && static_cast<double>(*length) > least &&
      productAlong(input.mask.shape(), axes).is(1))
    return input.mask;
  return count().like(std::floor(least)) < count();
}

Expr Slices::mean(Expr values) const {
  return reduce(Combiner::Add, values) / count().to(values.dtype());
}

/// Whether a slice is likely to have left the cache before a second pass over it.
static bool outgrowsCache(ArrayRef<Index> shape, ArrayRef<int64_t> axes) {
  // A plane often lies interleaved with those of other channels.
  constexpr int64_t longRow = 1 << 17, largePlane = 1 << 12;
  Index length = productAlong(shape, axes);
  return axes.size() > 1 ? !(length < largePlane).isTrue() : (length >= longRow).isTrue();
}

// The mean is rounded, and a large one by more than the spread. What the distances from it still
// sum to says by how much.
Slices::Spread Slices::spreadAbout(Expr center, Expr values, Expr needed) const {
  Expr distances = values - center;
  Expr error = reduce(Combiner::Add, distances, needed) / count().to(values.dtype());
  if (needed)
    error = where(needed, error, error.like(0));
  // Near a huge mean, even the square of its rounding error would overflow.
  Expr size = apply("abs", center);
  double huge = size.dtype().isF64() ? 0x1p500 : 0x1p60;
  Expr scale = where(size.like(huge) < size, size.like(1 / huge), size.like(1));
  auto squared = [&](Expr distance) {
    return squaredMagnitude(distance * scale.to(distance.dtype()));
  };
  Expr squares = reduce(Combiner::Add, squared(distances), needed);
  Expr corrected =
      apply("maximum", {squares - squared(error) * count().to(size.dtype()), size.like(0)});
  squares = where(squares < size.like(INFINITY), corrected, squares);
  return {distances - error, squares / scale / scale};
}

Slices::Spread Slices::spread(Expr values) const {
  Expr center = mean(values);
  if (values.ops().isPrecise || !values.dtype().isF32() || !outgrowsCache(values.shape(), axes))
    return spreadAbout(center, values, {});
  // The first pass also sums the squares. The second is needed only where more than three bits of
  // that sum cancel, or where it has overflowed. A slice that turns out short takes it too, since
  // its sums lose too little themselves to hide those bits.
  constexpr double leastCount = 1 << 10;
  Expr all = reduce(Combiner::Add, values * values);
  Expr squares = all - center * center * count().to(center.dtype());
  Expr isPoor = ~((all * (1.0 / 8) <= squares) & (all < all.like(INFINITY)));
  isPoor = isPoor | (count() < leastCount);
  Spread careful = spreadAbout(center, values, isPoor);
  return {careful.distances, where(isPoor, careful.squares, squares)};
}

} // namespace weft::ir
