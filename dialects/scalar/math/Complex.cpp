#include "dialects/scalar/math/Complex.h"

#include "dialects/scalar/Rare.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

using std::numbers::ln2, std::numbers::pi;

namespace {
struct Cartesian {
  explicit Cartesian(Scalar z) : x(realPart(z)), y(imaginaryPart(z)) {}
  Scalar x, y;
};
} // namespace

/// For formulas that magnify the rounding of a step.
static Scalar widened(Scalar z) { return z.to(mlir::ComplexType::get(z.builder().getF64Type())); }

/// size * factor, where a factor of 0 wins over an infinite size.
static Scalar times(Scalar size, Scalar factor) {
  return select(factor == 0, flipSign(factor, size), size * factor);
}

static Scalar polar(Scalar size, Scalar angle) {
  auto [sine, cosine] = sinCos(select((size == 0) & ~isFinite(angle), size, angle));
  return makeComplex(size * cosine, times(size, sine));
}

Scalar complexExp(Scalar z) { return polar(exp(realPart(z)), imaginaryPart(z)); }

Scalar complexExp2(Scalar z) {
  auto [x, y] = Cartesian(widened(z));
  return polar(exp2(x), y * ln2).to(z.dtype());
}

Scalar complexExpm1(Scalar z) {
  auto [x, y] = Cartesian(z);
  auto [sine, cosine] = sinCos(y);
  Scalar versine = select(cosine > 0, sine * sine / (cosine + 1), 1 - cosine);
  return makeComplex(expm1(x) * cosine - versine, times(exp(x), sine));
}

Scalar complexSigmoid(Scalar z) {
  Scalar wide = widened(z), isLeft = realPart(wide) < 0;
  Scalar small = complexExp(select(isLeft, wide, -wide));
  return (select(isLeft, small, wide.like(1)) / (small + 1)).to(z.dtype());
}

/// log(x + i y), with no square that could overflow.
static Scalar logOfParts(Pair x, Scalar y) {
  Pair across = {abs(x.high), flipSign(x.low, x.high)};
  Scalar isSteep = abs(y) > across.high;
  Pair large = select(isSteep, Pair{abs(y), y.like(0)}, across);
  Scalar small = select(isSteep, across.high, abs(y));
  Scalar ratio = select(small == large.high, y.like(1), small / large.high);
  return makeComplex(multiplyAdd(log1p(ratio * ratio), y.like(0.5), log(large)), atan2(y, x.high));
}

Scalar complexLog(Scalar z, double factor) {
  auto [x, y] = Cartesian(logOfParts({realPart(z), realPart(z).like(0)}, imaginaryPart(z)));
  return makeComplex(x * factor, y * factor);
}

Scalar complexLog1p(Scalar z) {
  auto [x, y] = Cartesian(z);
  return logOfParts(exactSum(x.like(1), x), y);
}

Scalar complexLogAddExp(Scalar z, Scalar w) {
  Scalar isFirst = realPart(z) > realPart(w);
  Scalar large = widened(select(isFirst, z, w)), small = widened(select(isFirst, w, z));
  Scalar sum = large + complexLog1p(complexExp(small - large));
  return select(realPart(small) == -INFINITY, large, sum).to(z.dtype());
}

Scalar complexSqrt(Scalar z) {
  auto [x, y] = Cartesian(z);
  // The modulus must neither overflow nor lose digits as a subnormal.
  Scalar isLarge = atLeast(abs(x), abs(y)) > 1;
  Scalar scale = select(isLarge, x.like(0.25), x.like(0x1p56));
  Scalar modulus = abs(makeComplex(x * scale, y * scale));
  Scalar large =
      sqrt((abs(x) * scale + modulus) * 0.5) * select(isLarge, x.like(2), x.like(0x1p-28));
  Scalar small = select(y == 0, x.like(0), abs(y) / (large * 2));
  Scalar root = makeComplex(select(x < 0, small, large), copySign(select(x < 0, large, small), y));
  return select(abs(y) == INFINITY, makeComplex(abs(y), y), root);
}

Scalar complexPow(Scalar z, Scalar w) {
  Scalar power = complexExp(widened(w) * complexLog(widened(z))).to(z.dtype());
  return select(w == 0, z.like(1), power);
}

Scalar complexSinc(Scalar z) {
  auto [x, y] = Cartesian(widened(z));
  auto [sine, cosine] = sinCosPi(x);
  Scalar ratio = makeComplex(times(cosh(y * pi), sine), times(sinh(y * pi), cosine)) /
                 makeComplex(x * pi, y * pi);
  return select(abs(x) + abs(y) < 0x1p-30, z.like(1), ratio.to(z.dtype()));
}

namespace {
/// sqrt(1 - z) and sqrt(1 + z), from which Kahan builds asin and acos with no cancellation.
struct Roots {
  explicit Roots(Scalar z)
      : less(complexSqrt(makeComplex(1 - realPart(z), -imaginaryPart(z)))),
        more(complexSqrt(makeComplex(realPart(z) + 1, imaginaryPart(z)))) {}

  /// The imaginary part of asin(z).
  Scalar height() const {
    Scalar half = times(less.x, more.y * 0.5) - times(less.y * 0.5, more.x);
    Scalar isLarge = abs(half) > 0x1p56;
    return asinh(select(isLarge, half, times(less.x, more.y) - times(less.y, more.x))) +
           copySign(select(isLarge, half.like(ln2), half.like(0)), half);
  }

  Cartesian less, more;
};
} // namespace

Scalar complexAsin(Scalar z) {
  Roots roots(z);
  auto [less, more] = roots;
  Scalar scale = select(less.x + more.x > 4, less.x.like(0.25), less.x.like(1));
  Scalar run = times(less.x * scale, more.x) - times(less.y * scale, more.y);
  return makeComplex(atan2(realPart(z) * scale, abs(run)), roots.height());
}

Scalar complexAcos(Scalar z) {
  Roots roots(z);
  return makeComplex(atan2(roots.less.x, roots.more.x) * 2, -roots.height());
}

Scalar complexAcosh(Scalar z) {
  auto [x, y] = Cartesian(complexAcos(z));
  return makeComplex(abs(y), copySign(x, imaginaryPart(z)));
}

Scalar complexSinh(Scalar z) {
  auto [x, y] = Cartesian(z);
  auto [sine, cosine] = sinCos(y);
  return makeComplex(sinh(x) * cosine, times(cosh(x), sine));
}

Scalar complexCosh(Scalar z) {
  auto [x, y] = Cartesian(z);
  auto [sine, cosine] = sinCos(y);
  return makeComplex(cosh(x) * cosine, times(sinh(x), sine));
}

Scalar complexTanh(Scalar z) {
  auto [x, y] = Cartesian(z);
  auto [sine, cosine] = sinCos(y);
  Scalar grown = sinh(x), divisor = multiplyAdd(grown, grown, cosine * cosine);
  return makeComplex(select(abs(x) > 20, copySign(x.like(1), x), grown * cosh(x) / divisor),
                     sine * cosine / divisor);
}

Scalar complexAtanh(Scalar z) {
  auto [x, y] = Cartesian(z);
  Scalar size = abs(x), distance = abs(makeComplex(1 - size, y));
  // So near to the pole, the square of the distance underflows.
  Scalar real = rarely(distance < 0x1p-56, (ln2 - log(distance)) * 0.5,
                       log1p(size / distance / distance * 4) * 0.25);
  // So far out, every quotient is as good as 0.
  Scalar isFar = distance > 0x1p60;
  Scalar angle = atan2(y * 2, (1 - size) * (size + 1) - y * y) * 0.5;
  return makeComplex(copySign(select(distance == INFINITY, x.like(0), real), x),
                     select(isFar, copySign(x.like(pi / 2), y), angle));
}

} // namespace weft::ir
