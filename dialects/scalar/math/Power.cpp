// Roots and powers.

#include "dialects/scalar/Rare.h"
#include "dialects/scalar/math/Complex.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace weft::ir {

Scalar sqrt(Scalar x) { return x.isComplex() ? complexSqrt(x) : apply<mlir::math::SqrtOp>(x); }

/// Squares and multiplies, for the last `count` bits of y.
static Scalar powerByBits(Scalar x, Scalar y, unsigned count) {
  Scalar result = x.like(1);
  for (unsigned bit = 0; bit < count; ++bit, x = x * x)
    result = select((y & integerLike(y, uint64_t{1} << bit)) == 0, result, result * x);
  return result;
}

static Scalar integerPower(Scalar x, Scalar y) {
  // Any larger power of a number beyond 1 wraps around.
  unsigned width = x.dtype().getIntOrFloatBitWidth(), usualBits = llvm::Log2_32(width);
  Scalar power = rarely(y >= width, powerByBits(x, y, width), powerByBits(x, y, usualBits));
  return select((y < 0) & (abs(x) != 1), x.like(0), power);
}

/// As C's pow.
static Scalar realPower(Scalar x, Scalar y) {
  Scalar size = abs(x);
  Scalar power = select(size == 1, size, exp(longLog(size) * y));

  Scalar isWhole = roundEven(y) == y, isOdd = isWhole & (roundEven(y * 0.5) != y * 0.5);
  power = select(isOdd, copySign(power, x), power);
  power = select(~isWhole & (x < 0) & isFinite(x), x.like(NAN), power);
  return select(y == 0, x.like(1), power);
}

Scalar pow(Scalar x, Scalar y) {
  if (!x.isFloat() && !x.isComplex())
    return integerPower(x, y);
  Scalar square = x * x;
  Scalar root = x.isComplex() ? sqrt(x) : select(x == -INFINITY, -x, abs(sqrt(x)));
  // These are chosen by y's value, so the result is the same whether or not y is a constant.
  const Scalar shortcuts[] = {x, square, square * x, square * square, root, 1 / root, 1 / x};
  Scalar hasShortcut(x.builder(), false), shortcut = x;
  for (auto [exponent, value] : llvm::zip_equal(shortExponents, shortcuts)) {
    hasShortcut = hasShortcut | (y == exponent);
    shortcut = select(y == exponent, value, shortcut);
  }
  return rarely(hasShortcut, shortcut, x.isComplex() ? complexPow(x, y) : realPower(x, y));
}

} // namespace weft::ir
