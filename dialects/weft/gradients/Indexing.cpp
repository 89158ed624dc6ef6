// The gradients of the ops that take elements from places, or send them there.

#include "dialects/weft/Gradient.h"

using namespace mlir;

namespace weft::ir {

Expr IndexSelectOp::gradient(OpOperand &operand, Expr g) {
  int64_t axis = positiveAxis(getAxisAttr().getInt(), g.rank());
  return indexSum(g, g.ops().of(getIndices()), axis, g.ops().shapes.of(operand.get())[axis]);
}

Expr IndexSumOp::gradient(OpOperand &, Expr g) {
  return indexSelect(g, g.ops().of(getIndices()), positiveAxis(getAxisAttr().getInt(), g.rank()));
}

namespace {
/// The indices of a `gather` or a `scatter`.
struct Places {
  template <typename Op>
  Places(Op op, Expr g)
      : indices(g.ops().of(op.getIndices())),
        axis(positiveAxis(op.getAxisAttr().getInt(), g.rank())) {}

  Expr gather(Expr from) const {
    return from.ops().make<GatherOp>(from.dtype(), from.value(), indices.value(), axis);
  }
  Expr scatter(Expr into, Expr values, ScatterReduce reduce = ScatterReduce::Sum) const {
    return into.ops().make<ScatterOp>(into.dtype(), into.value(), indices.value(),
                                      values.broadcastTo(indices.shape()).value(), axis, reduce);
  }

  Expr indices;
  int64_t axis;
};
} // namespace

Expr GatherOp::gradient(OpOperand &operand, Expr g) {
  Expr zeros = g.like(0).broadcastTo(g.ops().shapes.of(operand.get()));
  return Places(*this, g).scatter(g.isMasked() ? under(zeros, g.ops().truth(false)) : zeros, g);
}

/// The gradient goes to whichever of an element and its values stays.
static Expr gradientOfLast(const Places &places, bool isOfInput, Expr g) {
  Expander &ops = g.ops();
  Index count = places.indices.shape()[places.axis];
  Expr turns = ops.iota(countingType(ops.builder, count), g.rank(), places.axis, count);
  Expr last = places.scatter(turns.like(-1).broadcastTo(g.shape()), turns, ScatterReduce::None);
  return isOfInput ? keptWhere(last == -1, g)
                   : keptWhere(places.gather(last) == turns, places.gather(g));
}

Expr ScatterOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Places places(*this, g);
  bool isOfInput = operand == getInputMutable();
  auto atOperand = [&](Expr each) { return isOfInput ? each : places.gather(each); };
  if (getReduce() == ScatterReduce::None)
    return gradientOfLast(places, isOfInput, g);
  Expr own = ops.of(operand.get());
  if (getReduce() == ScatterReduce::Sum)
    return maskedLike(atOperand(g), own);

  Type wide = arithmeticType(g.dtype());
  Expr x = ops.of(getInput()).to(wide), values = ops.of(getValues()).to(wide);
  if (getReduce() == ScatterReduce::Prod) {
    auto total = [&](StringRef name, function_ref<Expr(Expr)> term) {
      return atOperand(places.scatter(term(x), term(values), *symbolizeScatterReduce(name)));
    };
    return atOperand(g).to(wide) * conjugated(productOfOthers(own.to(wide), total));
  }
  // Equal extremes have equal shares, as in PyTorch.
  Expr extremes = ops.of(getResult()).to(wide);
  Expr staysChosen = (x == extremes) | apply("isnan", x);
  Expr isChosen = (values == places.gather(extremes)) | apply("isnan", values);
  Expr count = places.scatter(staysChosen.to(wide), isChosen.to(wide));
  return maskedLike(keptWhere(isOfInput ? staysChosen : isChosen, atOperand(g.to(wide) / count)),
                    own);
}

} // namespace weft::ir
