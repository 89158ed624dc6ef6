// constant, size, item, iota and from_size: where a graph's numbers come from.

#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> ConstantOp::infer(ShapeRule &) {
  if (!isa<DenseIntOrFPElementsAttr>(getValue()) && !resource())
    return emitOpError("value must be a dense or a dense_resource attribute");
  ShapedType type = getValue().getShapedType();
  return Inferred{type.getElementType(), Indices(type.getShape())};
}

bool ConstantOp::isInMemory() { return !isa<SplatElementsAttr>(getValue()) || getValue().empty(); }

DenseResourceElementsAttr ConstantOp::resource() {
  return dyn_cast<DenseResourceElementsAttr>(getValue());
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

int64_t SizeOp::positiveAxis() {
  return ir::positiveAxis(getAxisAttr().getInt(), getInput().getType().getRank());
}

LogicalResult SizeOp::verify() {
  Shapes shapes;
  return ShapeRule(shapes, *this).axis(getAxisAttr().getInt(), getInput().getType().getRank());
}

OpFoldResult SizeOp::fold(FoldAdaptor) {
  int64_t size = getInput().getType().getDimSize(positiveAxis());
  return ShapedType::isDynamic(size) ? nullptr : IntegerAttr::get(getType(), size);
}

LogicalResult ItemOp::verify() {
  ShapedType type = getInput().getType();
  if (!isa<BlockArgument>(getInput()) || !type.hasStaticShape())
    return emitOpError("must read an argument of the graph that has a static shape");
  if (std::ssize(getPosition()) != type.getRank() ||
      !llvm::equal(getPosition(), type.getShape(),
                   [](int64_t index, int64_t size) { return index >= 0 && index < size; }))
    return emitOpError() << "position [" << getPosition() << "] is not inside " << type;
  Type dtype = type.getElementType();
  bool fits = getType().isIndex() ? dtype.isSignlessInteger(32) || dtype.isSignlessInteger(64)
                                  : dtype.isF32() || dtype.isF64();
  if (!fits)
    return emitOpError() << "gives index for i32 and i64, and f64 for f32 and f64, got "
                         << getType() << " for " << dtype;
  return success();
}

FailureOr<Inferred> IotaOp::infer(ShapeRule &rule) {
  int64_t rank = std::ssize(getStaticSizes());
  FailureOr<Indices> sizes = rule.list("sizes", getStaticSizes(), getSizes(), rank, "axis");
  if (failed(sizes) || failed(rule.axis(getAxisAttr().getInt(), rank)))
    return failure();
  return Inferred{getType().getElementType(), *sizes};
}

Scalar IotaOp::element(ElementSource &source, ArrayRef<Index> at) {
  int64_t axis = positiveAxis(getAxisAttr().getInt(), std::ssize(at));
  bool isSmall = countingType(source.builder, source.shapes.of(getResult())[axis]).isInteger(32);
  return Scalar::fromIndex(source.builder, at[axis], getType().getElementType(), isSmall);
}

Footprint IotaOp::footprint(OpOperand &, Shapes &) { return {}; }
int IotaOp::cost() { return 1; }
Order IotaOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

FailureOr<Inferred> FromSizeOp::infer(ShapeRule &) {
  return Inferred{IntegerType::get(getContext(), 64), {}};
}

Scalar FromSizeOp::element(ElementSource &source, ArrayRef<Index>) {
  return Scalar::fromIndex(source.builder, source.shapes.index(getValue()),
                           getType().getElementType(), /*isSmall=*/false);
}

Footprint FromSizeOp::footprint(OpOperand &, Shapes &) { return {}; }
Order FromSizeOp::preferredOrder(OrderOf) { return {}; }

} // namespace weft::ir
