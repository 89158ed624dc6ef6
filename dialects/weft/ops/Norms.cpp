// softmax and the normalisations, in terms of `reduce`.

#include "dialects/weft/ops/Norms.h"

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

namespace {
/// Each element's distance from the largest of its slice. What was filled by hand is left out of
/// the sums, and a slice of nothing else still gives NaN.
struct Shifted {
  Shifted(Parts input, int64_t axis)
      : slices(input, positiveAxis(axis, input.data.rank()), Slices::Passes::Several) {
    Expr values = toArithmetic(input.data);
    given = input.mask ? Parts{values, input.mask} : recoverMask(values, -INFINITY);
    largest = slices.reduce(Combiner::Max, values);
    distances = given.data - largest;
  }

  Expr sum(Expr terms) const {
    return slices.reduce(Combiner::Add,
                         slices.input.mask ? terms : Parts{terms, given.mask}.filled(0));
  }

  Slices slices;
  Parts given;
  Expr largest, distances;
};
} // namespace

Softmax softmaxOf(Parts input, int64_t axis) {
  Shifted shifted(input, axis);
  Expr powers = apply("exp", shifted.distances), sum = shifted.sum(powers);
  // Filled as the sum has them, so that both read one value.
  return {Parts{powers, shifted.given.mask}.filled(0), sum.like(1) / sum};
}

Parts SoftmaxOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  auto [powers, scale] = softmaxOf(input, getAxisAttr().getInt());
  return {(powers * scale).to(input.data.dtype()), input.mask};
}

Parts LogSoftmaxOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Shifted shifted(input, getAxisAttr().getInt());
  Expr distances = shifted.distances;
  // The 1 of the largest stays out of the sum, where it would round a result near 0 to 0.
  Expr ones = (distances == 0).to(distances.dtype());
  Expr rest = shifted.sum(apply("exp", distances) - ones) + (shifted.sum(ones) - 1);
  if (!input.mask)
    distances = shifted.given.filled(-INFINITY) - shifted.largest;
  return {(distances - apply("log1p", rest)).to(input.data.dtype()), input.mask};
}

template <typename Op>
static void requireParameters(Op op, ArrayRef<Index> expected, ShapeRule &rule) {
  if (op.getWeight())
    rule.requireShape("weight", expected, rule.shapes.of(op.getWeight()));
  if (op.getBias())
    rule.requireShape("bias", expected, rule.shapes.of(op.getBias()));
}

template <typename Op>
static FailureOr<Inferred> inferOverLastAxes(Op op, ShapeRule &rule) {
  auto axis = static_cast<int64_t>(op.getAxis());
  FailureOr<Inferred> inferred = inferLikeInput(op, axis, rule);
  if (succeeded(inferred)) {
    ArrayRef<Index> shape = inferred->shape;
    requireParameters(op, shape.drop_front(positiveAxis(axis, std::ssize(shape))), rule);
  }
  return inferred;
}

template <typename Op>
static FailureOr<Inferred> inferByChannel(Op op, int64_t leastRank, ShapeRule &rule) {
  ShapedType input = op.getInput().getType();
  if (input.getRank() < leastRank)
    return op.emitOpError() << "input must have rank " << leastRank << " or more, got " << input;
  FailureOr<Inferred> inferred = inferLikeInput(op, 1, rule);
  if (succeeded(inferred))
    requireParameters(op, inferred->shape[1], rule);
  return inferred;
}

FailureOr<Inferred> LayerNormOp::infer(ShapeRule &rule) { return inferOverLastAxes(*this, rule); }
FailureOr<Inferred> RmsNormOp::infer(ShapeRule &rule) { return inferOverLastAxes(*this, rule); }
FailureOr<Inferred> InstanceNormOp::infer(ShapeRule &rule) {
  return inferByChannel(*this, 3, rule);
}

FailureOr<Inferred> GroupNormOp::infer(ShapeRule &rule) {
  int64_t groups = getGroupsAttr().getInt();
  if (getInput().getType().getRank() > maxRankWithOneMore)
    return emitOpError() << "input must have rank " << maxRankWithOneMore << " at most, got "
                         << getInput().getType();
  if (groups < 1 || groups > maxSize)
    return emitOpError() << "groups must be from 1 to 2^40, got " << groups;
  FailureOr<Inferred> inferred = inferByChannel(*this, 2, rule);
  if (succeeded(inferred))
    rule.require(inferred->shape[1] % groups == 0, "cannot split {} channels into {} groups",
                 {inferred->shape[1], groups});
  return inferred;
}

FailureOr<Inferred> BatchNormOp::infer(ShapeRule &rule) {
  FailureOr<Inferred> inferred = inferByChannel(*this, 2, rule);
  if (succeeded(inferred)) {
    rule.requireShape("mean", inferred->shape[1], rule.shapes.of(getMean()));
    rule.requireShape("variance", inferred->shape[1], rule.shapes.of(getVariance()));
  }
  return inferred;
}

NormShapes NormShapes::overLastAxes(ArrayRef<Index> shape, int64_t axis) {
  int64_t first = positiveAxis(axis, std::ssize(shape));
  return {Indices(shape), Indices(shape.drop_front(first)), first};
}

NormShapes NormShapes::byChannel(ArrayRef<Index> shape) {
  Indices column(shape.size() - 1, 1);
  column[0] = shape[1];
  return {Indices(shape), column, 2};
}

NormShapes NormShapes::byGroup(ArrayRef<Index> shape, int64_t groups) {
  NormShapes split = byChannel(shape);
  split.input[1] = split.parameter[0] = floorDiv(shape[1], groups);
  split.input.insert(split.input.begin() + 1, groups);
  split.parameter.insert(split.parameter.begin(), groups);
  return split;
}

template <typename Op>
static Expr normalize(Op op, Parts input, const NormShapes &shapes) {
  Slices slices(input, llvm::to_vector(llvm::seq(shapes.first, input.data.rank())),
                Slices::Passes::Several);
  Expr values = toArithmetic(input.data);
  auto [distances, squares] =
      isa<RmsNormOp>(op) ? Slices::Spread{values, slices.reduce(Combiner::Add, values * values)}
                         : slices.spread(values);
  Expr variance = squares / slices.count().to(squares.dtype());
  Expr deviation = apply("sqrt", variance + numberOr(op.getEps(), defaultEps));
  Expr result = distances * (squares.like(1) / deviation);
  auto parameter = [&](Value value) {
    return values.ops().of(value).to(squares.dtype()).reshape(shapes.parameter);
  };
  if (op.getWeight())
    result = result * parameter(op.getWeight());
  if (op.getBias())
    result = result + parameter(op.getBias());
  return result.to(input.data.dtype());
}

template <typename Op>
static Parts normalizeLastAxes(Op op, Expander &ops) {
  Parts input = ops.partsOf(op.getInput());
  auto axis = static_cast<int64_t>(op.getAxis());
  return {normalize(op, input, NormShapes::overLastAxes(input.data.shape(), axis)), input.mask};
}

Parts LayerNormOp::expand(Expander &ops) { return normalizeLastAxes(*this, ops); }
Parts RmsNormOp::expand(Expander &ops) { return normalizeLastAxes(*this, ops); }

Parts InstanceNormOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  return {normalize(*this, input, NormShapes::byChannel(input.data.shape())), input.mask};
}

Parts GroupNormOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  int64_t groups = getGroupsAttr().getInt();
  Parts split = input.changed([&](Expr part) {
    Indices sizes = part.shape();
    return part.reshape(NormShapes::byGroup(sizes, sizes[1].is(1) ? 1 : groups).input);
  });
  Indices shape = input.data.shape();
  return {normalize(*this, split, NormShapes::byGroup(shape, groups)).reshape(shape), input.mask};
}

Expr factorOf(BatchNormOp op, Expander &ops) {
  Type dtype = arithmeticType(op.getType().getElementType());
  Expr deviation =
      apply("sqrt", ops.of(op.getVariance()).to(dtype) + numberOr(op.getEps(), defaultEps));
  return (op.getWeight() ? ops.of(op.getWeight()).to(dtype) : deviation.like(1)) / deviation;
}

Parts BatchNormOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Expr values = toArithmetic(input.data);
  Indices column = NormShapes::byChannel(values.shape()).parameter;
  auto parameter = [&](Expr vector) { return vector.to(values.dtype()).reshape(column); };
  Expr result = (values - parameter(ops.of(getMean()))) * parameter(factorOf(*this, ops));
  if (getBias())
    result = result + parameter(ops.of(getBias()));
  return {result.to(input.data.dtype()), input.mask};
}

} // namespace weft::ir
