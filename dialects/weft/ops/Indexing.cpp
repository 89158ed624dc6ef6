// Ops that take elements from places, or send them there, and sum_to.

#include "dialects/weft/ops/Indexing.h"

#include "dialects/weft/ops/Slices.h"

using namespace mlir;

namespace weft::ir {

LogicalResult verifyIndices(Operation *op, StringRef name, ShapedType type, int64_t rank) {
  if (type.getRank() != rank || !isa<IntegerType>(type.getElementType()) ||
      type.getElementType().isInteger(1))
    return op->emitOpError() << name << " must be integers of rank " << rank << ", got " << type;
  return success();
}

Expr checkedIndices(Expr indices, const Twine &what, int64_t axis, ArrayRef<Index> shape) {
  Expander &ops = indices.ops();
  indices = indices.to(ops.builder.getI64Type());
  Indices shown = {shape[axis]};
  llvm::append_range(shown, shape);
  return ops.check(indices, (indices.like(0) <= indices) & (indices < ops.size(shape[axis])),
                   "each " + what + " must be from 0 to before {}, for shape " +
                       shapePlaceholders(shape.size()),
                   shown);
}

static Expr take(Expr input, Expr places, int64_t axis) {
  return input.ops().make<TakeOp>(input.dtype(), input.value(), places.value(), axis);
}

/// Combines in the dtype that accumulates, and rounds once.
static Expr put(Expr input, Expr places, Expr values, int64_t axis,
                std::optional<Combiner> combiner) {
  Expander &ops = input.ops();
  Type dtype = combiner ? arithmeticType(input.dtype()) : input.dtype();
  return ops
      .make<PutOp>(dtype, input.to(dtype).value(), places.value(), values.to(dtype).value(), axis,
                   combiner ? CombinerAttr::get(ops.builder.getContext(), *combiner) : nullptr)
      .to(input.dtype());
}

Expr scatterAdd(Expr values, Expr places, Index size, int64_t axis) {
  Indices shape = values.shape();
  shape[axis] = size;
  return put(values.like(0).broadcastTo(shape), places, values, axis, Combiner::Add);
}

FailureOr<Inferred> SumToOp::infer(ShapeRule &rule) {
  Type dtype = getInput().getType().getElementType();
  if (isa<IntegerType>(dtype))
    return emitOpError() << "does not take dtype " << dtype;
  FailureOr<Indices> sizes =
      rule.list("sizes", getStaticSizes(), getSizes(), std::ssize(getStaticSizes()), "axis");
  if (failed(sizes))
    return failure();
  rule.requireBroadcasts("the result", *sizes, rule.shapes.of(getInput()));
  return Inferred{dtype, *sizes};
}

/// Keeps the axes.
static Parts sumAlong(Parts input, ArrayRef<int64_t> axes, bool masked) {
  Slices slices(input, axes, Slices::Passes::One);
  return {slices.reduce(Combiner::Add, input.data),
          masked ? slices.hasMoreThan(0).withRank(input.data.rank()) : Expr()};
}

Parts SumToOp::expand(Expander &ops) {
  Parts parts = ops.partsOf(getInput());
  bool masked = isMasked(getType());
  parts.data = toArithmetic(parts.data);
  Indices result = ops.shapes.of(getResult()), sizes(parts.data.rank() - result.size(), 1);
  sizes.append(result);
  auto ones = llvm::filter_to_vector(llvm::seq(std::ssize(sizes)),
                                     [&](int64_t axis) { return sizes[axis].is(1); });
  parts = sumAlong(parts, ones, masked);
  for (auto [number, size] : llvm::enumerate(sizes)) {
    auto axis = static_cast<int64_t>(number);
    Indices shape = parts.data.shape();
    if (size.constant() || size.sameAs(shape[axis]))
      continue;
    // Only the call knows whether this size is 1. The axis splits into 1 and all, or all and 1.
    shape.insert(shape.begin() + axis, select(size == 1, shape[axis], 1));
    shape[axis + 1] = size;
    Parts split{parts.data.reshape(shape)};
    if (parts.mask) {
      Indices own = parts.maskAlong(axis).shape();
      own[axis] = size;
      own.insert(own.begin() + axis, shape[axis]);
      split.mask = parts.maskAlong(axis).reshape(own);
    }
    parts = sumAlong(split, axis, masked).changed([&](Expr part) { return part.squeeze(axis); });
  }
  auto added = llvm::to_vector(llvm::seq(std::ssize(sizes) - std::ssize(result)));
  parts = parts.changed([&](Expr part) { return part.squeeze(added); });
  return {parts.data.to(getType().getElementType()), parts.mask};
}

FailureOr<Inferred> IndexSelectOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput());
  FailureOr<int64_t> axis = rule.axis(getAxisAttr().getInt(), std::ssize(shape));
  if (failed(axis) || failed(verifyIndices(*this, "indices", getIndices().getType(), 1)))
    return failure();
  Index count = rule.shapes.of(getIndices())[0];
  rule.require((shape[*axis] > 0) | (count == 0), "no index is in range for an empty axis, got {}",
               count);
  shape[*axis] = count;
  return Inferred{getInput().getType().getElementType(), shape};
}

Parts IndexSelectOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), input.data.rank());
  Expr places = checkedIndices(ops.of(getIndices()), "index", axis, input.data.shape());
  return input.changed([&](Expr part) {
    if (part.value() != input.data.value() && part.shape()[axis].is(1))
      return part;
    return take(part, places, axis);
  });
}

FailureOr<Inferred> IndexSumOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput());
  FailureOr<int64_t> axis = rule.axis(getAxisAttr().getInt(), std::ssize(shape));
  if (failed(axis) || failed(verifyIndices(*this, "indices", getIndices().getType(), 1)))
    return failure();
  FailureOr<Indices> sizes = rule.list("sizes", getStaticSizes(), getSizes(), 1, "axis named");
  if (failed(sizes))
    return failure();
  rule.agree(shape[*axis], rule.shapes.of(getIndices())[0],
             "needs {} indices, one for each slice, got {}");
  shape[*axis] = sizes->front();
  return Inferred{getInput().getType().getElementType(), shape};
}

Parts IndexSumOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Indices shape = ops.shapes.of(getResult());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), std::ssize(shape));
  Expr places = checkedIndices(ops.of(getIndices()), "index", axis, shape);
  return {scatterAdd(input.filled(0), places, shape[axis], axis),
          isMasked(getType()) ? scatterAdd(input.maskAlong(axis), places, shape[axis], axis)
                              : Expr()};
}

/// Checks the indices of a `gather` or a `scatter`, and gives their shape.
template <typename Op>
static FailureOr<Indices> shapeOfIndices(Op op, ShapeRule &rule) {
  Indices shape = rule.shapes.of(op.getInput()), own = rule.shapes.of(op.getIndices());
  FailureOr<int64_t> axis = rule.axis(op.getAxisAttr().getInt(), std::ssize(shape));
  if (failed(axis) ||
      failed(verifyIndices(op, "indices", op.getIndices().getType(), std::ssize(shape))))
    return failure();
  Condition isEmpty = false;
  for (int64_t other : llvm::seq(std::ssize(shape))) {
    isEmpty = isEmpty | (own[other] == 0);
    if (other != *axis)
      rule.require(own[other] <= shape[other],
                   "indices may be no longer than the input along axis " + Twine(other) +
                       ", got {} and {}",
                   {own[other], shape[other]});
  }
  rule.require((shape[*axis] > 0) | isEmpty,
               "no index is in range for an empty axis, got shape " + shapePlaceholders(own.size()),
               own);
  return own;
}

FailureOr<Inferred> GatherOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = shapeOfIndices(*this, rule);
  if (failed(shape))
    return failure();
  return Inferred{getInput().getType().getElementType(), *shape};
}

Parts GatherOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), input.data.rank());
  Expr places = checkedIndices(ops.of(getIndices()), "index", axis, input.data.shape());
  return {take(input.data, places, axis),
          input.mask ? take(input.wholeMask(), places, axis) : Expr()};
}

FailureOr<Inferred> ScatterOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = shapeOfIndices(*this, rule);
  if (failed(shape))
    return failure();
  Type dtype = getInput().getType().getElementType();
  if (Type own = getValues().getType().getElementType(); own != dtype)
    return emitOpError() << "values must have the input's dtype " << dtype << ", got " << own;
  if (isa<ComplexType>(dtype) &&
      llvm::is_contained({ScatterReduce::Amax, ScatterReduce::Amin}, getReduce()))
    return emitOpError() << stringifyEnum(getReduce()) << " does not take dtype " << dtype;
  rule.requireShape("values", *shape, rule.shapes.of(getValues()));
  return Inferred{dtype, rule.shapes.of(getInput())};
}

static std::optional<Combiner> combinerOf(ScatterReduce reduce) {
  static constexpr std::array<std::optional<Combiner>, 5> combiners = {
      std::nullopt, Combiner::Add, Combiner::Mul, Combiner::Max, Combiner::Min};
  return combiners[static_cast<size_t>(reduce)];
}

Parts ScatterOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput()), values = ops.partsOf(getValues());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), input.data.rank());
  Expr places = checkedIndices(ops.of(getIndices()), "index", axis, input.data.shape());
  std::optional<Combiner> combiner = combinerOf(getReduce());
  auto dataOf = [&](Parts parts) {
    return combiner ? parts.filled(identityOf(*combiner)) : parts.data;
  };
  Parts result{put(dataOf(input), places, dataOf(values), axis, combiner)};
  if (input.mask || (values.mask && !combiner))
    result.mask = put(input.wholeMask(), places, values.wholeMask(), axis,
                      combiner ? std::optional(Combiner::Add) : std::nullopt);
  return result;
}

FailureOr<Inferred> TopkIndicesOp::infer(ShapeRule &rule) {
  if (Type dtype = getInput().getType().getElementType(); isa<ComplexType>(dtype))
    return emitOpError() << "does not take dtype " << dtype;
  Indices shape = rule.shapes.of(getInput());
  FailureOr<int64_t> axis = rule.axis(getAxisAttr().getInt(), std::ssize(shape));
  if (failed(axis))
    return failure();
  FailureOr<Indices> k = rule.list("k", getStaticK(), getK(), 1, "axis named");
  if (failed(k))
    return failure();
  rule.require(within(k->front(), 0, shape[*axis]),
               "k must be from 0 to the axis's size {}, got {}", {shape[*axis], k->front()});
  shape[*axis] = k->front();
  return Inferred{IntegerType::get(getContext(), 64), shape, Inferred::Plain};
}

Parts TopkIndicesOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), input.data.rank());
  Index count = ops.shapes.of(getResult())[axis];
  auto sort = [&](Expr keys, Expr valid, Index first, bool isDescending) {
    return ops.make<ArgsortOp>(ops.builder.getI64Type(), comparable(keys).value(), valid.value(),
                               first.value(ops.builder), axis, isDescending);
  };
  if (!input.mask || isa<FloatType>(input.data.dtype()))
    return {sort(input.data, input.mask, count, !getSmallest())};
  // Integers leave no key for the masked ones, which a second sort moves to the end.
  Expr byValue = sort(input.filled(0), {}, input.data.shape()[axis], !getSmallest());
  Expr byMask = sort(take(input.wholeMask(), byValue, axis), {}, count, /*isDescending=*/true);
  return {take(byValue, byMask, axis)};
}

} // namespace weft::ir
