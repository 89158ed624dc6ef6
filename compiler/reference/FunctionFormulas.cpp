// The elementary and special functions, in long double.
#include "compiler/reference/Formulas.h"

#include "llvm/ADT/StringMap.h"

#include <algorithm>
#include <numbers>

namespace weft::reference {

using Long = long double;
static constexpr Long pi = std::numbers::pi_v<Long>;

/// sin(pi x), which the rounding of pi x would spoil.
static Long sinPi(Long x) {
  Long nearest = std::nearbyint(x);
  return std::sin(pi * (x - nearest)) * (std::fmod(nearest, 2) == 0 ? 1 : -1);
}

static Long digamma(Long x) {
  if (x < 0)
    return sinPi(x) == 0 ? NAN : digamma(1 - x) - pi / std::tan(pi * (x - std::nearbyint(x)));
  if (x < 200)
    return digamma(x + 1) - 1 / x;
  Long z = 1 / (x * x);
  return std::log(x) - 1 / (2 * x) - z * (1.0L / 12 - z * (1.0L / 120 - z / 252));
}

static Long polygamma(int n, Long x) {
  Long sign = n % 2 == 1 ? 1 : -1, factorial = std::tgamma(Long(n + 1)), turn = x - std::floor(x);
  if (x <= 0 && turn == 0)
    return sign * INFINITY;
  // polygamma(x) + sign * polygamma(1 - x) has the period 1.
  if (x < -1)
    return polygamma(n, turn) + sign * polygamma(n, 1 - turn) - sign * polygamma(n, 1 - x);
  if (x < 400)
    return polygamma(n, x + 1) + sign * factorial / std::pow(x, n + 1);
  Long z = 1 / (x * x);
  Long series = 1.0L / 12 - z * (n + 2) * (n + 3) * (1.0L / 720 - z * (n + 4) * (n + 5) / 30240);
  return sign * factorial * (1.0L / n + 1 / (2 * x) + z * (n + 1) * series) / std::pow(x, n);
}

/// By Newton's method, from a start that is close at both ends.
static Long erfinv(Long y) {
  Long size = std::abs(y), x = std::sqrt(-std::log1p(-size) - std::log1p(size));
  x = size < 0.5 ? size : x;
  for (int step = 0; step < 20 && size < 1; ++step) {
    Long excess =
        size < 0.5 ? std::erf(x) - size : std::erfc(x) * std::log((1 - size) / std::erfc(x));
    x -= excess * std::exp(x * x) * std::sqrt(pi) / 2;
  }
  return std::copysign(x, y);
}

/// The modified Bessel function of order 0 or 1.
static Long bessel(int order, Long x) {
  Long first = order == 0 ? 1 : x / 2;
  if (!(std::abs(x) < 800))
    return std::isfinite(x) ? first * INFINITY : NAN;
  Long sum = 1, term = 1;
  for (int k = 1; term > sum * LDBL_EPSILON; ++k) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return first * sum;
}

static Long logOfSum(Long x, Long y, Long logOfBase) {
  if (std::isunordered(x, y))
    return NAN;
  Long gap = x == y ? 0 : std::abs(x - y);
  return std::max(x, y) + std::log1p(std::exp(-gap * logOfBase)) / logOfBase;
}

namespace {
struct Function {
  Element operator()(const Operands &in) const;

  std::function<Long(Long x, Long y)> value;
  /// Whether x's range, from `low` to `high`, may hold an extreme that its ends do not show.
  bool (*hidesExtreme)(double low, double high) = nullptr;
  /// The error is counted in the last place of this, if the result is smaller.
  std::function<double(DType dtype, double x)> leastUnit = nullptr;
  /// 4 ulp in f32 and 8 in f64, whose roundoff counts twice.
  double roundoffs = 8;
};
} // namespace

Element Function::operator()(const Operands &in) const {
  const Element &x = in.values[0], &y = in.values[1];
  auto at = [&](const Element &a, const Element &b) {
    Long exact = value(a.real, b.real);
    double size = std::max<double>(std::abs(exact), leastUnit ? leastUnit(in.to, a.real) : 0);
    if (!std::isfinite(size) || (exact == 0 && !leastUnit))
      return fromNumber(in.to, double(exact));
    return approximate(in.to, double(exact),
                       roundoffs * roundoff(in.to) * size + 4 * underflow(in.to));
  };
  Element result = at(x, y);
  if (x.bound == undecided || y.bound == undecided ||
      (x.bound != 0 && hidesExtreme && hidesExtreme(x.real - x.bound, x.real + x.bound))) {
    result.bound = undecided;
    return result;
  }
  if (x.bound != 0 || y.bound != 0)
    for (const Element &a : criticalPoints(in.from, x, y))
      for (const Element &b : criticalPoints(in.from, y, x)) {
        Element other = at(a, b);
        result.bound = std::max(result.bound, distance(result, other) + other.bound);
      }
  return result;
}

static bool isWide(double low, double high) { return high - low > 0.25; }

static bool holdsPoleOfTan(double low, double high) {
  return isWide(low, high) || (std::cos(low) < 0) != (std::cos(high) < 0);
}

static bool holdsPoleOfGamma(double low, double high) {
  return std::ceil(low) <= std::min(high, 0.0);
}

static double one(DType, double) { return 1; }

/// Only f64 has no wider type in which to find the zeros.
static double nearZerosOfGamma(DType dtype, double x) {
  return dtype != DType::F64 ? 0 : x < 0 ? 16 : 1;
}

static Element polygammaOfOrder(const Operands &in) {
  int n = static_cast<int>(in.option("order").value_or(1));
  auto nearZeros = [=](DType dtype, double x) {
    return dtype == DType::F64 && x < 0 && n % 2 == 0 ? std::tgamma(n + 1) : 0;
  };
  return Function{[=](Long x, Long) { return polygamma(n, x); }, holdsPoleOfGamma, nearZeros,
                  in.to == DType::F64 ? 4.0 * (n + 1) : 8}(in);
}

static Element power(const Operands &in) {
  Element result = Function{[](Long x, Long y) { return std::pow(x, y); }}(in);
  const Element &x = in.values[0], &y = in.values[1];
  // Only a whole power of a negative number is a number.
  if (y.bound > signOfZero && x.real - x.bound < 0)
    result.bound = undecided;
  return result;
}

static Element logit(Operands in) {
  if (std::optional<double> eps = in.option("eps")) {
    // The bounds are f32 for f16 and bf16 too.
    in.from = in.from == DType::F64 ? in.from : DType::F32;
    double low = fromNumber(in.from, *eps).real, high = fromNumber(in.from, 1 - low).real;
    auto clamp = [&](auto x, auto) { return x < low ? low : x > high ? high : double(x); };
    in.values[0] = evaluate(clamp, in.from, in.from, in.values[0]);
  }
  return Function{[](Long x, Long) {
    return x < 0.25 ? std::log(x / (1 - x)) : 2 * std::atanh(2 * x - 1);
  }}(in);
}

static llvm::StringMap<Formula> allFormulas() {
  auto unary = [](Long (*value)(Long), auto... traits) {
    return Function{[=](Long x, Long) { return value(x); }, traits...};
  };
  return {
      {"exp", unary(expl)},
      {"exp2", unary(exp2l)},
      {"expm1", unary(expm1l)},
      {"sigmoid", unary([](Long x) { return 1 / (1 + std::exp(-x)); })},
      {"log", unary(logl)},
      {"log2", unary(log2l)},
      {"log10", unary(log10l)},
      {"log1p", unary(log1pl)},
      {"logit", logit},
      {"logaddexp", Function{[](Long x, Long y) { return logOfSum(x, y, 1); }, nullptr, one}},
      {"logaddexp2",
       Function{[](Long x, Long y) { return logOfSum(x, y, std::log(2.0L)); }, nullptr, one}},
      {"pow", power},
      {"sin", unary(sinl, isWide)},
      {"cos", unary(cosl, isWide)},
      {"tan", unary(tanl, holdsPoleOfTan)},
      {"sinc", unary([](Long x) { return x == 0 ? 1 : sinPi(x) / (pi * x); }, isWide,
                     [](DType, double) { return 0.0; })},
      {"asin", unary(asinl)},
      {"acos", unary(acosl)},
      {"atan", unary(atanl)},
      {"atan2", Function{atan2l}},
      {"sinh", unary(sinhl)},
      {"cosh", unary(coshl)},
      {"tanh", unary(tanhl)},
      {"asinh", unary(asinhl)},
      {"acosh", unary(acoshl)},
      {"atanh", unary(atanhl)},
      {"erf", unary(erfl)},
      {"erfc", unary(erfcl)},
      {"erfinv", unary(erfinv)},
      {"lgamma", unary(
                     [](Long x) {
                       int sign = 0;
                       return lgammal_r(x, &sign);
                     },
                     holdsPoleOfGamma, nearZerosOfGamma)},
      {"digamma", unary(digamma, holdsPoleOfGamma, nearZerosOfGamma)},
      {"polygamma", polygammaOfOrder},
      {"i0", unary([](Long x) { return bessel(0, x); })},
      {"i1", unary([](Long x) { return bessel(1, x); })},
  };
}

Formula functionFormula(llvm::StringRef op) {
  static const llvm::StringMap<Formula> formulas = allFormulas();
  return formulas.lookup(op);
}

} // namespace weft::reference
