#include "dialects/scalar/Rare.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace weft::ir {

static constexpr llvm::StringLiteral rareAttribute = "weft.rare";

Scalar rarely(Scalar condition, Scalar value, Scalar usual) {
  if (value.imaginary())
    return makeComplex(rarely(condition, realPart(value), realPart(usual)),
                       rarely(condition, imaginaryPart(value), imaginaryPart(usual)));
  Builder &builder = value.builder();
  auto choice = arith::SelectOp::create(builder, condition.value(), value.value(), usual.value());
  choice->setDiscardableAttr(rareAttribute, builder.getUnitAttr());
  return {builder, value.dtype(), builder.intern(choice)};
}

bool isRareChoice(Operation *op) { return op->hasAttr(rareAttribute); }

} // namespace weft::ir
