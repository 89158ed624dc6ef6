// The parts of an f32 or f64, and constants that depend on which of the two it is.
#pragma once

#include "dialects/scalar/Scalar.h"

#include <vector>

namespace weft::ir {

/// The bits of the significand after the point.
inline int fractionBits(Scalar x) { return x.dtype().isF32() ? 23 : 52; }
inline int exponentBias(Scalar x) { return x.dtype().isF32() ? 127 : 1023; }
/// A constant of x's dtype.
inline Scalar byFormat(Scalar x, double single, double wide) {
  return x.like(x.dtype().isF32() ? single : wide);
}

/// The unsigned integer with the same bits.
Scalar bitsOf(Scalar x);
Scalar fromBits(Scalar bits, mlir::Type dtype);
/// An integer constant of the dtype of `like`. Not every one is a double.
Scalar integerLike(Scalar like, uint64_t value);
/// For unsigned integers, and counts below their width.
Scalar operator<<(Scalar bits, Scalar count);
Scalar operator>>(Scalar bits, Scalar count);
inline Scalar operator<<(Scalar bits, int count) { return bits << bits.like(count); }
inline Scalar operator>>(Scalar bits, int count) { return bits >> bits.like(count); }
inline Scalar lowBits(Scalar bits, int count) {
  return bits & integerLike(bits, (uint64_t{1} << count) - 1);
}
/// An unsigned integer below 2^fractionBits as a float of its width. Before AVX-512, x86 has no
/// vector instruction that converts one.
Scalar smallToFloat(Scalar bits, mlir::Type dtype);

/// x, negated if `sign` has its sign bit set.
Scalar flipSign(Scalar x, Scalar sign);
/// One instruction each on x86, and NaN stays NaN.
inline Scalar atMost(Scalar x, Scalar limit) { return select(limit < x, limit, x); }
inline Scalar atLeast(Scalar x, Scalar limit) { return select(limit > x, limit, x); }

/// A whole number that is rounded by adding a float whose last place is 1. That leaves it in the
/// low bits of the sum as well, with no conversion.
struct Whole {
  /// The nearest to x * factor, which is under 2^(fractionBits - 2). `bits` holds `offset` more.
  Whole(Scalar x, double factor, int offset = 0);

  Scalar value, bits;
};

/// 2^(bits - exponentBias), from the low bits alone.
Scalar powerOfTwo(Scalar bits, mlir::Type dtype);
/// x * 2^(bits - 2 exponentBias), in two steps, which reach subnormals and infinity.
Scalar scaleTwice(Scalar x, Scalar bits);

/// significand * 2^exponent. Both are floats.
struct Decomposed {
  Scalar significand, exponent;
};
/// For a finite x > 0. The significand is in [low, 2 low), where `low` is in (1/2, 1].
Decomposed decompose(Scalar x, double low);

/// Numbers for each format.
struct Table {
  Scalar at(size_t index, Scalar like) const { return like.like(of(like)[index]); }
  /// The polynomial with these coefficients.
  Scalar operator()(Scalar x) const;
  const std::vector<double> &of(Scalar x) const { return x.dtype().isF32() ? single : wide; }

  std::vector<double> single, wide;
};

/// x + x^3 P(x^2).
inline Scalar oddSeries(const Table &table, Scalar x, Scalar square) {
  return multiplyAdd(x, square * table(square), x);
}

} // namespace weft::ir
