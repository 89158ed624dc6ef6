// Numbers with twice the digits of a float, for steps whose error a later one magnifies.
#pragma once

#include "dialects/scalar/math/Format.h"

namespace weft::ir {

/// The sum of two floats, of which `low` is much the smaller. It means nothing once `high` is not
/// finite.
struct Pair {
  /// The first two numbers of `table`.
  static Pair constant(const Table &table, Scalar like) {
    return {table.at(0, like), table.at(1, like)};
  }

  Scalar high, low;
};

/// For |large| >= |small|, or large = 0.
inline Pair orderedSum(Scalar large, Scalar small) {
  Scalar sum = large + small;
  return {sum, small - (sum - large)};
}

inline Pair exactSum(Scalar a, Scalar b) {
  Scalar sum = a + b, fromB = sum - a;
  return {sum, (a - (sum - fromB)) + (b - fromB)};
}

inline Pair exactProduct(Scalar a, Scalar b) {
  Scalar product = a * b;
  return {product, fusedMultiplyAdd(a, b, -product)};
}

inline Pair operator-(Pair a) { return {-a.high, -a.low}; }

inline Pair operator*(Pair a, Scalar b) {
  Pair product = exactProduct(a.high, b);
  return {product.high, multiplyAdd(a.low, b, product.low)};
}

inline Pair operator*(Pair a, Pair b) {
  Pair product = a * b.high;
  return {product.high, multiplyAdd(a.high, b.low, product.low)};
}

/// For |large| >= |small|, or large = 0.
inline Pair orderedSum(Pair large, Pair small) {
  Pair sum = orderedSum(large.high, small.high);
  return {sum.high, sum.low + (large.low + small.low)};
}

inline Pair select(Scalar condition, Pair a, Pair b) {
  return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
}

} // namespace weft::ir
