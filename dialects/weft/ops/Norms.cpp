// softmax and the normalisations, in terms of `reduce`.

#include "dialects/weft/ops/Slices.h"

using namespace mlir;

namespace weft::ir {

static FailureOr<Inferred> inferLikeInput(Operation *op, int64_t axis, ShapeRule &rule) {
  auto input = cast<ShapedType>(op->getOperand(0).getType());
  if (failed(rule.axis(axis, input.getRank())))
    return failure();
  for (Type type : op->getOperandTypes())
    if (!isa<FloatType>(getElementTypeOrSelf(type)))
      return op->emitOpError() << "operands must have float dtypes, got " << type;
  return Inferred{input.getElementType(), rule.shapes.of(op->getOperand(0))};
}

FailureOr<Inferred> SoftmaxOp::infer(ShapeRule &rule) {
  return inferLikeInput(*this, getAxisAttr().getInt(), rule);
}

FailureOr<Inferred> LogSoftmaxOp::infer(ShapeRule &rule) {
  return inferLikeInput(*this, getAxisAttr().getInt(), rule);
}

static Parts expandSoftmax(Parts input, int64_t axis, bool isLog) {
  Slices slices(input, positiveAxis(axis, input.data.rank()), Slices::Passes::Several);
  Expr values = toArithmetic(input.data);
  Expr shifted = values - slices.reduce(Combiner::Max, values);
  Expr powers = apply("exp", shifted);
  Expr sum = slices.reduce(Combiner::Add, powers);
  // Filled as the sum has them, so that both read one value.
  Expr result = isLog ? shifted - apply("log", sum)
                      : Parts{powers, input.mask}.filled(0) * (sum.like(1) / sum);
  return {result.to(input.data.dtype()), input.mask};
}

Parts SoftmaxOp::expand(Expander &ops) {
  return expandSoftmax(ops.partsOf(getInput()), getAxisAttr().getInt(), /*isLog=*/false);
}

Parts LogSoftmaxOp::expand(Expander &ops) {
  return expandSoftmax(ops.partsOf(getInput()), getAxisAttr().getInt(), /*isLog=*/true);
}

template <typename Op>
static void requireParameters(Op op, ArrayRef<Index> expected, ShapeRule &rule) {
  if (op.getWeight())
    rule.requireShape("weight", expected, rule.shapes.of(op.getWeight()));
  if (op.getBias())
    rule.requireShape("bias", expected, rule.shapes.of(op.getBias()));
}

/// Over the axes from `first` on. The weight and the bias take `parameterShape` first.
template <typename Op>
static Parts normalize(Op op, int64_t first, ArrayRef<Index> parameterShape, Expander &ops) {
  Parts input = ops.partsOf(op.getInput());
  Slices slices(input, llvm::to_vector(llvm::seq(first, input.data.rank())),
                Slices::Passes::Several);
  auto [distances, squares] = slices.spread(toArithmetic(input.data));
  Expr variance = squares / slices.count().to(squares.dtype());
  Expr deviation = apply("sqrt", variance + squares.like(numberOr(op.getEps(), 1e-5)));
  Expr result = distances * (squares.like(1) / deviation);
  auto parameter = [&](Value value) {
    return ops.of(value).to(squares.dtype()).reshape(parameterShape);
  };
  if (op.getWeight())
    result = result * parameter(op.getWeight());
  if (op.getBias())
    result = result + parameter(op.getBias());
  return {result.to(input.data.dtype()), input.mask};
}

FailureOr<Inferred> LayerNormOp::infer(ShapeRule &rule) {
  auto axis = static_cast<int64_t>(getAxis());
  FailureOr<Inferred> inferred = inferLikeInput(*this, axis, rule);
  if (succeeded(inferred)) {
    ArrayRef<Index> shape = inferred->shape;
    requireParameters(*this, shape.drop_front(positiveAxis(axis, std::ssize(shape))), rule);
  }
  return inferred;
}

Parts LayerNormOp::expand(Expander &ops) {
  Indices shape = ops.partsOf(getInput()).data.shape();
  int64_t first = positiveAxis(static_cast<int64_t>(getAxis()), std::ssize(shape));
  return normalize(*this, first, ArrayRef(shape).drop_front(first), ops);
}

FailureOr<Inferred> InstanceNormOp::infer(ShapeRule &rule) {
  if (getInput().getType().getRank() < 3)
    return emitOpError() << "input must have rank 3 or more, got " << getInput().getType();
  FailureOr<Inferred> inferred = inferLikeInput(*this, 2, rule);
  if (succeeded(inferred))
    requireParameters(*this, inferred->shape[1], rule);
  return inferred;
}

Parts InstanceNormOp::expand(Expander &ops) {
  Indices shape = ops.partsOf(getInput()).data.shape(), column(shape.size() - 1, 1);
  column[0] = shape[1];
  return normalize(*this, 2, column, ops);
}

} // namespace weft::ir
