#include "compiler/reference/Formulas.h"

#include "llvm/ADT/StringMap.h"

#include <complex>
#include <numbers>

namespace weft::reference {

static Element onPart(const Formula &formula, Operands in, Element (*part)(const Element &)) {
  in.from = partOf(in.from);
  in.to = partOf(in.to);
  in.values = {part(in.values[0]), part(in.values[1])};
  return formula(in);
}

static Formula byParts(llvm::StringRef realOp, llvm::StringRef imagOp) {
  return [real = exactFormula(realOp), imag = exactFormula(imagOp)](const Operands &in) {
    return joinParts(onPart(real, in, realPart), onPart(imag, in, imagPart));
  };
}

static Formula testParts(llvm::StringRef testOp, llvm::StringRef combineOp) {
  return [test = exactFormula(testOp), combine = exactFormula(combineOp)](Operands in) {
    in.values = {onPart(test, in, realPart), onPart(test, in, imagPart)};
    in.from = DType::Bool;
    return combine(in);
  };
}

static double modulus(const Element &x) { return std::hypot(x.real, x.imag); }
/// How far in the plane a number can move when each part keeps to the bound.
static double radius(const Element &x) { return std::sqrt(2.0) * x.bound; }

/// A product or quotient. `largestStep` is the most that any step on the way to it can reach:
/// where that is not finite, the contract does not say which parts become infinite and which NaN.
static Element complexResult(DType dtype, std::complex<double> z, double inherited,
                             double largestStep) {
  DType part = partOf(dtype);
  double size = std::abs(z) + inherited;
  double error = size < largest(part) / 2 && largestStep < largest(part) / 2
                     ? inherited + 8 * roundoff(part) * size + 4 * underflow(part)
                     : undecided;
  return joinParts(approximate(part, z.real(), error), approximate(part, z.imag(), error));
}

static Element complexMul(const Operands &in) {
  const Element &x = in.values[0], &y = in.values[1];
  return complexResult(in.to, std::complex(x.real, x.imag) * std::complex(y.real, y.imag),
                       radius(x) * modulus(y) + radius(y) * (modulus(x) + radius(x)),
                       modulus(x) * modulus(y));
}

static Element complexDiv(const Operands &in) {
  const Element &x = in.values[0], &y = in.values[1];
  std::complex<double> z = std::complex(x.real, x.imag) / std::complex(y.real, y.imag);
  // Smith's method forms a numerator and a divisor that can each underflow.
  double lost = 2 * underflow(partOf(in.to));
  double leastDivisor = std::max(modulus(y) - radius(y) - lost, 0.0);
  return complexResult(in.to, z,
                       (radius(x) + lost + std::abs(z) * (radius(y) + lost)) / leastDivisor,
                       modulus(x) + modulus(y));
}

static Element complexAbs(const Operands &in) {
  const Element &x = in.values[0];
  double size = modulus(x);
  bool isExact = size == 0 || !std::isfinite(size);
  if (isExact && x.bound == 0)
    return {.real = size};
  double rounding = isExact ? 0 : 4 * roundoff(in.to) * size + underflow(in.to);
  return approximate(in.to, size, radius(x) + rounding);
}

static Element complexAngle(Operands in) {
  in.from = in.to;
  in.values = {imagPart(in.values[0]), realPart(in.values[0])};
  return functionFormula("atan2")(in);
}

using Long = long double;
using Complex = std::complex<Long>;

namespace {
/// A function whose error is small beside the modulus of its result.
struct Function {
  Element operator()(const Operands &in) const;

  std::function<Complex(Complex z, Complex w)> value;
  /// It is that close to the value at operands that are a few f64 roundings larger or smaller.
  bool movesOperands = false;
  double leastModulus = 0;
};
} // namespace

Element Function::operator()(const Operands &in) const {
  const Element &x = in.values[0], &y = in.values[1];
  Complex z(x.real, x.imag), w(y.real, y.imag), result = value(z, w);
  auto change = [&](Complex a, Complex b) {
    Long size = std::abs(value(a, b) - result);
    return std::isnan(size) ? undecided : double(size);
  };
  // A function changes most on the rim of a disc, unless a pole is inside.
  double inherited = 0;
  for (int eighth = 0; eighth < 8 && x.bound + y.bound != 0; ++eighth) {
    Complex step = std::polar<Long>(1, eighth * std::numbers::pi / 4);
    inherited = std::max(inherited, 2 * (change(z + step * Long(radius(x)), w) +
                                         change(z, w + step * Long(radius(y)))));
  }
  // A step that long can go round a pole, or through a whole period.
  if (std::max(x.bound, y.bound) > 0.125 || (movesOperands && modulus(x) + modulus(y) > 0x1p40))
    inherited = undecided;
  if (constexpr Long larger = 1 + 0x1p-49L; movesOperands)
    inherited += change(z * larger, w) + change(z, w * larger);
  inherited += 8 * roundoff(partOf(in.to)) * std::max<double>(std::abs(result), leastModulus);
  return complexResult(in.to, std::complex<double>(result), inherited, modulus(x) + modulus(y));
}

/// The sums keep the sign of a zero, and their rounding is made up for near 0.
static Complex log1p(Complex z) {
  Long x = z.real(), y = z.imag();
  if (std::abs(z) > 0.5)
    return std::log(Complex(1 + x, y));
  return {std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x)};
}

static Complex expm1(Complex z) {
  return z.real() < -1 ? std::exp(z) - 1.0L : 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L);
}

static Complex logAddExp(Complex z, Complex w) {
  return z.real() > w.real() ? z + log1p(std::exp(w - z)) : w + log1p(std::exp(z - w));
}

static llvm::StringMap<Formula> allFormulas() {
  using std::numbers::pi_v, std::numbers::ln2_v;
  auto unary = [](Complex (*value)(Complex), bool movesOperands = false) {
    return Function{[=](Complex z, Complex) { return value(z); }, movesOperands};
  };
  auto standard = [](Complex (*value)(const Complex &)) {
    return Function{[=](Complex z, Complex) { return value(z); }};
  };
  return {
      {"add", byParts("add", "add")},
      {"sub", byParts("sub", "sub")},
      {"neg", byParts("neg", "neg")},
      {"positive", exactFormula("positive")},
      {"conj_physical", byParts("positive", "neg")},
      {"nan_to_num", byParts("nan_to_num", "nan_to_num")},
      {"where", exactFormula("where")},
      {"eq", testParts("eq", "bitwise_and")},
      {"ne", testParts("ne", "bitwise_or")},
      {"isnan", testParts("isnan", "bitwise_or")},
      {"mul", complexMul},
      {"div", complexDiv},
      {"square",
       [](Operands in) {
         in.values[1] = in.values[0];
         return complexMul(in);
       }},
      {"reciprocal",
       [](Operands in) {
         in.values = {Element{.real = 1}, in.values[0]};
         return complexDiv(in);
       }},
      {"abs", complexAbs},
      {"angle", complexAngle},
      {"sgn", unary([](Complex z) { return z == 0.0L ? z : z / std::abs(z); })},
      {"exp", standard(std::exp)},
      {"exp2", unary([](Complex z) { return std::exp(z * ln2_v<Long>); }, true)},
      {"expm1", unary(expm1)},
      {"sigmoid", unary([](Complex z) { return 1.0L / (1.0L + std::exp(-z)); }, true)},
      {"log", standard(std::log)},
      {"log2", unary([](Complex z) { return std::log(z) / ln2_v<Long>; })},
      {"log10", standard(std::log10)},
      {"log1p", unary(log1p)},
      {"logaddexp", Function{logAddExp, true, 1}},
      {"sqrt", standard(std::sqrt)},
      {"rsqrt", unary([](Complex z) { return 1.0L / std::sqrt(z); })},
      {"pow",
       Function{[](Complex z, Complex w) { return w == 0.0L ? 1 : std::exp(w * std::log(z)); },
                true}},
      {"sin", standard(std::sin)},
      {"cos", standard(std::cos)},
      {"tan", standard(std::tan)},
      {"sinc",
       unary([](Complex z) { return z == 0.0L ? 1 : std::sin(pi_v<Long> * z) / (pi_v<Long> * z); },
             true)},
      {"asin", standard(std::asin)},
      {"acos", standard(std::acos)},
      {"atan", standard(std::atan)},
      {"sinh", standard(std::sinh)},
      {"cosh", standard(std::cosh)},
      {"tanh", standard(std::tanh)},
      {"asinh", standard(std::asinh)},
      {"acosh", standard(std::acosh)},
      {"atanh", standard(std::atanh)},
  };
}

Formula complexFormula(llvm::StringRef op) {
  static const llvm::StringMap<Formula> formulas = allFormulas();
  return formulas.lookup(op);
}

} // namespace weft::reference
