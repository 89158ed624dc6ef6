#include "dialects/weft/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

static SmallVector<int64_t> permutationOf(TransposeOp op) {
  return llvm::map_to_vector(op.getPermutation(), [&](int64_t axis) {
    return positiveAxis(axis, std::ssize(op.getPermutation()));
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
  return {
      applyPermutation(invertPermutationVector(permutationOf(*this)), orderOf(getInput()).axes)};
}

Scalar TransposeOp::element(ElementSource &source, ArrayRef<Index> at) {
  return source.element(getInput(),
                        applyPermutation(at, invertPermutationVector(permutationOf(*this))));
}

Footprint TransposeOp::footprint(OpOperand &, Shapes &) {
  return {.axes = invertPermutationVector(permutationOf(*this))};
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (isIdentityPermutation(permutationOf(*this)))
    return inputIfSameType(*this);
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  setPermutation(applyPermutation(permutationOf(inner), permutationOf(*this)));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

Parts TransposeOp::expand(Expander &ops) {
  auto [data, mask] = ops.partsOf(getInput());
  return {ops.again(data), mask ? ops.again(mask) : mask};
}

} // namespace weft::ir
