// Into masked tensors from dense ones, and out again.

#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

static Inferred maskedLike(Value data, ShapeRule &rule) {
  return {getElementTypeOrSelf(data), rule.shapes.of(data), Inferred::Masked};
}

static Inferred plainLike(Value input, ShapeRule &rule) {
  return {getElementTypeOrSelf(input), rule.shapes.of(input), Inferred::Plain};
}

FailureOr<Inferred> MaskedTensorOp::infer(ShapeRule &rule) {
  if (!getMask().getType().getElementType().isInteger(1))
    return emitOpError() << "mask must have dtype i1, got " << getMask().getType() << " for data "
                         << getData().getType();
  rule.requireBroadcasts("the mask", rule.shapes.of(getMask()), rule.shapes.of(getData()));
  return maskedLike(getData(), rule);
}

Parts MaskedTensorOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getData());
  Expr mask = ops.of(getMask());
  return {input.data, both(input.mask, mask.isAll(true) ? Expr() : mask)};
}

FailureOr<Inferred> FromNansOp::infer(ShapeRule &rule) { return maskedLike(getData(), rule); }

Parts FromNansOp::expand(Expander &ops) {
  auto [data, mask] = ops.partsOf(getData());
  return {data, isa<IntegerType>(data.dtype()) ? mask : both(mask, apply("eq", {data, data}))};
}

/// The sizes of `lengths`, each at the data's axis that it stands for, and 1 elsewhere.
static Indices spreadLengths(Indices lengths, int64_t axis, int64_t rank) {
  lengths.resize(rank - 1, 1);
  lengths.insert(lengths.begin() + axis, 1);
  return lengths;
}

FailureOr<Inferred> FromLengthsOp::infer(ShapeRule &rule) {
  ShapedType data = getData().getType(), lengths = getLengths().getType();
  FailureOr<int64_t> axis = rule.axis(getAxisAttr().getInt(), data.getRank());
  if (failed(axis))
    return failure();
  if (!isa<IntegerType>(lengths.getElementType()) || lengths.getElementType().isInteger(1) ||
      lengths.getRank() >= data.getRank())
    return emitOpError() << "lengths must be integers with fewer axes than the data, got "
                         << lengths << " for " << data;
  rule.requireBroadcasts("lengths, laid along the data's axes,",
                         spreadLengths(rule.shapes.of(getLengths()), *axis, data.getRank()),
                         rule.shapes.of(getData()));
  return maskedLike(getData(), rule);
}

Parts FromLengthsOp::expand(Expander &ops) {
  auto [data, mask] = ops.partsOf(getData());
  int64_t axis = positiveAxis(getAxisAttr().getInt(), data.rank());
  Index size = data.shape()[axis];
  Indices shown = {size};
  shown.append(data.shape());
  Expr lengths = ops.of(getLengths()).to(ops.builder.getI64Type());
  lengths = ops.check(lengths, (lengths.like(0) <= lengths) & (lengths <= ops.size(size)),
                      "each length must be from 0 to {}, for axis " + Twine(axis) + " of shape " +
                          shapePlaceholders(data.rank()),
                      shown);
  Type dtype = countingType(ops.builder, size);
  lengths = lengths.to(dtype).reshape(spreadLengths(lengths.shape(), axis, data.rank()));
  return {data, both(mask, ops.iota(dtype, data.rank(), axis, size) < lengths)};
}

FailureOr<Inferred> GetDataOp::infer(ShapeRule &rule) { return plainLike(getInput(), rule); }

Parts GetDataOp::expand(Expander &ops) { return {ops.partsOf(getInput()).filled(0)}; }

FailureOr<Inferred> GetMaskOp::infer(ShapeRule &rule) {
  return Inferred{IntegerType::get(getContext(), 1), rule.shapes.of(getInput()), Inferred::Plain};
}

Parts GetMaskOp::expand(Expander &ops) { return {ops.partsOf(getInput()).wholeMask()}; }

FailureOr<Inferred> ToTensorOp::infer(ShapeRule &rule) {
  rule.requireBroadcasts("the fill", rule.shapes.of(getFill()), rule.shapes.of(getInput()));
  return plainLike(getInput(), rule);
}

Parts ToTensorOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  return {input.filled(ops.of(getFill()).to(input.data.dtype()))};
}

FailureOr<Inferred> CheckOp::infer(ShapeRule &rule) {
  if (!getHolds().getType().getElementType().isInteger(1) ||
      failed(verifyCompatibleShape(getHolds().getType(), getInput().getType())))
    return emitOpError("needs a bool condition of the input's shape");
  return plainLike(getInput(), rule);
}

Scalar CheckOp::element(ElementSource &source, ArrayRef<Index> at) {
  source.expect(source.element(getHolds(), at), *this);
  return source.element(getInput(), at);
}

Footprint CheckOp::footprint(OpOperand &, Shapes &) {
  return Footprint::identity(getType().getRank());
}

int CheckOp::cost() { return 1; }

} // namespace weft::ir
