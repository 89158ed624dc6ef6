#include "dialects/scalar/math/Special.h"

#include "dialects/scalar/Rare.h"
#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

using std::numbers::pi;

Scalar erf(Scalar x) {
  Scalar t = atMost(abs(x), byFormat(x, 4, 6));
  return copySign(roughExpm1(-multiplyAdd(t, tables::erf(t), t)), x);
}

Scalar erfc(Scalar x) {
  Scalar t = atMost(abs(x), byFormat(x, 10.5, 28));
  Scalar bell = exp(exactProduct(t, -t)), u = t / (t + 3);
  Scalar tail = multiplyAdd(bell, u * tables::erfc(u - 0.5), bell) / (t * 2 + 1);
  return select(x < 0, 2 - tail, tail);
}

Scalar erfinv(Scalar x) {
  Scalar w = -log(fusedMultiplyAdd(x, -x, x.like(1)));
  Scalar tail = select(w == INFINITY, w, tables::erfinvTail(sqrt(w) - 3.5));
  return x * rarely(w > 5, tail, tables::erfinv(w - 2));
}

namespace {
/// The ways to gamma(x). Below -1/2 it comes from gamma(-x), from 7.5 on from Stirling's series,
/// and between them from gamma(2 + t), by the rule gamma(x + 1) = x gamma(x).
struct GammaSteps {
  explicit GammaSteps(Scalar argument) : x(argument.to(argument.builder().getF64Type())) {
    isReflected = x < -0.5;
    positive = select(isReflected, -x, x);
    isLarge = positive >= 7.5;
    Scalar n = roundEven(abs(x));
    t = positive - n;
    isBelow = n < 2;
    product = select(n == 0, t, x.like(1));
    slope = select(n == 0, x.like(1), x.like(0));
    for (int k = 1; k < 7; ++k) {
      Scalar counts = k == 1 ? isBelow : n > k, factor = t + k;
      slope = select(counts, multiplyAdd(slope, factor, product), slope);
      product = select(counts, product * factor, product);
    }
  }

  Scalar x, isReflected, positive, isLarge, t;
  /// gamma(positive) is gamma(2 + t) over `product` if `isBelow`, and times it otherwise.
  Scalar isBelow, product;
  /// The derivative of `product`.
  Scalar slope;
};
} // namespace

Scalar lgamma(Scalar x) {
  GammaSteps steps(x);
  Scalar a = steps.positive, inverse = 1 / a;
  Scalar logarithm = log(select(steps.isLarge, a, abs(steps.product)));
  Scalar series = multiplyAdd(inverse, tables::lgammaTail(inverse * inverse),
                              a.like((std::log(2 * pi) - 1) / 2));
  Scalar direct = select(
      steps.isLarge, multiplyAdd(a - 0.5, logarithm - 1, series),
      multiplyAdd(steps.t, tables::lgamma(steps.t), select(steps.isBelow, -logarithm, logarithm)));
  Scalar reflected = select(steps.t == 0, a.like(INFINITY),
                            -log(abs(sinCosPi(a).sin) * a * std::numbers::inv_pi) - direct);
  reflected = select(a == INFINITY, a, reflected);
  return rarely(steps.isReflected, reflected, direct).to(x.dtype());
}

Scalar digamma(Scalar x) {
  GammaSteps steps(x);
  Scalar a = steps.positive;
  Scalar ratio =
      select(steps.isLarge, a.like(1), steps.slope) / select(steps.isLarge, a, steps.product);
  Scalar series = multiplyAdd(ratio, tables::digammaTail(ratio * ratio), a.like(-0.5));
  Scalar direct = select(steps.isLarge, multiplyAdd(ratio, series, log(a)),
                         tables::digamma(steps.t) + select(steps.isBelow, -ratio, ratio));
  auto [sine, cosine] = sinCosPi(a);
  Scalar reflected = select(steps.t == 0, a.like(NAN), direct + 1 / a + cosine / sine * pi);
  return rarely(steps.isReflected, reflected, direct).to(x.dtype());
}

static Scalar wholePower(Scalar x, int exponent) {
  if (exponent < 2)
    return exponent == 1 ? x : x.like(1);
  Scalar root = wholePower(x, exponent / 2);
  return exponent % 2 == 1 ? root * root * x : root * root;
}

/// The sum of n! / (x + k)^(n + 1) over all k >= 0, for x >= -1/4. The terms after the first few
/// come from the Euler-Maclaurin formula.
static Scalar sumOfInversePowers(Scalar x, int n) {
  constexpr int firstTerms = 8;
  double factorial = 1;
  for (int k = 2; k <= n; ++k)
    factorial *= k;
  Table series = tables::bernoulli;
  double rising = factorial;
  for (int k = n; double &coefficient : series.wide) {
    coefficient *= rising * (k + 1);
    rising *= (k + 1) * (k + 2);
    k += 2;
  }
  Scalar start = x + firstTerms, inverse = 1 / start;
  Scalar sum = multiplyAdd(inverse, series(inverse * inverse), x.like(factorial / 2));
  sum = multiplyAdd(inverse, sum, x.like(factorial / n));
  // The whole power overflows before the result is 0.
  sum = sum / wholePower(start, n / 2) / wholePower(start, n - n / 2);
  for (int k = firstTerms - 1; k >= 0; --k)
    sum = sum + factorial / wholePower(k == 0 ? x : x + k, n + 1);
  return sum;
}

/// The same sum over all integers k, which is the nth derivative of pi cot(pi x) but for its sign.
/// As a polynomial in the cotangent, its terms never cancel.
static Scalar periodicSumOfInversePowers(Scalar x, int n) {
  std::vector<double> powers = {0, 1};
  for (int step = 0; step < n; ++step) {
    std::vector<double> next(powers.size() + 1);
    for (size_t k = 1; k < powers.size(); ++k) {
      next[k - 1] += static_cast<double>(k) * powers[k];
      next[k + 1] += static_cast<double>(k) * powers[k];
    }
    powers = next;
  }
  Table bySquare;
  for (int k = (n + 1) % 2; k <= n + 1; k += 2)
    bySquare.wide.push_back(
        static_cast<double>(powers[k] * std::pow(std::numbers::pi_v<long double>, n + 1)));
  auto [sine, cosine] = sinCosPi(x);
  Scalar cotangent = cosine / sine, even = bySquare(cotangent * cotangent);
  return n % 2 == 1 ? even : even * cotangent;
}

Scalar polygamma(Scalar x, int order) {
  Scalar a = x.to(x.builder().getF64Type()), isReflected = a < -0.25;
  bool isOdd = order % 2 == 1;
  Scalar direct = sumOfInversePowers(select(isReflected, 1 - a, select(a == 0, abs(a), a)), order);
  Scalar reflected = periodicSumOfInversePowers(-a, order) - direct;
  reflected = select(a - roundEven(a) == 0, a.like(INFINITY), isOdd ? reflected : -reflected);
  Scalar sum = rarely(isReflected, reflected, direct);
  return (isOdd ? sum : -sum).to(x.dtype());
}

/// A Bessel function of a > 8. exp(a) overflows before the result does.
static Scalar besselTail(const Table &table, Scalar a) {
  return scaledExp(a, -8) * (table(16 / a - 1) * 0x1p8 / sqrt(a));
}

Scalar i0(Scalar x) {
  Scalar a = abs(x).to(x.builder().getF64Type());
  Scalar near = multiplyAdd(a * a, tables::i0(a * a), a.like(1));
  return rarely(a > 8, besselTail(tables::i0Tail, a), near).to(x.dtype());
}

Scalar i1(Scalar x) {
  Scalar a = abs(x).to(x.builder().getF64Type());
  Scalar near = a * multiplyAdd(a * a, tables::i1(a * a), a.like(0.5));
  return copySign(rarely(a > 8, besselTail(tables::i1Tail, a), near).to(x.dtype()), x);
}

} // namespace weft::ir
