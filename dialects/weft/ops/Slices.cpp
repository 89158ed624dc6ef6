#include "dialects/weft/ops/Slices.h"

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
  if (input.mask && productAlong(input.mask.shape(), axes).is(1))
    needed = both(needed, input.mask);
  return combine(combiner, Parts{values, input.mask}.filled(identityOf(combiner)), needed, dtype);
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

// The mean is rounded, and a large one by more than the spread. What the distances from it still
// sum to says by how much.
Slices::Spread Slices::spread(Expr values) const {
  Expr center = mean(values), distances = values - center, error = mean(distances);
  // Near a huge mean, even the square of its rounding error would overflow.
  Expr size = apply("abs", center);
  double huge = size.dtype().isF64() ? 0x1p500 : 0x1p60;
  Expr scale = where(size.like(huge) < size, size.like(1 / huge), size.like(1));
  auto squared = [&](Expr distance) {
    return squaredMagnitude(distance * scale.to(distance.dtype()));
  };
  Expr squares = reduce(Combiner::Add, squared(distances));
  Expr corrected =
      apply("maximum", {squares - squared(error) * count().to(size.dtype()), size.like(0)});
  squares = where(squares < size.like(INFINITY), corrected, squares);
  return {distances - error, squares / scale / scale};
}

} // namespace weft::ir
