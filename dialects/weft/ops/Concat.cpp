#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

int64_t ConcatOp::positiveAxis() {
  return ir::positiveAxis(getAxisAttr().getInt(), getType().getRank());
}

FailureOr<Inferred> ConcatOp::infer(ShapeRule &rule) {
  if (getInputs().empty())
    return emitOpError("needs at least one input");
  auto first = cast<ShapedType>(getInputs()[0].getType());
  FailureOr<int64_t> along = rule.axis(getAxisAttr().getInt(), first.getRank());
  if (failed(along))
    return failure();
  Indices shape = rule.shapes.of(getInputs()[0]);
  for (auto [number, input] : llvm::drop_begin(llvm::enumerate(getInputs()))) {
    auto type = cast<ShapedType>(input.getType());
    if (type.getRank() != first.getRank() || type.getElementType() != first.getElementType())
      return emitOpError() << "inputs must have one rank and one dtype, got " << first << " and "
                           << type;
    for (auto [axis, size] : llvm::enumerate(rule.shapes.of(input))) {
      if (static_cast<int64_t>(axis) == *along)
        shape[axis] = shape[axis] + size;
      else
        shape[axis] = rule.agree(shape[axis], size,
                                 "input " + Twine(number) + " must have size {} along axis " +
                                     Twine(axis) + ", got {}");
    }
  }
  return Inferred{first.getElementType(), shape};
}

bool ConcatOp::ownsLoops(Shapes &shapes) {
  // Targets unroll an axis this short, and the choice between the inputs then folds away. Along a
  // longer one, a map would compute every input for every element.
  constexpr int64_t shortAxis = 4;
  return !within(shapes.of(getResult())[positiveAxis()], 1, shortAxis).isTrue() ||
         llvm::any_of(getInputs(),
                      [&](Value input) { return !shapes.of(input)[positiveAxis()].constant(); });
}

AnchorRead ConcatOp::readOf(OpOperand &) { return AnchorRead::Inlined; }

Scalar ConcatOp::element(ElementSource &source, ArrayRef<Index> at) {
  int64_t axis = positiveAxis();
  std::optional<Scalar> result;
  Index start = 0;
  for (Value input : getInputs()) {
    Index size = source.shapes.of(input)[axis];
    if (size.is(0))
      continue;
    auto read = [&] {
      Indices index(at);
      index[axis] = clamp(at[axis] - start, 0, size - 1);
      if (size.is(1))
        index[axis] = 0;
      return source.element(input, index);
    };
    result = result ? source.when(at[axis] >= start, read, *result) : read();
    start = start + size;
  }
  return result.value();
}

Footprint ConcatOp::footprint(OpOperand &, Shapes &) { return {}; }

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? inputIfSameType(*this) : nullptr;
}

Parts ConcatOp::expand(Expander &ops) {
  auto inputs = llvm::map_to_vector(getInputs(), [&](Value input) { return ops.partsOf(input); });
  Expr data = ops.again(llvm::map_to_vector(inputs, [](Parts input) { return input.data; }));
  SmallVector<int64_t> along = {positiveAxis()};
  for (Parts input : inputs)
    for (auto [axis, size] : llvm::enumerate(input.maskAlong({}).shape()))
      if (!size.is(1))
        along.push_back(static_cast<int64_t>(axis));
  auto masks = llvm::map_to_vector(inputs, [&](Parts input) { return input.maskAlong(along); });
  for (bool truth : {false, true})
    if (llvm::all_of(masks, [&](Expr mask) { return mask.isAll(truth); }))
      return {data, ops.truth(truth)};
  return {data, ops.again(masks)};
}

} // namespace weft::ir
