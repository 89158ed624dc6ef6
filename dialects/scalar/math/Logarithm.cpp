// Logarithms: log(m 2^e) = e log(2) + log(m), with m within a factor of sqrt(2) of 1.

#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Complex.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

using std::numbers::ln2, std::numbers::log10e, std::numbers::log2e;

static Decomposed aroundOne(Scalar x) { return decompose(x, std::numbers::sqrt2 / 2); }

/// With s = f / (2 + f), the series starts with 2 s = f - s f. So the rounding of s reaches only
/// the smaller term.
static Scalar logNearOne(Scalar m) {
  Scalar f = m - 1, s = f / (m + 1), square = s * s;
  return multiplyAdd(s, multiplyAdd(square, tables::log(square), -f), f);
}

/// `usual` for a finite x > 0, and what every logarithm gives for any other.
static Scalar withSpecialCases(Scalar x, Scalar usual) {
  return select(x > 0, select(x == INFINITY, x, usual),
                select(x == 0, x.like(-INFINITY), x.like(NAN)));
}

Scalar log(Scalar x) {
  if (x.isComplex())
    return complexLog(x);
  auto [m, e] = aroundOne(x);
  return withSpecialCases(x, multiplyAdd(e, x.like(ln2), logNearOne(m)));
}

Scalar log(Pair x) {
  auto [m, e] = aroundOne(x.high);
  return withSpecialCases(x.high, multiplyAdd(e, e.like(ln2), logNearOne(m) + x.low / x.high));
}

Scalar log2(Scalar x) {
  if (x.isComplex())
    return complexLog(x, log2e);
  auto [m, e] = aroundOne(x);
  return withSpecialCases(x, multiplyAdd(logNearOne(m), x.like(log2e), e));
}

Scalar log10(Scalar x) {
  if (x.isComplex())
    return complexLog(x, log10e);
  auto [m, e] = aroundOne(x);
  Pair ofTwo = Pair::constant(tables::log10Of2, x);
  Scalar rest = multiplyAdd(logNearOne(m), x.like(log10e), e * ofTwo.low);
  return withSpecialCases(x, multiplyAdd(e, ofTwo.high, rest));
}

Scalar log1p(Scalar x) {
  // The sum is not ordered for x > 1, but what that loses is far below the result's last place.
  return x.isComplex() ? complexLog1p(x) : copySign(log(orderedSum(x.like(1), x)), x);
}

Pair longLog(Scalar x) {
  auto [m, e] = aroundOne(x);
  Scalar f = m - 1;
  Pair divisor = orderedSum(x.like(2), f);
  Scalar inverse = 1 / divisor.high, s = f * inverse;
  Scalar sLow = multiplyAdd(-s, divisor.low, fusedMultiplyAdd(-s, divisor.high, f)) * inverse;

  Pair square = exactProduct(s, s), twoThirds = Pair::constant(tables::twoThirds, x);
  Pair factor = orderedSum(twoThirds.high,
                           multiplyAdd(square.high, tables::longLog(square.high), twoThirds.low));
  // The series has the slope 2 / (1 - s^2).
  Scalar slope =
      multiplyAdd(multiplyAdd(square.high, square.high, square.high), x.like(2), x.like(2));
  Pair ofM = orderedSum(Pair{s * 2, sLow * slope}, square * s * factor);
  Pair sum = orderedSum(Pair{e * tables::ln2.at(0, x), e * tables::ln2.at(1, x)}, ofM);
  sum = orderedSum(sum.high, sum.low);
  return {withSpecialCases(x, sum.high), sum.low};
}

Scalar logit(Scalar x, std::optional<double> eps) {
  if (eps) {
    Scalar low = x.like(*eps);
    x = select(x < low, low, atMost(x, 1 - low));
  }
  // Around 1/2 the odds are near 1, and what matters is their distance from it.
  Scalar isCentral = x > 0.25;
  Scalar ratio = select(isCentral, x * 2 - 1, x) / (1 - x);
  return log(select(isCentral, orderedSum(x.like(1), ratio), Pair{ratio, x.like(0)}));
}

/// -|x - y|, and 0 for two equal infinities.
static Scalar gap(Scalar x, Scalar y) { return select(x == y, x.like(0), -abs(x - y)); }

Scalar logAddExp(Scalar x, Scalar y) {
  if (x.isComplex())
    return complexLogAddExp(x, y);
  return atLeast(x, y) + log1p(expOfNonPositive(gap(x, y)));
}

Scalar logAddExp2(Scalar x, Scalar y) {
  return multiplyAdd(log1p(exp2(gap(x, y))), x.like(log2e), atLeast(x, y));
}

} // namespace weft::ir
