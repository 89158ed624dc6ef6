#include "dialects/weft/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

SmallVector<int64_t> TransposeOp::positiveAxes() {
  return llvm::map_to_vector(getPermutation(), [&](int64_t axis) {
    return positiveAxis(axis, std::ssize(getPermutation()));
  });
}

FailureOr<Inferred> TransposeOp::infer(ShapeRule &rule) {
  ShapedType input = getInput().getType();
  if (std::ssize(getPermutation()) != input.getRank())
    return emitOpError() << "permutation must have " << input.getRank() << " entries, got "
                         << getPermutation().size();
  auto axes = rule.distinctAxes(getPermutation(), input.getRank());
  if (failed(axes))
    return failure();
  Indices shape = rule.shapes.of(getInput());
  applyPermutationToVector(shape, *axes);
  return Inferred{input.getElementType(), shape};
}

Order TransposeOp::preferredOrder(OrderOf orderOf) {
  return {applyPermutation(invertPermutationVector(positiveAxes()), orderOf(getInput()).axes)};
}

Scalar TransposeOp::element(ElementSource &source, ArrayRef<Index> at) {
  return source.element(getInput(), applyPermutation(at, invertPermutationVector(positiveAxes())));
}

Footprint TransposeOp::footprint(OpOperand &, Shapes &) {
  return {.axes = invertPermutationVector(positiveAxes())};
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (isIdentityPermutation(positiveAxes()))
    return inputIfSameType(*this);
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  setPermutation(applyPermutation(inner.positiveAxes(), positiveAxes()));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

Parts TransposeOp::expand(Expander &ops) {
  auto [data, mask] = ops.partsOf(getInput());
  return {ops.again(data), mask ? ops.again(mask) : mask};
}

} // namespace weft::ir
