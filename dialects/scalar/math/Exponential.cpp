// Exponentials: exp(x) = 2^n exp(r), with n whole and |r| at most log(2) / 2.

#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Complex.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

using std::numbers::ln2, std::numbers::log2e;

/// Beyond this on either side, an exponential is 0 or infinite, even after a small shift.
static Scalar range(Scalar x) { return byFormat(x, 110, 760); }
static Scalar within(Scalar x, Scalar limit) { return atMost(atLeast(x, -limit), limit); }

/// x - n log(2). The first step is exact.
static Scalar remainderOf(Scalar x, Scalar n) {
  return multiplyAdd(n, -tables::ln2.at(1, x), multiplyAdd(n, -tables::ln2.at(0, x), x));
}

static Scalar expNearZero(Scalar r) {
  return multiplyAdd(multiplyAdd(tables::exp(r), r, r.like(1)), r, r.like(1));
}

static Scalar expm1NearZero(Scalar r) { return multiplyAdd(tables::exp(r), r * r, r); }

Scalar scaledExp(Scalar x, int shift) {
  x = within(x, range(x));
  Whole n(x, log2e, 2 * exponentBias(x) + shift);
  return scaleTwice(expNearZero(remainderOf(x, n.value)), n.bits);
}

Scalar exp(Scalar x) { return x.isComplex() ? complexExp(x) : scaledExp(x, 0); }

Scalar expOfNonPositive(Scalar x) {
  x = atLeast(x, -range(x));
  // This keeps the power of two normal.
  constexpr int raised = 96;
  Whole n(x, log2e, exponentBias(x) + raised);
  return expNearZero(remainderOf(x, n.value)) * powerOfTwo(n.bits, x.dtype()) *
         std::ldexp(1.0, -raised);
}

Scalar exp(Pair x) {
  Scalar high = within(x.high, range(x.high));
  Whole n(high, log2e, 2 * exponentBias(high));
  Scalar low = select(high == x.high, x.low, high.like(0));
  Pair r = {multiplyAdd(n.value, -tables::ln2.at(0, high), high),
            multiplyAdd(n.value, -tables::ln2.at(1, high), low)};
  Scalar whole = r.high + r.low;
  Pair start = orderedSum(high.like(1), r.high);
  Scalar rest = multiplyAdd(tables::exp(whole), whole * whole, start.low + r.low);
  return scaleTwice(start.high + rest, n.bits);
}

Scalar exp2(Scalar x) {
  if (x.isComplex())
    return complexExp2(x);
  x = within(x, range(x) * log2e);
  Whole n(x, 1, 2 * exponentBias(x));
  return scaleTwice(expNearZero((x - n.value) * ln2), n.bits);
}

Scalar roughExpm1(Scalar x) {
  Whole n(x, log2e, exponentBias(x));
  Scalar power = powerOfTwo(n.bits, x.dtype());
  return multiplyAdd(expm1NearZero(multiplyAdd(n.value, x.like(-ln2), x)), power, power - 1);
}

Scalar expm1(Scalar x) {
  if (x.isComplex())
    return complexExpm1(x);
  Scalar bounded = atMost(atLeast(x, x.like(-40)), range(x));
  Whole n(bounded, log2e, 2 * exponentBias(x));
  Scalar small = expm1NearZero(remainderOf(bounded, n.value));
  Scalar power = powerOfTwo(n.bits - exponentBias(x), x.dtype());
  // The power alone overflows a little before the result does.
  return copySign(
      select(x > 40, scaleTwice(small + 1, n.bits), multiplyAdd(small, power, power - 1)), x);
}

Scalar sigmoid(Scalar x) {
  if (x.isComplex())
    return complexSigmoid(x);
  Scalar small = expOfNonPositive(-abs(x));
  return select(x < 0, small, x.like(1)) / (small + 1);
}

} // namespace weft::ir
