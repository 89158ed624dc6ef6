// Ops that compute each element by itself. ONNX promotes no dtype, so neither may the builder.
#include "compiler/onnx/Symbols.h"
#include "dialects/weft/Ops.h"

#include <cfloat>
#include <cmath>

using llvm::Twine;

namespace weft::onnx {

namespace {
enum Takes { Bools = 1, Integers = 2, Reals = 4, Numbers = Integers | Reals, Any = 15 };
} // namespace

/// The one dtype of the inputs, which must be of a kind that the op takes.
static DType checkedDType(Node &node, Takes takes) {
  DType dtype = node.commonDType();
  int kind = dtype == DType::Bool ? Bools
             : isInteger(dtype)   ? Integers
             : isFloat(dtype)     ? Reals
                                  : 8;
  node.require((takes & kind) != 0, "the op does not take the dtype " + Twine(nameOf(dtype)));
  return dtype;
}

template <Takes takes, Tensor (*function)(const Operand &)>
static void unary(Node &node) {
  checkedDType(node, takes);
  node.output(function(node.input(0)));
}

template <Takes takes, auto function>
static void binary(Node &node) {
  checkedDType(node, takes);
  node.output(function(node.input(0), node.input(1), {}));
}

using Binary = Tensor (*)(const Operand &, const Operand &, const BinaryOptions &);

template <auto function>
static Tensor foldInputs(Node &node, Takes takes) {
  checkedDType(node, takes);
  Tensor total = node.input(0);
  for (size_t i = 1; i < node.inputCount(); ++i)
    total = function(total, node.input(i), {});
  return total;
}

template <auto function>
static void variadic(Node &node) {
  node.output(foldInputs<function>(node, Numbers));
}

static void average(Node &node) { node.output(foldInputs<add>(node, Reals) / node.inputCount()); }

/// `x - log(sum(exp(x)))` is a log-softmax, which keeps the digits that a sum near 1 loses.
static void subtractOrNormalize(Node &node) {
  checkedDType(node, Numbers);
  Tensor x = node.input(0), y = node.input(1);
  auto operandOf = [](mlir::Value value, llvm::StringRef name) {
    mlir::Operation *op = value.getDefiningOp();
    return op && op->getName().stripDialect() == name ? op->getOperand(0) : nullptr;
  };
  mlir::Value sums = operandOf(valueOf(y), "log");
  auto total = sums ? sums.getDefiningOp<ir::SumOp>() : nullptr;
  bool matches = total && operandOf(total.getInput(), "exp") == valueOf(x) && total.getKeepdim() &&
                 total.getAxes() && total.getAxes()->size() == 1;
  node.output(matches ? logSoftmax(x, total.getAxes()->front()) : x - y);
}

static void divide(Node &node) {
  bool truncates = isInteger(checkedDType(node, Numbers));
  node.output(div(node.input(0), node.input(1),
                  {.roundingMode = truncates ? RoundingMode::Trunc : RoundingMode::None}));
}

static void modulo(Node &node) {
  DType dtype = checkedDType(node, Numbers);
  Tensor x = node.input(0), y = node.input(1);
  if (node.flagAttr("fmod"))
    return node.output(fmod(x, y));
  Tensor rest = remainder(x, y);
  // A zero takes the divisor's sign too.
  node.output(isFloat(dtype) ? where(rest == 0, where(y < 0, -abs(rest), abs(rest)), rest) : rest);
}

static void power(Node &node) {
  Tensor x = node.input(0), y = node.input(1);
  for (DType dtype : {x.dtype(), y.dtype()})
    node.require(isFloat(dtype) || isInteger(dtype),
                 "the op does not take the dtype " + Twine(nameOf(dtype)));
  if (rankOf(y) == 0 && node.isConstant(1) && node.number(1) == 2)
    return node.output(x * x);
  auto fitsF32 = [](DType dtype) { return isFloat(dtype) && dtype != DType::F64; };
  DType common = x.dtype() == y.dtype()                         ? x.dtype()
                 : isInteger(x.dtype()) && isInteger(y.dtype()) ? DType::I64
                 : fitsF32(x.dtype()) && fitsF32(y.dtype())     ? DType::F32
                                                                : DType::F64;
  node.output(to(pow(to(x, common), to(y, common)), x.dtype()));
}

static void signOf(Node &node) {
  Tensor x = node.input(0);
  node.output(isFloat(checkedDType(node, Numbers)) ? where(isnan(x), x, sign(x)) : sign(x));
}

static void roundToEven(Node &node) {
  checkedDType(node, Reals);
  node.output(round(node.input(0)));
}

static void isInfinite(Node &node) {
  checkedDType(node, Reals);
  Tensor x = node.input(0), found = node.full(node.shape(0), false, DType::Bool);
  if (node.flagAttr("detect_positive", true))
    found = found | (x == INFINITY);
  if (node.flagAttr("detect_negative", true))
    found = found | (x == -INFINITY);
  node.output(found);
}

static void shift(Node &node) {
  checkedDType(node, Integers);
  node.stringAttr("direction");
  Tensor x = node.input(0), y = node.input(1);
  node.output(node.choiceAttr("direction", {"LEFT", "RIGHT"}) == 0 ? x << y : x >> y);
}

static void clipTo(Node &node) {
  checkedDType(node, Numbers);
  Tensor x = node.input(0);
  if (node.opset() < 11)
    return node.output(
        to(clamp(x, node.floatAttr("min", -FLT_MAX), node.floatAttr("max", FLT_MAX)), x.dtype()));
  auto bound = [&](size_t i) {
    return node.has(i) ? std::optional<Operand>(node.scalarInput(i)) : std::nullopt;
  };
  node.output(node.has(1) || node.has(2) ? clamp(x, bound(1), bound(2)) : x);
}

static void choose(Node &node) {
  node.require(node.dtype(0) == DType::Bool,
               "the condition must be bool, got " + Twine(nameOf(node.dtype(0))));
  node.commonDType(1);
  node.output(where(node.input(0), node.input(1), node.input(2)));
}

static void convert(Node &node, DType dtype) {
  // These are for the dtypes of 8 bits and fewer.
  node.ignoreAttr("saturate");
  node.ignoreAttr("round_mode");
  node.output(to(node.input(0), dtype));
}

static void bitCast(Node &node) {
  DType from = node.dtype(0), dtype = node.dtypeAttr("to");
  std::string both = std::string(nameOf(from)) + " and " + std::string(nameOf(dtype));
  node.require(bytesOf(from) == bytesOf(dtype), "the dtypes must have one width, got " + both);
  node.require(from == dtype || (from <= DType::U64 && dtype <= DType::U64),
               "only integers can be reinterpreted, got " + both);
  node.output(to(node.input(0), dtype));
}

Translations elementwiseTranslations() {
  return {
      {"Abs", 6, unary<Numbers, abs>},
      {"Acos", 7, unary<Reals, acos>},
      {"Acosh", 9, unary<Reals, acosh>},
      {"Add", 7, binary<Numbers, add>},
      {"And", 7, binary<Bools, bitwiseAnd>},
      {"Asin", 7, unary<Reals, asin>},
      {"Asinh", 9, unary<Reals, asinh>},
      {"Atan", 7, unary<Reals, atan>},
      {"Atanh", 9, unary<Reals, atanh>},
      {"BitCast", 26, bitCast},
      {"BitShift", 11, shift},
      {"BitwiseAnd", 18, binary<Integers, bitwiseAnd>},
      {"BitwiseNot", 18, unary<Integers, bitwiseNot>},
      {"BitwiseOr", 18, binary<Integers, bitwiseOr>},
      {"BitwiseXor", 18, binary<Integers, bitwiseXor>},
      {"Cast", 6, [](Node &node) { convert(node, node.dtypeAttr("to")); }},
      {"CastLike", 15, [](Node &node) { convert(node, node.dtype(1)); }},
      {"Ceil", 6, unary<Reals, ceil>},
      {"Clip", 6, clipTo},
      {"Cos", 7, unary<Reals, cos>},
      {"Cosh", 9, unary<Reals, cosh>},
      {"Div", 7, divide},
      {"Equal", 7, binary<Any, eq>},
      {"Erf", 9, unary<Reals, erf>},
      {"Exp", 6, unary<Reals, exp>},
      {"Expm1", 29, unary<Reals, expm1>},
      {"Floor", 6, unary<Reals, floor>},
      {"Greater", 7, binary<Numbers, gt>},
      {"GreaterOrEqual", 12, binary<Numbers, ge>},
      {"IsInf", 10, isInfinite},
      {"IsNaN", 9, unary<Reals, isnan>},
      {"Less", 7, binary<Numbers, lt>},
      {"LessOrEqual", 12, binary<Numbers, le>},
      {"Log", 6, unary<Reals, log>},
      {"Log1p", 29, unary<Reals, log1p>},
      {"Max", 6, variadic<Binary(maximum)>},
      {"Mean", 6, average},
      {"Min", 6, variadic<Binary(minimum)>},
      {"Mod", 10, modulo},
      {"Mul", 7, binary<Numbers, mul>},
      {"Neg", 6, unary<Numbers, neg>},
      {"Not", 1, unary<Bools, bitwiseNot>},
      {"Or", 7, binary<Bools, bitwiseOr>},
      {"Pow", 7, power},
      {"Reciprocal", 6, unary<Reals, reciprocal>},
      {"Round", 11, roundToEven},
      {"Sigmoid", 6, unary<Reals, sigmoid>},
      {"Sign", 9, signOf},
      {"Sin", 7, unary<Reals, sin>},
      {"Sinh", 9, unary<Reals, sinh>},
      {"Sqrt", 6, unary<Reals, sqrt>},
      {"Sub", 7, subtractOrNormalize},
      {"Sum", 6, variadic<add>},
      {"Tan", 7, unary<Reals, tan>},
      {"Tanh", 6, unary<Reals, tanh>},
      {"Where", 9, choose},
      {"Xor", 7, binary<Bools, bitwiseXor>},
  };
}

} // namespace weft::onnx
