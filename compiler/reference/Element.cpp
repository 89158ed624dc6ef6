#include "compiler/reference/Element.h"

#include <algorithm>

namespace weft::reference {

double distance(double a, double b) {
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) && std::isnan(b) ? 0 : INFINITY;
  if (a == b)
    return std::signbit(a) == std::signbit(b) ? 0 : signOfZero;
  return std::abs(a - b);
}

double distance(const Element &a, const Element &b) {
  if (a.integer != b.integer)
    return std::abs(static_cast<double>(a.integer - b.integer));
  return std::max(distance(a.real, b.real), distance(a.imag, b.imag));
}

static Integer lowest(DType dtype) {
  return isSigned(dtype) ? -(Integer(1) << (8 * bytesOf(dtype) - 1)) : 0;
}

static Integer highest(DType dtype) {
  return dtype == DType::Bool ? 1 : lowest(dtype) + (Integer(1) << 8 * bytesOf(dtype)) - 1;
}

/// To nearest even, in a format with `digits` bits whose normal numbers are from 2^minExponent to
/// below 2^(2 - minExponent).
template <typename Real>
static double roundToFormat(Real number, int digits, int minExponent) {
  if (number == 0 || !std::isfinite(number))
    return static_cast<double>(number);
  int lastBit = std::max(std::ilogb(number), minExponent) - (digits - 1);
  Real rounded = std::ldexp(std::nearbyint(std::ldexp(number, -lastBit)), lastBit);
  bool overflows = std::abs(rounded) >= std::ldexp(1.0, 2 - minExponent);
  return static_cast<double>(overflows ? rounded * INFINITY : rounded);
}

template <typename Real>
static double roundTo(DType dtype, Real number) {
  switch (partOf(dtype)) {
  case DType::F16:
    return roundToFormat(number, 11, -14);
  case DType::BF16:
    return roundToFormat(number, 8, -126);
  case DType::F32:
    return static_cast<float>(number);
  default:
    return static_cast<double>(number);
  }
}

static Element ofInteger(Integer number) {
  return {.real = static_cast<double>(number), .integer = number};
}

Element fromNumber(DType dtype, double number) {
  if (!isInteger(dtype))
    return {.real = roundTo(dtype, number)};
  if (dtype == DType::Bool)
    return ofInteger(number != 0);
  if (std::isnan(number))
    return ofInteger(0);
  auto truncated = static_cast<Integer>(std::clamp(number, -0x1p65, 0x1p65));
  return ofInteger(std::clamp(truncated, lowest(dtype), highest(dtype)));
}

Element fromNumber(DType dtype, Integer number) {
  static_assert(LDBL_MANT_DIG >= 64, "an integer must reach a float with one rounding");
  if (!isInteger(dtype))
    return {.real = roundTo(dtype, static_cast<long double>(number))};
  if (dtype == DType::Bool)
    return ofInteger(number != 0);
  Integer mask = highest(dtype) - lowest(dtype);
  Integer lowBits = number & mask;
  return ofInteger(lowBits > highest(dtype) ? lowBits - mask - 1 : lowBits);
}

Element approximate(DType dtype, double number, double error) {
  auto nearest = [&](double x) {
    return fromNumber(dtype, isInteger(dtype) ? std::nearbyint(x) : x);
  };
  Element result = nearest(number);
  // What is computed in no stated order has no stated sign when it is zero.
  error = std::max(error, number == 0 ? signOfZero : 0);
  result.bound = !std::isfinite(error) ? undecided
                                       : std::max(distance(result, nearest(number - error)),
                                                  distance(result, nearest(number + error)));
  return result;
}

static Element convertValue(const Element &x, DType from, DType to) {
  if (from == to)
    return x;
  if (!isComplex(from))
    return evaluate([](auto a, auto) { return a; }, from, to, x);
  DType part = partOf(from);
  if (to == DType::Bool)
    return evaluate([](auto a, auto b) { return a != 0 || b != 0; }, part, to, realPart(x),
                    imagPart(x));
  Element real = convert(realPart(x), part, partOf(to));
  return isComplex(to) ? joinParts(real, convert(imagPart(x), part, partOf(to))) : real;
}

Element convert(const Element &x, DType from, DType to) {
  Element result = convertValue(x, from, to);
  result.validity = x.validity;
  return result;
}

Element endOfBound(DType dtype, const Element &x, int side) {
  if (!isInteger(dtype))
    return fromNumber(dtype, x.real + side * x.bound);
  Integer number = x.integer + side * static_cast<Integer>(std::min(x.bound, 0x1p65));
  return ofInteger(std::clamp(number, lowest(dtype), highest(dtype)));
}

llvm::SmallVector<Element, 5> criticalPoints(DType dtype, const Element &x, const Element &other) {
  if (x.bound == 0)
    return {x};
  Element low = endOfBound(dtype, x, -1), high = endOfBound(dtype, x, 1);
  llvm::SmallVector<Element, 5> points = {low, high};
  for (const Element &point : {Element{}, endOfBound(dtype, other, -1)})
    if (low.real <= point.real && point.real <= high.real && low.integer <= point.integer &&
        point.integer <= high.integer)
      points.push_back(point);
  if (!isInteger(dtype) && low.real <= 0 && 0 <= high.real)
    points.push_back({.real = -0.0});
  return points;
}

} // namespace weft::reference
