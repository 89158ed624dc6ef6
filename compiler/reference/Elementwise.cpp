// The formula of each elementwise op.
#include "compiler/reference/Interpreter.h"
#include "compiler/reference/Promotion.h"

#include <complex>
#include <functional>

using namespace mlir;

namespace weft::reference {

namespace {
/// One op's operands, in the dtype `from`, which give an element of dtype `to`.
struct Operands {
  DType from, to;
  std::array<Element, 3> values;
};
} // namespace

//===----------------------------------------------------------------------===//
// Real numbers
//===----------------------------------------------------------------------===//

namespace {
// Each formula takes doubles or Integers. A unary one ignores its second operand.

struct Times {
  double operator()(double x, double y) const { return x * y; }
  /// The product of two u64 overflows a signed Integer.
  Integer operator()(Integer x, Integer y) const {
    return Integer(__uint128_t(x) * __uint128_t(y));
  }
};
struct Magnitude {
  double operator()(double x, double) const { return std::abs(x); }
  Integer operator()(Integer x, Integer) const { return x < 0 ? -x : x; }
};
using Negate = decltype([](auto x, auto) { return -x; });
using Maximum = decltype([](auto x, auto y) { return y > x || y != y ? y : x; });
using Minimum = decltype([](auto x, auto y) { return y < x || y != y ? y : x; });
} // namespace

template <typename Formula>
static Element real(const Operands &in) {
  return evaluate(Formula(), in.from, in.to, in.values[0], in.values[1]);
}

static Element clamp(const Operands &in) {
  return evaluate(Minimum(), in.to, in.to, real<Maximum>(in), in.values[2]);
}

static Element where(const Operands &in) {
  const auto &[condition, x, y] = in.values;
  Element taken = condition.integer ? x : y;
  const Element &other = condition.integer ? y : x;
  if (condition.bound != 0)
    taken.bound = std::max(taken.bound, distance(taken, other) + other.bound);
  return taken;
}

//===----------------------------------------------------------------------===//
// Complex numbers
//===----------------------------------------------------------------------===//

template <typename Formula>
static Element onPart(const Operands &in, Element (*part)(const Element &)) {
  return evaluate(Formula(), partOf(in.from), partOf(in.to), part(in.values[0]),
                  part(in.values[1]));
}

template <typename Formula>
static Element byParts(const Operands &in) {
  return joinParts(onPart<Formula>(in, realPart), onPart<Formula>(in, imagPart));
}

template <typename Compare, typename Combine>
static Element compareParts(const Operands &in) {
  return evaluate(Combine(), DType::Bool, DType::Bool, onPart<Compare>(in, realPart),
                  onPart<Compare>(in, imagPart));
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

//===----------------------------------------------------------------------===//
// The ops
//===----------------------------------------------------------------------===//

namespace {
struct Rule {
  llvm::StringLiteral name;
  Element (*real)(const Operands &);
  Element (*complex)(const Operands &) = nullptr;
  /// The dtype to which the operands are converted.
  enum { AsResult, AsOperand, AsCommon, AsResultButCondition } operands = AsResult;
};
} // namespace

static constexpr Rule rules[] = {
    {"weft.add", real<std::plus<>>, byParts<std::plus<>>},
    {"weft.sub", real<std::minus<>>, byParts<std::minus<>>},
    {"weft.mul", real<Times>, complexMul},
    {"weft.div", real<std::divides<>>, complexDiv},
    {"weft.neg", real<Negate>, byParts<Negate>},
    {"weft.abs", real<Magnitude>, complexAbs, Rule::AsOperand},
    {"weft.maximum", real<Maximum>},
    {"weft.minimum", real<Minimum>},
    {"weft.eq", real<std::equal_to<>>, compareParts<std::equal_to<>, std::logical_and<>>,
     Rule::AsCommon},
    {"weft.ne", real<std::not_equal_to<>>, compareParts<std::not_equal_to<>, std::logical_or<>>,
     Rule::AsCommon},
    {"weft.lt", real<std::less<>>, nullptr, Rule::AsCommon},
    {"weft.le", real<std::less_equal<>>, nullptr, Rule::AsCommon},
    {"weft.gt", real<std::greater<>>, nullptr, Rule::AsCommon},
    {"weft.ge", real<std::greater_equal<>>, nullptr, Rule::AsCommon},
    {"weft.clamp", clamp},
    {"weft.where", where, where, Rule::AsResultButCondition},
};

static Shape broadcast(ArrayRef<const Tensor *> tensors) {
  Shape shape;
  for (const Tensor *tensor : tensors) {
    shape.insert(shape.begin(), std::max<int64_t>(tensor->rank() - std::ssize(shape), 0), 1);
    for (auto [size, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(tensor->shape())))
      size = own == 1 ? size : own;
  }
  return shape;
}

std::optional<Tensor> runElementwise(Operation *op, const Frame &frame) {
  const Rule *rule = llvm::find_if(
      rules, [&](const Rule &rule) { return rule.name == op->getName().getStringRef(); });
  if (rule == std::end(rules))
    return std::nullopt;
  SmallVector<const Tensor *> tensors;
  for (Value operand : op->getOperands())
    tensors.push_back(&frame[operand]);

  Operands in{.from = resultDType(op), .to = resultDType(op)};
  if (rule->operands == Rule::AsOperand)
    in.from = tensors[0]->dtype();
  else if (rule->operands == Rule::AsCommon)
    in.from = commonDType(*tensors[0], *tensors[1]);
  return Tensor::generate(in.to, broadcast(tensors), [&](const Index &index) {
    for (auto [i, tensor] : llvm::enumerate(tensors)) {
      bool isCondition = i == 0 && rule->operands == Rule::AsResultButCondition;
      in.values[i] =
          convert(tensor->at(index), tensor->dtype(), isCondition ? DType::Bool : in.from);
    }
    return isComplex(in.from) ? rule->complex(in) : rule->real(in);
  });
}

} // namespace weft::reference
