// The public reductions, in terms of `reduce` and `kth`.

#include "dialects/weft/DTypes.h"
#include "dialects/weft/ops/Slices.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

using Passes = Slices::Passes;

static SmallVector<int64_t> givenAxes(std::optional<ArrayRef<int64_t>> axes, int64_t rank,
                                      bool isOfMatrices) {
  if (axes)
    return llvm::to_vector(*axes);
  return isOfMatrices ? SmallVector<int64_t>{-2, -1} : Order::rowMajor(rank).axes;
}

static Type resultType(Type dtype, ReductionRule::Gives gives) {
  mlir::Builder types(dtype.getContext());
  switch (gives) {
  case ReductionRule::Same:
    return dtype;
  case ReductionRule::Wide:
    return isa<IntegerType>(dtype) && !dtype.isInteger(64) ? types.getI64Type() : dtype;
  case ReductionRule::Real:
    if (auto complex = dyn_cast<ComplexType>(dtype))
      return complex.getElementType();
    [[fallthrough]];
  case ReductionRule::Float:
    return isa<IntegerType>(dtype) ? types.getF32Type() : dtype;
  case ReductionRule::Bool:
    return types.getI1Type();
  case ReductionRule::Position:
    return types.getI64Type();
  }
  llvm_unreachable("unknown result type");
}

static LogicalResult verifyOptions(Operation *op, size_t axisCount, bool isOfMatrices) {
  for (StringRef name : {"ord", "correction"})
    if (auto number = op->getAttrOfType<FloatAttr>(name); number && number.getValue().isNaN())
      return op->emitOpError() << name << " must be a number, got NaN";
  if (!isOfMatrices)
    return success();
  if (axisCount != 2)
    return op->emitOpError() << "needs two axes, got " << axisCount;
  if (auto ord = op->getAttrOfType<FloatAttr>("ord");
      ord && std::abs(ord.getValueAsDouble()) != 1 && !ord.getValue().isInfinity())
    return op->emitOpError() << "ord must be 1, -1, inf, -inf or absent, got "
                             << llvm::formatv("{0}", ord.getValueAsDouble()).str();
  return success();
}

FailureOr<Inferred> inferReduction(Operation *op, std::optional<ArrayRef<int64_t>> given,
                                   bool keepdim, ReductionRule reduction, ShapeRule &rule) {
  auto input = cast<ShapedType>(op->getOperand(0).getType());
  auto axes =
      rule.distinctAxes(givenAxes(given, input.getRank(), reduction.isOfMatrices), input.getRank());
  if (failed(axes) || failed(verifyOptions(op, axes->size(), reduction.isOfMatrices)))
    return failure();
  if (!reduction.takesComplex && isa<ComplexType>(input.getElementType()))
    return op->emitOpError() << "does not take dtype " << input.getElementType();
  Indices sizes = rule.shapes.of(op->getOperand(0)), shape;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    bool isReduced = llvm::is_contained(*axes, static_cast<int64_t>(axis));
    if (isReduced && !reduction.takesEmpty && !isMasked(input))
      rule.require(size > 0,
                   "has no result for the empty axis " + Twine(axis) + " of shape " +
                       shapePlaceholders(sizes.size()),
                   sizes);
    if (!isReduced || keepdim)
      shape.push_back(isReduced ? 1 : size);
  }
  return Inferred{resultType(input.getElementType(), reduction.gives), shape};
}

SmallVector<int64_t> reducedAxes(std::optional<ArrayRef<int64_t>> given, int64_t rank,
                                 bool isOfMatrices) {
  return llvm::map_to_vector(givenAxes(given, rank, isOfMatrices),
                             [&](int64_t axis) { return positiveAxis(axis, rank); });
}

template <typename Op>
static SmallVector<int64_t> axesOf(Op op) {
  return reducedAxes(op.getAxes(), op.getInput().getType().getRank(),
                     std::is_same_v<Op, MatrixNormOp>);
}

template <typename Op>
static Slices slicesOf(Op op, Expander &ops, Passes passes = Passes::One) {
  return {ops.partsOf(op.getInput()), axesOf(op), passes};
}

/// The op's result for `values`, one for each slice, of which each needs more than `least`
/// elements.
template <typename Op>
static Parts resultOf(Op op, const Slices &slices, Expr values, double least = 0) {
  auto shaped = [&](Expr each) {
    each = each.withRank(slices.input.data.rank());
    return op.getKeepdim() ? each : each.squeeze(slices.axes);
  };
  // A count may be as small as the mask that it counts.
  Indices sizes = slices.input.data.shape();
  for (int64_t axis : slices.axes)
    sizes[axis] = 1;
  Expr data = shaped(values.to(op.getType().getElementType()).broadcastTo(sizes));
  return {data, isMasked(op.getType()) ? shaped(slices.hasMoreThan(least)) : Expr()};
}

static Expr truthOf(Expr values) { return values.to(values.ops().builder.getI1Type()); }

Parts SumOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  Expr values = slices.input.data;
  if (values.dtype().isInteger(1))
    return resultOf(*this, slices, slices.count(values));
  if (!values.dtype().isInteger(8))
    values = values.to(arithmeticType(getType().getElementType()));
  return resultOf(*this, slices, slices.reduce(Combiner::Add, values));
}

Parts ProdOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  Expr values = slices.input.data.to(arithmeticType(getType().getElementType()));
  return resultOf(*this, slices, slices.reduce(Combiner::Mul, values));
}

Parts MeanOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  return resultOf(*this, slices, slices.mean(toArithmetic(slices.input.data)));
}

template <typename Op>
static Parts expandExtreme(Op op, Combiner combiner, Expander &ops) {
  Slices slices = slicesOf(op, ops);
  return resultOf(op, slices, slices.reduce(combiner, comparable(slices.input.data)));
}

Parts AminOp::expand(Expander &ops) { return expandExtreme(*this, Combiner::Min, ops); }
Parts AmaxOp::expand(Expander &ops) { return expandExtreme(*this, Combiner::Max, ops); }

template <typename Op>
static Parts expandArgExtreme(Op op, Combiner combiner, Expander &ops) {
  Slices slices = slicesOf(op, ops, Passes::Several);
  Expr values = comparable(slices.input.data);
  Expr isExtreme = values == slices.reduce(combiner, values);
  if (isa<FloatType>(values.dtype()))
    isExtreme = isExtreme | apply("isnan", values);

  Indices shape = values.shape();
  Type dtype = countingType(ops.builder, productAlong(shape, slices.axes));
  Expr position = rowMajorPosition(slices.axes, shape, [&](int64_t axis) {
    return ops.iota(dtype, values.rank(), axis, shape[axis]);
  });
  position =
      where(isExtreme, position ? position : ops.number(dtype, 0), ops.number(dtype, INFINITY));
  return resultOf(op, slices, slices.reduce(Combiner::Min, position));
}

Parts ArgminOp::expand(Expander &ops) { return expandArgExtreme(*this, Combiner::Min, ops); }
Parts ArgmaxOp::expand(Expander &ops) { return expandArgExtreme(*this, Combiner::Max, ops); }

Parts MedianOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  Expr values = comparable(slices.input.data), count = slices.count();
  Type f64 = ops.builder.getF64Type();
  Expr rank = ((count - count.like(1)).to(f64) * ops.number(f64, 0.5)).to(count.dtype());
  // Masked elements sort last, where no rank reaches them.
  Expr sortable = Parts{values, slices.input.mask}.filled(INFINITY);
  Expr middle = ops.make<KthOp>(values.dtype(), sortable.value(), rank.value(), slices.axes);
  if (isa<FloatType>(values.dtype()))
    middle = where(slices.count(apply("isnan", values)) == count.like(0), middle, values.like(NAN));
  return resultOf(*this, slices, middle);
}

Parts AllOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  return resultOf(*this, slices, slices.count(~truthOf(slices.input.data)) == ops.size(0));
}

Parts AnyOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  return resultOf(*this, slices, slices.count(truthOf(slices.input.data)) != ops.size(0));
}

template <typename Op>
static Parts expandVariance(Op op, Expander &ops) {
  Slices slices = slicesOf(op, ops, Passes::Several);
  double correction = numberOr(op.getCorrection(), 1);
  Expr squares = slices.spread(toArithmetic(slices.input.data)).squares;
  Expr count = slices.count().to(ops.builder.getF64Type());
  Expr freedom = apply("maximum", {count - count.like(correction), count.like(0)});
  Expr variance = squares / freedom.to(squares.dtype());
  return resultOf(op, slices, std::is_same_v<Op, StdOp> ? apply("sqrt", variance) : variance,
                  std::max(correction, 0.0));
}

Parts VarOp::expand(Expander &ops) { return expandVariance(*this, ops); }
Parts StdOp::expand(Expander &ops) { return expandVariance(*this, ops); }

Parts LogsumexpOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops, Passes::Several);
  Expr values = toArithmetic(slices.input.data);
  Expr largest = slices.reduce(Combiner::Max, values);
  Expr shift = where(apply("abs", largest) < values.like(INFINITY), largest, values.like(0));
  auto [data, isGiven] = recoverMask(values, -INFINITY);
  Expr sum = slices.reduce(Combiner::Add, Parts{apply("exp", data - shift), isGiven}.filled(0));
  return resultOf(*this, slices, apply("log", sum) + shift);
}

static Expr normOf(const Slices &slices, double ord) {
  Expr values = toArithmetic(slices.input.data);
  if (ord == 2)
    return apply("sqrt", slices.reduce(Combiner::Add, squaredMagnitude(values)));
  if (ord == 0)
    return slices.count(truthOf(values));
  Expr sizes = apply("abs", values);
  if (ord == 1)
    return slices.reduce(Combiner::Add, sizes);
  if (std::isinf(ord))
    return apply("maximum",
                 {slices.reduce(ord > 0 ? Combiner::Max : Combiner::Min, sizes), sizes.like(0)});
  Expr sum = slices.reduce(Combiner::Add, apply("pow", {sizes, sizes.like(ord)}));
  return apply("pow", {sum, sizes.like(1 / ord)});
}

Parts NormOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  return resultOf(*this, slices, normOf(slices, numberOr(getOrd(), 2)));
}

Parts MatrixNormOp::expand(Expander &ops) {
  Slices slices = slicesOf(*this, ops);
  double ord = numberOr(getOrd(), 2);
  if (ord == 2)
    return resultOf(*this, slices, normOf(slices, 2));
  SmallVector<int64_t> axes = axesOf(*this);
  if (std::isinf(ord))
    std::swap(axes[0], axes[1]);
  Slices lines(slices.input, axes[0], Passes::One);
  Parts sums{normOf(lines, 1)};
  if (isMasked(getType()))
    sums.mask = lines.hasMoreThan(0).withRank(sums.data.rank());
  return resultOf(*this, slices, normOf({sums, axes[1], Passes::One}, ord * INFINITY));
}

FailureOr<Inferred> CumsumOp::infer(ShapeRule &rule) {
  ShapedType input = getInput().getType();
  if (failed(rule.axis(getAxisAttr().getInt(), input.getRank())))
    return failure();
  return Inferred{resultType(input.getElementType(), ReductionRule::Wide),
                  rule.shapes.of(getInput())};
}

Parts CumsumOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Type dtype = getType().getElementType();
  Type wide = isa<IntegerType>(dtype) ? dtype : promote(dtype, ops.builder.getF64Type());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), input.data.rank());
  return {ops.make<RunningSumOp>(wide, input.filled(0).to(wide).value(), axis).to(dtype),
          input.mask};
}

FailureOr<Inferred> EqualOp::infer(ShapeRule &) {
  if (!commonType(getOperandTypes()))
    return emitOpError() << "operands must have a common dtype, got " << getX().getType() << " and "
                         << getY().getType();
  return Inferred{IntegerType::get(getContext(), 1), {}, Inferred::Plain};
}

Parts EqualOp::expand(Expander &ops) {
  std::array<Parts, 2> sides = {ops.partsOf(getX()), ops.partsOf(getY())};
  Indices first = sides[0].data.shape(), second = sides[1].data.shape();
  Condition isAlike = first.size() == second.size();
  for (auto [a, b] : llvm::zip(first, second))
    isAlike = isAlike & (a == b);
  if (isAlike.isFalse())
    return {ops.truth(false)};

  // Where the shapes turn out to differ, no element is looked at.
  for (Parts &side : sides) {
    side.mask = side.mask && !isAlike.isTrue() ? side.wholeMask() : side.mask;
    for (auto [axis, size] : llvm::enumerate(isAlike.isTrue() ? Indices() : first))
      for (Expr *part : {&side.data, &side.mask})
        if (*part)
          *part = part->slice(static_cast<int64_t>(axis), 0, select(isAlike, size, 0));
  }
  bool areBothMasked = llvm::all_of(getOperandTypes(), isMasked);
  Expr mask = areBothMasked ? ops.sameMask(sides[0], sides[1]) : both(sides[0].mask, sides[1].mask);
  Expr differs = sides[0].data != sides[1].data;
  Slices all({differs, mask}, Order::rowMajor(differs.rank()).axes, Passes::One);
  return {(all.count(differs) == ops.size(select(isAlike, 0, -1))).reshape({})};
}

} // namespace weft::ir
