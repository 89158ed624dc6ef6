// Ops that take elements from places, or add them there: sum_to, index_select and index_sum.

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

Expr scatterAdd(Expr values, Expr places, Index size, int64_t axis) {
  Expander &ops = values.ops();
  Type dtype = arithmeticType(values.dtype());
  return ops
      .make<ScatterAddOp>(dtype, values.to(dtype).value(), places.value(), size.value(ops.builder),
                          axis)
      .to(values.dtype());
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
    return ops.make<GatherOp>(part.dtype(), part.value(), places.value(), axis);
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

static FailureOr<Indices> shapeWithPlaces(Operation *op, uint64_t axis, ShapeRule &rule) {
  Indices shape = rule.shapes.of(op->getOperand(0));
  auto places = cast<ShapedType>(op->getOperand(1).getType());
  if (axis >= shape.size() || places.getRank() != 1 ||
      !places.getElementType().isSignlessInteger(64))
    return op->emitOpError("needs an axis that is in range, and i64 places of rank 1");
  return shape;
}

FailureOr<Inferred> GatherOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = shapeWithPlaces(*this, getAxis(), rule);
  if (failed(shape))
    return failure();
  (*shape)[getAxis()] = rule.shapes.of(getPlaces())[0];
  return Inferred{getInput().getType().getElementType(), *shape};
}

// The check of the places may be in this very kernel, so a bad one must do no harm.
Scalar GatherOp::element(ElementSource &source, ArrayRef<Index> at) {
  Builder &builder = source.builder;
  Scalar place = source.element(getPlaces(), at[getAxis()]);
  Index last = source.shapes.of(getInput())[getAxis()] - 1;
  place = saturate(place, place.like(0), Scalar::fromIndex(builder, last, place.dtype(), false));
  Indices index(at);
  index[getAxis()] = {builder,
                      builder.pure<arith::IndexCastOp>(builder.getIndexType(), place.value())};
  return source.element(getInput(), index);
}

Footprint GatherOp::footprint(OpOperand &operand, Shapes &shapes) {
  Footprint footprint = Footprint::spread(1, shapes.of(operand.get()), shapes.of(getResult()));
  if (operand == getPlacesMutable())
    footprint.follows = {{static_cast<int64_t>(getAxis())}};
  return footprint;
}

FailureOr<Inferred> ScatterAddOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = shapeWithPlaces(*this, getAxis(), rule);
  if (failed(shape))
    return failure();
  (*shape)[getAxis()] = rule.shapes.index(getSize());
  return Inferred{getValues().getType().getElementType(), *shape};
}

// The places are stored, so that their check is over before any is used.
AnchorRead ScatterAddOp::readOf(OpOperand &operand) {
  return operand == getPlacesMutable() ? AnchorRead::Stored : AnchorRead::Inlined;
}

bool ScatterAddOp::takesEpilogue() { return false; }

} // namespace weft::ir
