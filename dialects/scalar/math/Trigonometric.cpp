// The circular functions and their inverses.

#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Complex.h"
#include "dialects/scalar/math/Cores.h"
#include "dialects/scalar/math/Elementary.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

using std::numbers::pi;

/// `angle` is the size of the argument, and `sign` has its sign.
static SinCos sinCosOf(const ReducedAngle &angle, Scalar sign) {
  auto [r, low] = angle.rest;
  Scalar square = r * r;
  Scalar sine = r + multiplyAdd(r * square, tables::sin(square), low);
  Scalar half = multiplyAdd(square, tables::cos(square), r.like(-0.5));
  Scalar cosine = multiplyAdd(square, half, -r * low) + 1;

  auto inQuadrant = [&](Scalar quadrant) {
    int width = static_cast<int>(r.dtype().getIntOrFloatBitWidth());
    return flipSign(select(lowBits(quadrant, 1) == 0, sine, cosine),
                    fromBits(quadrant << (width - 2), r.dtype()));
  };
  return {flipSign(inQuadrant(angle.quadrant), sign), inQuadrant(angle.quadrant + 1)};
}

SinCos sinCos(Scalar x) { return sinCosOf(reduceAngle(abs(x)), x); }

SinCos sinCosPi(Scalar x) {
  Scalar withinTurn = abs(x) - roundEven(abs(x) * 0.5) * 2;
  Whole n(withinTurn, 2);
  return sinCosOf({n.bits, Pair::constant(tables::halfPi, x) * (withinTurn * 2 - n.value)}, x);
}

Scalar sin(Scalar x) { return x.isComplex() ? rotated(complexSinh, x) : sinCos(x).sin; }
Scalar cos(Scalar x) { return x.isComplex() ? complexCosh(timesI(x)) : sinCos(x).cos; }

Scalar tan(Scalar x) {
  if (x.isComplex())
    return rotated(complexTanh, x);
  auto [sine, cosine] = sinCos(x);
  return sine / cosine;
}

Scalar sinc(Scalar x) {
  if (x.isComplex())
    return complexSinc(x);
  Pair angle = Pair::constant(tables::halfPi, x) * (x * 2);
  Scalar ratio = sinCosPi(x).sin / (angle.high + angle.low);
  // Beyond 2^60 every float is whole, and the angle can overflow.
  return select(abs(x) < 0x1p-30, x.like(1), select(abs(x) > 0x1p60, x * 0, ratio));
}

/// count * pi / 2 - angle.
static Scalar quadrantsLess(double count, Scalar angle) {
  Pair quadrant = Pair::constant(tables::halfPi, angle);
  return quadrant.high * count - angle + quadrant.low * count;
}

/// asin(|x|) up to 1/2, and beyond it acos(|x|) / 2.
static Scalar foldedAsin(Scalar x) {
  Scalar isSteep = abs(x) > 0.5;
  Scalar square = select(isSteep, multiplyAdd(abs(x), x.like(-0.5), x.like(0.5)), x * x);
  return oddSeries(tables::asin, select(isSteep, sqrt(square), abs(x)), square);
}

Scalar asin(Scalar x) {
  if (x.isComplex())
    return complexAsin(x);
  Scalar folded = foldedAsin(x);
  return copySign(select(abs(x) > 0.5, quadrantsLess(1, folded * 2), folded), x);
}

Scalar acos(Scalar x) {
  if (x.isComplex())
    return complexAcos(x);
  Scalar folded = foldedAsin(x);
  return select(
      x > 0.5, folded * 2,
      select(x < -0.5, quadrantsLess(2, folded * 2), quadrantsLess(1, copySign(folded, x))));
}

/// The angle of a slope in [0, 1], measured from the y axis if `isSteep`.
static Scalar angleOfSlope(Scalar slope, Scalar isSteep) {
  Scalar angle = oddSeries(tables::atan, slope, slope * slope);
  return select(isSteep, quadrantsLess(1, angle), angle);
}

Scalar atan(Scalar x) {
  if (x.isComplex())
    return rotated(complexAtanh, x);
  Scalar isSteep = abs(x) > 1;
  return copySign(angleOfSlope(select(isSteep, 1 / abs(x), abs(x)), isSteep), x);
}

Scalar atan2(Scalar y, Scalar x) {
  Scalar rise = abs(y), run = abs(x), isSteep = rise > run;
  Scalar slope = select(isSteep, run, rise) / select(isSteep, rise, run);
  // Two zeros, or two infinities, have no quotient.
  slope = select(rise == run, select(run == 0, run, x.like(1)), slope);
  Scalar angle = angleOfSlope(slope, isSteep);
  return copySign(select(signBit(x), quadrantsLess(2, angle), angle), y);
}

Scalar angle(Scalar x) {
  if (x.isComplex())
    return atan2(imaginaryPart(x), realPart(x));
  return select(isNan(x), x, select(signBit(x), x.like(pi), x.like(0)));
}

} // namespace weft::ir
