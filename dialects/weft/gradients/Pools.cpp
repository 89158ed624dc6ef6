// The gradients of the pools. None depends smoothly on which element of the input wins.

#include "dialects/weft/Gradient.h"

using namespace mlir;

namespace weft::ir {

/// The pool `name` with the attributes of `op`.
static Expr likewise(Operation *op, StringRef name, ArrayRef<Expr> operands) {
  return apply(name, operands, op->getAttrDictionary().getValue());
}

Expr MaxPoolOp::gradient(OpOperand &, Expr g) {
  return likewise(*this, "maxpool_grad", {g.ops().of(getInput()), g});
}

Expr MaxPoolTakeOp::gradient(OpOperand &operand, Expr g) {
  return operand == getInputMutable()
             ? Expr()
             : likewise(*this, "maxpool_grad", {g.ops().of(getInput()), g});
}

Expr MaxpoolGradOp::gradient(OpOperand &operand, Expr g) {
  return operand == getInputMutable()
             ? Expr()
             : likewise(*this, "max_pool_take", {g.ops().of(getInput()), g});
}

Expr AvgPoolOp::gradient(OpOperand &, Expr g) {
  return likewise(*this, "avgpool_grad", {g.ops().of(getInput()), g});
}

// Each window's divisor follows from the input's mask, not from the gradient's.
Expr AvgpoolGradOp::gradient(OpOperand &operand, Expr g) {
  if (operand == getInputMutable())
    return {};
  Expr input = g.ops().of(getInput());
  return throughLinear(
      g, [&](Expr plain) { return likewise(*this, "avg_pool", maskedLike(plain, input)); });
}

} // namespace weft::ir
