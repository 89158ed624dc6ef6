// Forms of the real elementary functions from which others are built.
#pragma once

#include "dialects/scalar/math/Pair.h"

namespace weft::ir {

/// exp(x) * 2^shift for a small shift, with no overflow on the way.
Scalar scaledExp(Scalar x, int shift);
/// So close that a result which is a float comes out exactly.
Scalar exp(Pair x);
/// expm1 for |x| < 80. Its relative error grows with x, so it suits functions that level off.
Scalar roughExpm1(Scalar x);

Scalar log(Pair x);
/// With ten more bits than x has.
Pair longLog(Scalar x);

/// quadrant * pi / 2 + rest, where |rest| < 0.8. Only the last two bits of `quadrant` count.
struct ReducedAngle {
  Scalar quadrant;
  Pair rest;
};
/// For any x >= 0.
ReducedAngle reduceAngle(Scalar x);

struct SinCos {
  Scalar sin, cos;
};
SinCos sinCos(Scalar x);
/// Of pi x.
SinCos sinCosPi(Scalar x);

} // namespace weft::ir
