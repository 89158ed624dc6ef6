#include "compiler/reference/Arithmetic.h"

#include "compiler/reference/Masks.h"
#include "compiler/reference/WeightedSum.h"

#include <functional>

using namespace mlir;

namespace weft::reference {

Element plus(DType dtype, const Element &x, const Element &y) {
  if (isComplex(dtype))
    return joinParts(plus(partOf(dtype), realPart(x), realPart(y)),
                     plus(partOf(dtype), imagPart(x), imagPart(y)));
  return evaluate(std::plus(), dtype, dtype, x, y);
}

Element integerTimes(DType dtype, const Element &x, const Element &y) {
  // The product of two u64 overflows a signed Integer.
  auto times = [](auto a, auto b) {
    return Integer(__uint128_t(Integer(a)) * __uint128_t(Integer(b)));
  };
  return evaluate(times, dtype, dtype, x, y);
}

Element ofEitherSign(DType dtype, Element x) {
  if (!isInteger(dtype) && (x.real == 0 || (isComplex(dtype) && x.imag == 0)))
    x.bound = std::max(x.bound, signOfZero);
  return x;
}

void Reordering::add(const Element &term) {
  ++count;
  // A NaN or an infinity gives the same sum wherever it stands.
  for (double part : {term.real, term.imag})
    magnitude += std::isfinite(part) ? std::abs(part) + term.bound : 0;
}

double Reordering::bound(DType precision) const {
  if (count < 2)
    return 0;
  return magnitude > largest(precision) ? undecided
                                        : 2 * (count - 1) * roundoff(precision) * magnitude;
}

Element ranked(DType dtype, ArrayRef<Element> values, int64_t rank) {
  if (llvm::any_of(values, [](const Element &x) { return x.bound == undecided; }))
    return {.bound = undecided};
  if (llvm::any_of(values, [](const Element &x) { return std::isnan(x.real); }))
    return {.real = NAN};
  // It rises with each value, so it is at an end of its range when they all are.
  auto atSide = [&](int side) {
    std::vector<Element> ends;
    for (const Element &x : values)
      ends.push_back(endOfBound(dtype, x, side));
    std::ranges::nth_element(ends, ends.begin() + rank, precedes);
    return ends[rank];
  };
  Element result = atSide(0);
  result.bound = std::max(distance(result, atSide(-1)), distance(result, atSide(1)));
  return ofEitherSign(dtype, result);
}

/// 4 ulp, which is what the contract allows an elementary function.
static constexpr int functionRoundings = 8;
/// A blocked f32 sum loses no more than a plain one of this many terms can.
static constexpr int blockedRoundings = 1024;

template <typename Formula>
static Element inDouble(Formula formula, const Element &x, const Element &y = {}) {
  return evaluate([&](double a, double b) { return formula(a, b); }, DType::F64, DType::F64, x, y);
}

static double notNegative(double x) { return x <= 0 ? 0 : x; }

Element Arithmetic::rounded(Element x, int roundings) const {
  double size = std::abs(x.real) + x.bound;
  if (!std::isfinite(x.real) || size == 0)
    return x;
  x.bound += roundings * (roundoff(precision) * size + underflow(precision));
  if (std::abs(x.real) + x.bound > largest(precision))
    x.bound = undecided;
  return x;
}

std::vector<Element> Arithmetic::parts(ArrayRef<Element> values, DType from,
                                       Element (*which)(const Element &)) const {
  std::vector<Element> result;
  for (const Element &x : values)
    result.push_back(under(x.validity, which(isInteger(from) ? convert(x, from, precision) : x)));
  return result;
}

Element Arithmetic::add(const Element &x, const Element &y) const {
  return rounded(inDouble(std::plus(), x, y), 1);
}

Element Arithmetic::sub(const Element &x, const Element &y) const {
  return rounded(inDouble(std::minus(), x, y), 1);
}

Element Arithmetic::mul(const Element &x, const Element &y) const {
  return rounded(inDouble(std::multiplies(), x, y), 1);
}

Element Arithmetic::div(const Element &x, const Element &y) const {
  return rounded(inDouble(std::divides(), x, y), 3);
}

Element Arithmetic::exp(const Element &x) const {
  return rounded(inDouble([](double a, double) { return std::exp(a); }, x), functionRoundings);
}

Element Arithmetic::log(const Element &x) const {
  auto formula = [](double a, double) { return std::log(notNegative(a)); };
  return rounded(inDouble(formula, x), functionRoundings);
}

Element Arithmetic::sqrt(const Element &x) const {
  auto formula = [](double a, double) { return std::sqrt(notNegative(a)); };
  return rounded(inDouble(formula, x), functionRoundings);
}

Element Arithmetic::pow(const Element &x, double exponent) const {
  auto formula = [](double a, double b) { return std::pow(notNegative(a), b); };
  Element power = {.real = exponent, .bound = roundoff(precision) * std::abs(exponent)};
  return rounded(inDouble(formula, x, power), functionRoundings);
}

Element Arithmetic::magnitude(const Element &x, DType from) const {
  if (!isComplex(from))
    return inDouble([](double a, double) { return std::abs(a); }, parts(x, from)[0]);
  auto formula = [](double a, double b) { return std::hypot(a, b); };
  return rounded(inDouble(formula, realPart(x), imagPart(x)), 4);
}

Element Arithmetic::sum(ArrayRef<Element> terms) const {
  WeightedSum sum;
  for (const Element &term : terms)
    sum.add(1, orZero(term));
  Element result = sum.result(DType::F64, precision, /*roundings=*/1,
                              precision == DType::F32 ? blockedRoundings : INFINITY);
  // The sign of a zero is left to `finish`, since a doubt about it would spoil a later quotient.
  if (result.real == 0 && result.bound == signOfZero)
    result.bound = 0;
  return result;
}

Element Arithmetic::mean(ArrayRef<Element> terms) const {
  auto doubts =
      llvm::count_if(terms, [](const Element &x) { return x.validity == Validity::Either; });
  return div(sum(terms),
             {.real = static_cast<double>(terms.size()), .bound = static_cast<double>(doubts)});
}

Element Arithmetic::spread(ArrayRef<Element> terms) const {
  if (terms.empty())
    return {};
  Element centre = mean(terms);
  std::vector<Element> squares;
  for (const Element &term : terms) {
    Element deviation = sub(term, {.real = centre.real});
    squares.push_back(mul(deviation, deviation));
  }
  // The deviations add up to 0, so an error in the mean shows only as its square.
  Element result = sum(squares);
  result.bound += static_cast<double>(terms.size()) * centre.bound * centre.bound;
  return rounded(result, 1);
}

} // namespace weft::reference
