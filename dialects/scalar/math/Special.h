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
Scalar i0(Scalar x);

} // namespace weft::ir
