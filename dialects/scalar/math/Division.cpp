// Whole quotients and their remainders.

#include "dialects/scalar/Rare.h"
#include "dialects/scalar/math/Exact.h"
#include "dialects/scalar/math/Pair.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

static Scalar integerQuotient(Scalar x, Scalar y) {
  Scalar isMinusOne = x.isUnsigned() ? Scalar(x.builder(), false) : y == -1;
  Scalar divisor = select((y == 0) | isMinusOne, y.like(1), y);
  unsigned width = x.dtype().getIntOrFloatBitWidth();
  Scalar quotient;
  if (width == 64 || matchPattern(y.value(), m_Constant())) {
    quotient =
        x.isUnsigned() ? apply<arith::DivUIOp>(x, divisor) : apply<arith::DivSIOp>(x, divisor);
  } else {
    // Only floats have a vector division. With digits to spare, it never rounds up to a whole
    // number.
    Type real = width == 32 ? x.builder().getF64Type() : x.builder().getF32Type();
    quotient = (x.to(real) / divisor.to(real)).to(x.dtype());
  }
  return select(y == 0, y, select(isMinusOne, -x, quotient));
}

/// x less the nearest multiple of m, exactly, for a quotient under 2^fractionBits.
static Scalar centred(Scalar x, Scalar m) { return fusedMultiplyAdd(-roundEven(x / m), m, x); }

/// a b modulo m, for whole numbers with |a| <= m / 2 and |b| <= m. It is again within m / 2.
static Scalar productModulo(Scalar a, Scalar b, Scalar m) {
  Pair product = exactProduct(a, b);
  return centred(centred(product.high, m) + product.low, m);
}

/// For finite x >= y > 0, however far apart. With whole significands, x = a 2^(e + d) and y = m 2^e
/// leave (a 2^d mod m) 2^e, and squaring reaches 2^d in a few steps.
static Scalar farRemainder(Scalar x, Scalar y) {
  double whole = std::ldexp(1.0, fractionBits(x));
  Decomposed dividend = decompose(x, 1), divisor = decompose(y, 1);
  Scalar m = divisor.significand * whole, d = dividend.exponent - divisor.exponent;
  auto leading = [&](int dropped) { return floor(d * std::ldexp(1.0, -dropped)); };

  int steps = x.dtype().isF32() ? 4 : 6;
  Scalar power = powerOfTwo(Whole(leading(steps), 1, exponentBias(x)).bits, x.dtype());
  for (int bit = steps; bit-- > 0;)
    power = productModulo(power, select(leading(bit) > leading(bit + 1) * 2, power * 2, power), m);
  Scalar rest = productModulo(power, centred(dividend.significand * whole, m), m);
  return scaleTwice(rest * (1 / whole), Whole(divisor.exponent, 1, 2 * exponentBias(x)).bits);
}

Scalar fmod(Scalar x, Scalar y) {
  if (!x.isFloat())
    return select(y == 0, y, x - integerQuotient(x, y) * y);
  Scalar a = abs(x), b = abs(y);
  // Near the largest float, the nearest multiple can overflow.
  Scalar isFar = (a / b > byFormat(x, 0x1p22, 0x1p51)) | (a > byFormat(x, 0x1p126, 0x1p1022));
  Scalar rest = rarely(isFar & (a < INFINITY) & (b > 0), farRemainder(a, b), centred(a, b));
  return select(a < b, x, copySign(select(rest < 0, rest + b, rest), x));
}

/// Whether the floor of x / y is below its truncation, which leaves `rest`.
static Scalar roundsDown(Scalar rest, Scalar y) { return (rest != 0) & ((rest < 0) ^ (y < 0)); }

Scalar remainder(Scalar x, Scalar y) {
  Scalar rest = fmod(x, y);
  return select(roundsDown(rest, y), rest + y, rest);
}

Scalar truncDivide(Scalar x, Scalar y) {
  return x.isFloat() ? trunc(x / y) : integerQuotient(x, y);
}

Scalar floorDivide(Scalar x, Scalar y) {
  Scalar rest = fmod(x, y);
  Scalar quotient = x.isFloat() ? (x - rest) / y : integerQuotient(x, y);
  quotient = select(roundsDown(rest, y), quotient - 1, quotient);
  if (!x.isFloat())
    return quotient;
  // The steps are Python's. Their rounding can leave the quotient just off a whole number.
  Scalar below = floor(quotient);
  return select(y == 0, x / y, copySign(select(quotient - below > 0.5, below + 1, below), x / y));
}

} // namespace weft::ir
