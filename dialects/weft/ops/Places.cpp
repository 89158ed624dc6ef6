// take, put and argsort: what the indexing ops expand to.

#include "dialects/weft/ops/Indexing.h"

using namespace mlir;

namespace weft::ir {

static LogicalResult verifyPlaces(Operation *op, uint64_t axis) {
  int64_t rank = cast<ShapedType>(op->getOperand(0).getType()).getRank();
  auto places = cast<ShapedType>(op->getOperand(1).getType());
  if (std::cmp_greater_equal(axis, rank) ||
      !llvm::is_contained({int64_t{1}, rank}, places.getRank()) ||
      !places.getElementType().isSignlessInteger(64))
    return op->emitOpError(
        "needs an axis that is in range, and i64 places of rank 1 or the input's");
  return success();
}

Index placeOf(ElementSource &source, Value places, int64_t axis, Index size, ArrayRef<Index> at) {
  Scalar place = source.element(places, isOfSlices(places) ? at.slice(axis, 1) : at);
  Scalar last = Scalar::fromIndex(source.builder, size - 1, place.dtype(), /*isSmall=*/false);
  return saturate(place, place.like(0), last).toIndex();
}

FailureOr<Inferred> TakeOp::infer(ShapeRule &rule) {
  if (failed(verifyPlaces(*this, getAxis())))
    return failure();
  Indices shape = rule.shapes.of(getInput()), places = rule.shapes.of(getPlaces());
  shape[getAxis()] = places[0];
  return Inferred{getInput().getType().getElementType(), isOfSlices(getPlaces()) ? shape : places};
}

Scalar TakeOp::element(ElementSource &source, ArrayRef<Index> at) {
  int64_t axis = getAxisAttr().getInt();
  Indices index(at);
  index[axis] = placeOf(source, getPlaces(), axis, source.shapes.of(getInput())[axis], at);
  return source.element(getInput(), index);
}

Footprint TakeOp::footprint(OpOperand &operand, Shapes &shapes) {
  if (operand == getPlacesMutable() && !isOfSlices(getPlaces()))
    return Footprint::identity(getType().getRank());
  Footprint footprint = Footprint::spread(1, shapes.of(operand.get()), shapes.of(getResult()));
  if (operand == getPlacesMutable())
    footprint.follows = {{getAxisAttr().getInt()}};
  return footprint;
}

FailureOr<Inferred> PutOp::infer(ShapeRule &rule) {
  if (failed(verifyPlaces(*this, getAxis())))
    return failure();
  ShapedType input = getInput().getType(), values = getValues().getType();
  if (values.getRank() != input.getRank() || values.getElementType() != input.getElementType())
    return emitOpError("values must have the input's rank and dtype");
  return Inferred{input.getElementType(), rule.shapes.of(getInput())};
}

// The places of slices are stored, so that their check is over before any is used, even if the
// slices or the axis are empty.
AnchorRead PutOp::readOf(OpOperand &operand) {
  if (operand != getPlacesMutable())
    return AnchorRead::Inlined;
  return isOfSlices(getPlaces()) ? AnchorRead::Stored : AnchorRead::Swept;
}

bool PutOp::takesEpilogue() { return false; }

Order PutOp::preferredOrder(OrderOf orderOf) {
  return orderOf(isOfSlices(getPlaces()) ? getValues() : getInput());
}

FailureOr<Inferred> ArgsortOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput());
  if (getAxis() >= shape.size())
    return emitOpError() << "axis " << getAxisAttr().getInt() << " is out of range";
  Type dtype = getInput().getType().getElementType();
  if (!dtype.isF32() && !dtype.isF64() && (getValid() || !isa<IntegerType>(dtype)))
    return emitOpError("takes f32 and f64, and integers that are all valid");
  shape[getAxis()] = rule.shapes.index(getCount());
  return Inferred{IntegerType::get(getContext(), 64), shape};
}

AnchorRead ArgsortOp::readOf(OpOperand &) { return AnchorRead::Swept; }

} // namespace weft::ir
