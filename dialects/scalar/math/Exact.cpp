#include "dialects/scalar/math/Exact.h"

#include "dialects/scalar/math/Format.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

static Scalar isValidCount(Scalar count) {
  return bitsOf(count) < count.dtype().getIntOrFloatBitWidth();
}

static Scalar validCount(Scalar count) {
  return select(isValidCount(count), count, count.like(count.dtype().getIntOrFloatBitWidth() - 1));
}

Scalar shiftLeft(Scalar x, Scalar count) {
  return select(isValidCount(count), x << validCount(count), x.like(0));
}

Scalar shiftRight(Scalar x, Scalar count) {
  if (x.isUnsigned())
    return select(isValidCount(count), x >> validCount(count), x.like(0));
  return apply<arith::ShRSIOp>(x, validCount(count));
}

Scalar fmax(Scalar x, Scalar y) { return select(isNan(x), y, atLeast(x, y)); }
Scalar fmin(Scalar x, Scalar y) { return select(isNan(x), y, atMost(x, y)); }

Scalar sign(Scalar x) {
  if (!x.isComplex())
    return select(x > 0, x.like(1), select(x < 0, x.like(-1), x.like(0)));
  // The modulus must neither overflow nor lose digits as a subnormal.
  Scalar large = maximum(abs(realPart(x)), abs(imaginaryPart(x)));
  Scalar real = realPart(x) / large, imaginary = imaginaryPart(x) / large;
  Scalar modulus = apply<math::SqrtOp>(real * real + imaginary * imaginary);
  return select(large == 0, x.like(0), makeComplex(real / modulus, imaginary / modulus));
}

Scalar conjugate(Scalar x) {
  return x.isComplex() ? makeComplex(realPart(x), -imaginaryPart(x)) : x;
}

Scalar roundToDecimals(Scalar x, double decimals) {
  if (decimals == 0)
    return roundEven(x);
  double scale = std::pow(10.0, std::abs(decimals));
  return decimals > 0 ? roundEven(x * scale) / scale : roundEven(x / scale) * scale;
}

Scalar nextAfter(Scalar x, Scalar toward) {
  Type wide = arithmeticType(x.dtype());
  Scalar from = x.to(wide), to = toward.to(wide), bits = bitsOf(x);
  Scalar least = (bitsOf(toward) & bitsOf(x.like(-0.0))) + 1;
  Scalar next = select(from == 0, least, select((to > from) ^ (from < 0), bits + 1, bits - 1));
  return select(isNan(from), x,
                select((from == to) | isNan(to), toward, fromBits(next, x.dtype())));
}

Scalar nanToNum(Scalar x, std::optional<double> nan, std::optional<double> positive,
                std::optional<double> negative) {
  if (x.isComplex())
    return makeComplex(nanToNum(realPart(x), nan, positive, negative),
                       nanToNum(imaginaryPart(x), nan, positive, negative));
  if (!x.isFloat())
    return x;
  double largest =
      APFloat::getLargest(cast<FloatType>(x.dtype()).getFloatSemantics()).convertToDouble();
  Scalar wide = x.to(arithmeticType(x.dtype()));
  return select(isNan(wide), x.like(nan.value_or(0)),
                select(wide == INFINITY, x.like(positive.value_or(largest)),
                       select(wide == -INFINITY, x.like(negative.value_or(-largest)), x)));
}

} // namespace weft::ir
