#include "compiler/reference/Formulas.h"

#include "llvm/ADT/StringMap.h"

#include <numbers>

namespace weft::reference {

using Unsigned = __uint128_t;

/// For an op on floats alone. `formula` gets floats, or doubles for f64, so each step rounds as the
/// contract says. A unary one ignores its second operand.
template <typename OnFloats>
static Element floats(const Operands &in, OnFloats formula) {
  auto rounded = [&](auto x, auto y) {
    return in.from == DType::F64 ? double(formula(double(x), double(y)))
                                 : double(formula(float(x), float(y)));
  };
  return evaluate(rounded, in.from, in.to, in.values[0], in.values[1]);
}

template <typename OnIntegers>
static Element integers(const Operands &in, OnIntegers formula) {
  auto whole = [&](auto x, auto y) { return formula(Integer(x), Integer(y)); };
  return evaluate(whole, in.from, in.to, in.values[0], in.values[1]);
}

template <typename OnFloats, typename OnIntegers>
static Formula reals(OnFloats onFloats, OnIntegers onIntegers) {
  return [=](const Operands &in) {
    return isInteger(in.from) ? integers(in, onIntegers) : floats(in, onFloats);
  };
}

template <typename OnBoth>
static Formula reals(OnBoth formula) {
  return reals(formula, formula);
}

static bool isNan(auto x) { return std::isnan(double(x)); }
static Integer same(Integer x, Integer) { return x; }
/// The product of two u64 overflows a signed Integer.
static Integer times(Integer x, Integer y) { return Integer(Unsigned(x) * Unsigned(y)); }

/// For a formula that is monotonic only while `step` stays the same.
static Formula between(const Formula &step, const Formula &formula) {
  return [=](const Operands &in) {
    Element result = formula(in);
    if (step(in).bound > signOfZero)
      result.bound = undecided;
    return result;
  };
}

/// For an op on integers that keeps no order.
template <typename OnIntegers>
static Formula bits(OnIntegers formula) {
  return [=](const Operands &in) {
    Integer width = 8 * Integer(bytesOf(in.to));
    Element result = integers(in, [&](Integer x, Integer y) { return formula(x, y, width); });
    if (in.to != DType::Bool && in.values[0].bound + in.values[1].bound != 0)
      result.bound = undecided;
    return result;
  };
}

static Formula scaledSum(int sign) {
  return [=](const Operands &in) {
    double alpha = sign * in.option("alpha").value_or(1);
    if (!isInteger(in.from))
      return floats(in, [&](auto x, auto y) { return x + decltype(y)(alpha) * y; });
    Integer factor = in.from == DType::Bool ? alpha != 0 : Integer(alpha);
    return integers(in, [&](Integer x, Integer y) { return x + times(factor, y); });
  };
}

static Integer quotient(Integer x, Integer y) { return y == 0 ? 0 : x / y; }
static Integer rest(Integer x, Integer y) { return y == 0 ? 0 : x % y; }

template <typename T>
static bool isPastFloor(T rest, T y) {
  return rest != 0 && (rest < 0) != (y < 0);
}

template <typename T>
static T towardDivisor(T rest, T y) {
  return isPastFloor(rest, y) ? rest + y : rest;
}

template <typename T>
static T floorDivide(T x, T y) {
  T rest = std::fmod(x, y);
  T whole = (x - rest) / y - (isPastFloor(rest, y) ? 1 : 0);
  if (y == 0 || whole == 0)
    return y == 0 ? x / y : std::copysign(T(0), x / y);
  return std::floor(whole) + (whole - std::floor(whole) > 0.5 ? 1 : 0);
}

static Integer power(Integer x, Integer y, Integer width) {
  if (y < 0)
    return x == 1 || x == -1 ? power(x, -y, width) : 0;
  return y == 0 ? 1 : times(y % 2 ? x : 1, power(times(x, x), y / 2, width));
}

static Element round(const Operands &in) {
  if (isInteger(in.from))
    return in.values[0];
  double decimals = in.option("decimals").value_or(0);
  return floats(in, [&](auto x, auto) {
    auto scale = decltype(x)(std::pow(10, std::abs(decimals)));
    return decimals < 0 ? std::nearbyint(x / scale) * scale : std::nearbyint(x * scale) / scale;
  });
}

static const llvm::fltSemantics &formatOf(DType dtype) {
  using llvm::APFloat;
  if (dtype == DType::F16 || dtype == DType::BF16)
    return dtype == DType::F16 ? APFloat::IEEEhalf() : APFloat::BFloat();
  return dtype == DType::F32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

static Element nextAfter(const Operands &in) {
  return floats(in, [&](double x, double y) {
    if (x == y || std::isunordered(x, y))
      return x == y ? y : NAN;
    llvm::APFloat next(x);
    bool isInexact = false;
    next.convert(formatOf(in.to), llvm::RoundingMode::NearestTiesToEven, &isInexact);
    next.next(/*nextDown=*/y < x);
    return next.convertToDouble();
  });
}

static Element nanToNum(const Operands &in) {
  const Element &x = in.values[0];
  if (isInteger(in.from) || std::isfinite(x.real) || x.bound == undecided)
    return x;
  double most = llvm::APFloat::getLargest(formatOf(in.to)).convertToDouble();
  if (std::isnan(x.real))
    return fromNumber(in.to, in.option("nan").value_or(0));
  return fromNumber(in.to, x.real > 0 ? in.option("posinf").value_or(most)
                                      : in.option("neginf").value_or(-most));
}

static Element where(const Operands &in) {
  const auto &[condition, x, y] = in.values;
  Element taken = condition.integer ? x : y;
  const Element &other = condition.integer ? y : x;
  if (condition.bound != 0)
    taken.bound = std::max(taken.bound, distance(taken, other) + other.bound);
  return taken;
}

static llvm::StringMap<Formula> allFormulas() {
  using std::numbers::pi;
  auto onFloats = [](auto formula) { return reals(formula, same); };
  auto scaledBy = [&](double factor) {
    return onFloats([=](auto x, auto) { return x * decltype(x)(factor); });
  };
  Formula identity = [](const Operands &in) { return in.values[0]; };
  Formula maximum = reals([](auto x, auto y) { return y > x || isNan(y) ? y : x; });
  Formula minimum = reals([](auto x, auto y) { return y < x || isNan(y) ? y : x; });
  Formula sign = reals([](auto x, auto) { return (x > 0) - (x < 0); });
  Formula trunc = onFloats([](auto x, auto) { return std::trunc(x); });
  Formula truncated = reals([](auto x, auto y) { return std::trunc(x / y); }, quotient);
  Formula floored =
      reals([](auto x, auto y) { return floorDivide(x, y); },
            [](Integer x, Integer y) { return quotient(x, y) - isPastFloor(rest(x, y), y); });
  return {
      {"add", scaledSum(1)},
      {"sub", scaledSum(-1)},
      {"mul", reals(std::multiplies(), times)},
      {"div", onFloats(std::divides())},
      {"trunc_divide", truncated},
      {"floor_divide", floored},
      {"fmod", between(floored, reals([](auto x, auto y) { return std::fmod(x, y); }, rest))},
      {"remainder",
       between(floored, reals([](auto x, auto y) { return towardDivisor(std::fmod(x, y), y); },
                              [](Integer x, Integer y) { return towardDivisor(rest(x, y), y); }))},
      {"pow", bits(power)},
      {"square",
       reals([](auto x, auto) { return x * x; }, [](Integer x, Integer) { return times(x, x); })},
      {"sqrt", onFloats([](auto x, auto) { return std::sqrt(x); })},
      {"rsqrt", onFloats([](auto x, auto) { return 1 / std::sqrt(x); })},
      {"reciprocal", onFloats([](auto x, auto) { return 1 / x; })},
      {"deg2rad", scaledBy(pi / 180)},
      {"rad2deg", scaledBy(180 / pi)},
      {"neg", reals([](auto x, auto) { return -x; })},
      {"abs", reals([](auto x, auto) { return x <= 0 ? 0 - x : x; })},
      {"positive", identity},
      {"conj_physical", identity},
      {"sign", sign},
      {"sgn", sign},
      {"signbit", reals([](auto x, auto) { return std::signbit(double(x)); })},
      {"angle",
       onFloats([](auto x, auto) { return isNan(x) ? x : decltype(x)(std::signbit(x) ? pi : 0); })},
      {"isnan", reals([](auto x, auto) { return isNan(x); })},
      {"nan_to_num", nanToNum},
      {"nextafter", nextAfter},
      {"floor", onFloats([](auto x, auto) { return std::floor(x); })},
      {"ceil", onFloats([](auto x, auto) { return std::ceil(x); })},
      {"trunc", trunc},
      {"round", round},
      {"frac", between(trunc, onFloats([](auto x, auto) { return x - std::trunc(x); }))},
      {"maximum", maximum},
      {"minimum", minimum},
      {"fmax", reals([](auto x, auto y) { return y > x || isNan(x) ? y : x; })},
      {"fmin", reals([](auto x, auto y) { return y < x || isNan(x) ? y : x; })},
      {"clamp",
       [=](Operands in) {
         in.values = {maximum(in), in.values[2]};
         return minimum(in);
       }},
      {"where", where},
      {"eq", reals(std::equal_to())},
      {"ne", reals(std::not_equal_to())},
      {"lt", reals(std::less())},
      {"le", reals(std::less_equal())},
      {"gt", reals(std::greater())},
      {"ge", reals(std::greater_equal())},
      {"bitwise_not",
       [](const Operands &in) {
         return integers(in, [&](Integer x, Integer) { return in.to == DType::Bool ? !x : ~x; });
       }},
      {"bitwise_and", bits([](Integer x, Integer y, Integer) { return x & y; })},
      {"bitwise_or", bits([](Integer x, Integer y, Integer) { return x | y; })},
      {"bitwise_xor", bits([](Integer x, Integer y, Integer) { return x ^ y; })},
      {"bitwise_left_shift", bits([](Integer x, Integer y, Integer width) {
         return y < 0 || y >= width ? 0 : Integer(Unsigned(x) << y);
       })},
      {"bitwise_right_shift", bits([](Integer x, Integer y, Integer width) {
         return x >> (y < 0 || y >= width ? width : y);
       })},
  };
}

Formula exactFormula(llvm::StringRef op) {
  static const llvm::StringMap<Formula> formulas = allFormulas();
  return formulas.lookup(op);
}

} // namespace weft::reference
