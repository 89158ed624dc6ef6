// constant, size and item: where a graph's numbers come from.

#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> ConstantOp::infer(ShapeRule &) {
  if (!isa<DenseIntOrFPElementsAttr>(getValue()))
    return emitOpError("value must be a dense attribute");
  ShapedType type = getValue().getShapedType();
  return Inferred{type.getElementType(), Indices(type.getShape())};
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
  RankedTensorType type = getInput().getType();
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

} // namespace weft::ir
