// One element of any dtype, with a bound on how far a right compiler's element may lie from it.
#pragma once

#include "weft/Array.h"

#include "llvm/ADT/SmallVector.h"

#include <cfloat>
#include <cmath>

namespace weft::reference {

/// Holds a value of any integer dtype, and any sum of two.
using Integer = __int128;

constexpr bool isComplex(DType dtype) {
  return dtype == DType::Complex64 || dtype == DType::Complex128;
}
constexpr bool isFloat(DType dtype) { return dtype >= DType::F16 && dtype <= DType::F64; }
/// Bool counts.
constexpr bool isInteger(DType dtype) { return dtype <= DType::U64; }
constexpr bool isSigned(DType dtype) { return dtype >= DType::I8 && dtype <= DType::I64; }
/// The dtype of a complex number's parts. Any other dtype is its own.
constexpr DType partOf(DType dtype) {
  return dtype == DType::Complex64 ? DType::F32 : dtype == DType::Complex128 ? DType::F64 : dtype;
}

/// `Either` is for a mask that follows from an inexact value. In this order, "and" is the least of
/// two and "or" the greatest.
enum class Validity : uint8_t { Masked, Either, Valid };

struct Element {
  /// For an integer, the nearest double.
  double real = 0;
  double imag = 0;
  /// 0 unless the dtype is an integer.
  Integer integer = 0;
  /// The greatest `distance` that is allowed.
  double bound = 0;
  /// The other fields say what the element holds if it is valid.
  Validity validity = Validity::Valid;
};

/// The bound of an element that may hold anything, NaN included.
inline constexpr double undecided = INFINITY;
/// The distance between 0 and -0: more than none, and less than any other in f32.
inline constexpr double signOfZero = DBL_MIN;

/// 0 only for the same bits, or for two NaNs. Infinite between NaN and a number.
double distance(double a, double b);
double distance(const Element &a, const Element &b);

/// The relative error of one operation in f32 or f64. That of f64 counts twice, since the
/// interpreter's own doubles round as well.
inline double roundoff(DType precision) { return precision == DType::F64 ? 0x1p-52 : 0x1p-24; }
/// The absolute error of one operation whose result underflows.
inline double underflow(DType precision) {
  return precision == DType::F64 ? 2 * DBL_TRUE_MIN : FLT_TRUE_MIN;
}
inline double largest(DType precision) { return precision == DType::F64 ? DBL_MAX : FLT_MAX; }

/// An exact number, converted as by `to`.
Element fromNumber(DType dtype, double number);
Element fromNumber(DType dtype, Integer number);

/// Something within `error` of `number`, rounded to the nearest value of a real dtype.
Element approximate(DType dtype, double number, double error);

/// Keeps the validity.
Element convert(const Element &x, DType from, DType to);

inline Element realPart(const Element &x) { return {.real = x.real, .bound = x.bound}; }
inline Element imagPart(const Element &x) { return {.real = x.imag, .bound = x.bound}; }
inline Element joinParts(const Element &real, const Element &imag) {
  return {.real = real.real, .imag = imag.real, .bound = std::max(real.bound, imag.bound)};
}

/// The least (`side` -1) or greatest (1) value that a real x can take. 0 gives its own.
Element endOfBound(DType dtype, const Element &x, int side);

/// The values within a real x's bound at which a formula can take its extremes: both ends, zero,
/// and a value that `other` can take too.
llvm::SmallVector<Element, 5> criticalPoints(DType dtype, const Element &x, const Element &other);

/// An exactly rounded `formula` of two real operands of dtype `from`, as an element of dtype `to`.
///
/// Rounding keeps order, so a formula that is monotonic between its operands' critical points takes
/// its extremes at them. Exact operands therefore give a bound of 0, and a step (a comparison, a
/// cast) widens the bound only where an operand's bound straddles it.
template <typename Formula>
Element evaluate(Formula formula, DType from, DType to, const Element &x, const Element &y = {}) {
  auto at = [&](const Element &a, const Element &b) {
    return isInteger(from) ? fromNumber(to, Integer(formula(a.integer, b.integer)))
                           : fromNumber(to, double(formula(a.real, b.real)));
  };
  Element result = at(x, y);
  if (x.bound == 0 && y.bound == 0)
    return result;
  if (x.bound == undecided || y.bound == undecided) {
    result.bound = undecided;
    return result;
  }
  bool canWrap = isInteger(from) && isInteger(to) && to != DType::Bool;
  auto wrappedBy = [&](const Element &a, const Element &b) {
    return canWrap ? Integer(formula(a.integer, b.integer)) - at(a, b).integer : 0;
  };
  for (const Element &a : criticalPoints(from, x, y))
    for (const Element &b : criticalPoints(from, y, x)) {
      bool isMonotonic = wrappedBy(a, b) == wrappedBy(x, y);
      result.bound = std::max(result.bound, isMonotonic ? distance(result, at(a, b)) : undecided);
    }
  return result;
}

} // namespace weft::reference
