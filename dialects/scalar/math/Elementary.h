// The elementary functions, as straight-line arithmetic that calls nothing.
//
// Each takes f32 or f64, and all but atan2, logit, logAddExp2 and expOfNonPositive take complex
// numbers too. docs/ops.md gives their errors.
#pragma once

#include "dialects/scalar/Scalar.h"

namespace weft::ir {

Scalar exp(Scalar x);
/// The same as exp for x <= 0 and for NaN, and shorter.
Scalar expOfNonPositive(Scalar x);
Scalar exp2(Scalar x);
Scalar expm1(Scalar x);
Scalar sigmoid(Scalar x);

Scalar log(Scalar x);
Scalar log2(Scalar x);
Scalar log10(Scalar x);
Scalar log1p(Scalar x);
/// Clamps x to [eps, 1 - eps] first, if there is an `eps`.
Scalar logit(Scalar x, std::optional<double> eps);
Scalar logAddExp(Scalar x, Scalar y);
Scalar logAddExp2(Scalar x, Scalar y);

Scalar sqrt(Scalar x);
/// Takes integers too. A constant y among `shortExponents` leaves a few instructions.
Scalar pow(Scalar x, Scalar y);
inline constexpr double shortExponents[] = {1, 2, 3, 4, 0.5, -0.5, -1};

Scalar sin(Scalar x);
Scalar cos(Scalar x);
Scalar tan(Scalar x);
/// sin(pi x) / (pi x).
Scalar sinc(Scalar x);
Scalar asin(Scalar x);
Scalar acos(Scalar x);
Scalar atan(Scalar x);
Scalar atan2(Scalar y, Scalar x);
/// The argument of x. For a real x it is pi if the sign bit is set, or else 0. NaN stays NaN.
Scalar angle(Scalar x);

Scalar sinh(Scalar x);
Scalar cosh(Scalar x);
Scalar tanh(Scalar x);
Scalar asinh(Scalar x);
Scalar acosh(Scalar x);
Scalar atanh(Scalar x);

} // namespace weft::ir
