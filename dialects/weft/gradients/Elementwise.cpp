// What the gradients of all elementwise ops share. Their own formulas are in their records.

#include "dialects/weft/Elementwise.h"

#include "dialects/weft/DTypes.h"
#include "dialects/weft/Gradient.h"

#include "mlir/IR/Matchers.h"

#include <cmath>
#include <numbers>

using namespace mlir;

namespace weft::ir {

Expr elementwiseGradient(OpOperand &operand, Expr g, TypeRule types, Masks masks, InUnion inUnion,
                         Derivative derivative) {
  Expander &ops = g.ops();
  Operation *op = operand.getOwner();
  Expr z = ops.of(op->getResult(0));
  // A real result may come of complex operands.
  Type dtype = z.dtype();
  if (isa<ComplexType>(getElementTypeOrSelf(operand.get())) && !isa<ComplexType>(dtype))
    dtype = getElementTypeOrSelf(operand.get());
  // In f16, a step such as x * x could overflow where the slope is an ordinary number.
  Type wide = arithmeticType(dtype);
  auto values = llvm::map_to_vector(op->getOpOperands(), [&](OpOperand &own) {
    bool isCondition = types.hasCondition && own.getOperandNumber() == 0;
    return isCondition ? ops.of(own.get()) : ops.of(own.get()).to(dtype).to(wide);
  });
  // Formulas give g times the slope, and a complex gradient is g times the slope's conjugate.
  Expr result =
      conjugated(derivative(values, z.to(arithmeticType(z.dtype())), conjugated(g.to(wide))));

  unsigned number = operand.getOperandNumber();
  if (masks == Masks::Union && values[0].isMasked() && values[1].isMasked()) {
    Expr alone = number == 1 ? g.to(wide) * optionOf(op, "alpha").value_or(1) : g.to(wide);
    alone = number == 1 && inUnion == InUnion::Negates ? -alone : alone;
    Expr hasOther = maskOf(values[1 - number]);
    result = unite(under(result, hasOther), under(alone, ~hasOther));
  }
  return sumTo(result, ops.shapes.of(operand.get()));
}

Expr logitSlope(Expr x, std::optional<double> eps, Expr g) {
  Expr slope = g / (x * (1 - x));
  if (eps)
    return keptWhere((x.like(*eps) <= x) & (x <= x.like(1 - *eps)), slope);
  return slope * where((x < 0) | (x > 1), x.like(NAN), x.like(1));
}

Expr shareOfExtremum(Expr loses, Expr ties, Expr g) {
  return keptWhere(~loses, where(ties, g * 0.5, g));
}

Expr powerSlope(Expr x, Expr y, Expr g) {
  // A constant exponent stays one, so that fusion sees how cheap a short power is.
  APFloat constant(0.0);
  if (matchPattern(y.value(), m_ConstantFloat(&constant)) && !constant.isZero())
    return g * (y * apply("pow", {x, y.like(constant.convertToDouble() - 1)}));
  return keptWhere(y != 0, g * (y * apply("pow", {x, y - 1})));
}

Expr exponentSlope(Expr x, Expr y, Expr z, Expr g) {
  auto complex = dyn_cast<ComplexType>(y.dtype());
  Expr real = complex ? y.to(complex.getElementType()) : y;
  Expr isFlat = (x == 0) & (real.like(0) <= real);
  return keptWhere(~isFlat, g * (z * apply("log", x)));
}

Expr angleSlope(Expr x, Expr g) {
  if (!isa<ComplexType>(x.dtype()))
    return zerosLike(g);
  Expr i = apply("sqrt", x.like(-1));
  return keptWhere(x != 0, g * -i / x);
}

Expr signSlope(Expr x, Expr z, Expr g) {
  if (!isa<ComplexType>(x.dtype()))
    return zerosLike(g);
  return keptWhere(x != 0, (g - conjugated(z * z * g)) / (apply("abs", x) * 2));
}

// The difference cancels near 0, where three terms of the series are exact to 1e-16 or so.
Expr sincSlope(Expr x, Expr z) {
  Expr angle = x * std::numbers::pi, square = angle * angle;
  Expr series = angle * (std::numbers::pi / 3) *
                (square * (0.1 - square * (1.0 / 280 - square * (1.0 / 15120))) - 1);
  bool isWide = bytesOf(x.dtype()) == (isa<ComplexType>(x.dtype()) ? 16 : 8);
  return where(apply("abs", x) < (isWide ? 0.02 : 0.2), series, (apply("cos", angle) - z) / x);
}

Expr polygammaOf(Expr x, double order) {
  Builder &builder = x.ops().builder;
  return apply("polygamma", x, builder.getNamedAttr("order", builder.getF64FloatAttr(order)));
}

} // namespace weft::ir
