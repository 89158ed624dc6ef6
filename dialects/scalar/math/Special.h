// The special functions of an f32 or f64, as straight-line arithmetic that calls nothing.
#pragma once

#include "dialects/scalar/Scalar.h"

namespace weft::ir {

Scalar erf(Scalar x);
Scalar erfc(Scalar x);
Scalar erfinv(Scalar x);

// These compute in f64, so an f32 result is close even near a zero.
Scalar lgamma(Scalar x);
Scalar digamma(Scalar x);
/// For an order from 1 to `highestPolygamma`.
Scalar polygamma(Scalar x, int order);
inline constexpr int highestPolygamma = 8;
Scalar i0(Scalar x);
Scalar i1(Scalar x);

} // namespace weft::ir
