// What the functions of Elementary.h do for complex numbers.
//
// The error is small beside the result's modulus, not beside each part. On a branch cut, the sign
// of a zero picks the side.
#pragma once

#include "dialects/scalar/Scalar.h"

namespace weft::ir {

Scalar complexExp(Scalar z);
Scalar complexExp2(Scalar z);
Scalar complexExpm1(Scalar z);
Scalar complexSigmoid(Scalar z);
/// log(z) * factor.
Scalar complexLog(Scalar z, double factor = 1);
Scalar complexLog1p(Scalar z);
Scalar complexLogAddExp(Scalar z, Scalar w);
Scalar complexSqrt(Scalar z);
Scalar complexPow(Scalar z, Scalar w);
Scalar complexSinc(Scalar z);
Scalar complexAsin(Scalar z);
Scalar complexAcos(Scalar z);
Scalar complexSinh(Scalar z);
Scalar complexCosh(Scalar z);
Scalar complexTanh(Scalar z);
Scalar complexAcosh(Scalar z);
Scalar complexAtanh(Scalar z);

inline Scalar timesI(Scalar z) { return makeComplex(-imaginaryPart(z), realPart(z)); }
/// function(i z) / i, which turns a hyperbolic function into its circular one, and back.
inline Scalar rotated(Scalar (*function)(Scalar), Scalar z) { return -timesI(function(timesI(z))); }

} // namespace weft::ir
