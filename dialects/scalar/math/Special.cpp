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

Scalar i0(Scalar x) {
  Scalar a = abs(x).to(x.builder().getF64Type());
  Scalar near = multiplyAdd(a * a, tables::i0(a * a), a.like(1));
  // exp(a) overflows before the result does.
  Scalar far = scaledExp(a, -8) * (tables::i0Tail(16 / a - 1) * 0x1p8 / sqrt(a));
  return rarely(a > 8, far, near).to(x.dtype());
}

} // namespace weft::ir
