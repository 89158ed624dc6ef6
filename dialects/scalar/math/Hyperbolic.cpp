// The hyperbolic functions and their inverses.

#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Complex.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

Scalar sinh(Scalar x) {
  if (x.isComplex())
    return complexSinh(x);
  Scalar half = scaledExp(abs(x), -1);
  return copySign(select(abs(x) < 1, oddSeries(tables::sinh, x, x * x), half - 0.25 / half), x);
}

Scalar cosh(Scalar x) {
  if (x.isComplex())
    return complexCosh(x);
  Scalar half = scaledExp(abs(x), -1);
  return half + 0.25 / half;
}

Scalar tanh(Scalar x) {
  if (x.isComplex())
    return complexTanh(x);
  Scalar grown = roughExpm1(atMost(abs(x), x.like(20)) * 2);
  return flipSign(grown / (grown + 2), x);
}

/// log(1 + usual), or log(2 x) for an x so large that `usual` could overflow.
static Scalar inverseOfGrowth(Scalar x, Scalar usual) {
  Scalar isLarge = x > 0x1p56;
  return log1p(select(isLarge, x, usual)) + select(isLarge, x.like(std::numbers::ln2), x.like(0));
}

Scalar asinh(Scalar x) {
  if (x.isComplex())
    return rotated(complexAsin, x);
  Scalar square = x * x;
  return copySign(inverseOfGrowth(abs(x), abs(x) + square / (sqrt(square + 1) + 1)), x);
}

Scalar acosh(Scalar x) {
  if (x.isComplex())
    return complexAcosh(x);
  Scalar excess = select(x < 1, x.like(NAN), x - 1);
  return inverseOfGrowth(x, excess + sqrt(multiplyAdd(excess, excess, excess * 2)));
}

Scalar atanh(Scalar x) {
  if (x.isComplex())
    return complexAtanh(x);
  Scalar size = select(abs(x) > 1, x.like(NAN), abs(x)), twice = size * 2;
  return copySign(log1p(multiplyAdd(twice, size / (1 - size), twice)) * 0.5, x);
}

} // namespace weft::ir
