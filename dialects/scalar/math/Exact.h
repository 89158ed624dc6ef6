// Functions whose results are exact, or rounded at stated steps: the same bits on every target.
#pragma once

#include "dialects/scalar/Scalar.h"

namespace weft::ir {

// For integers and floats. An integer divided by 0 gives 0 and leaves 0, and the most negative one
// divided by -1 gives itself.
Scalar truncDivide(Scalar x, Scalar y);
Scalar floorDivide(Scalar x, Scalar y);
/// With the sign of x.
Scalar fmod(Scalar x, Scalar y);
/// With the sign of y.
Scalar remainder(Scalar x, Scalar y);

// A count that is negative, or the width or more, shifts every bit out.
Scalar shiftLeft(Scalar x, Scalar count);
Scalar shiftRight(Scalar x, Scalar count);

/// The other operand if one is NaN, and x if they compare equal.
Scalar fmax(Scalar x, Scalar y);
Scalar fmin(Scalar x, Scalar y);

/// -1, 0 or 1, and 0 for NaN. For a complex number other than 0, x / |x|.
Scalar sign(Scalar x);
Scalar conjugate(Scalar x);
/// To the nearest multiple of 10^-decimals, ties to even.
Scalar roundToDecimals(Scalar x, double decimals);

// These two depend on the format, so they take f16 and bf16 as they are.
Scalar nextAfter(Scalar x, Scalar toward);
/// By default NaN becomes 0, and the infinities the largest finite numbers.
Scalar nanToNum(Scalar x, std::optional<double> nan, std::optional<double> positive,
                std::optional<double> negative);

} // namespace weft::ir
