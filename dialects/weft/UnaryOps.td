// One record for each elementwise op of one operand.
#ifndef WEFT_UNARY_OPS_TD
#define WEFT_UNARY_OPS_TD

include "dialects/weft/Elementwise.td"

def Weft_NegOp : Weft_UnaryOp<"neg", Number, "-x"> {
  let summary = "-x";
  let description = "The most negative integer gives itself.";
  let derivatives = ["-g"];
  let functions = ["neg", "negative"];
}

def Weft_PositiveOp : Weft_UnaryOp<"positive", Number, "x"> {
  let summary = "x";
  let derivatives = ["g"];
}

def Weft_AbsOp : Weft_UnaryOp<"abs", NumberToReal, "abs(x)"> {
  let summary = "The magnitude of x";
  let description = "The most negative integer gives itself.";
  let derivatives = ["g * conjugated(apply(\"sgn\", x))"];
  let functions = ["abs", "absolute"];
}

def Weft_SignOp : Weft_UnaryOp<"sign", Real, "sign(x)", 4> {
  let summary = "-1, 0 or 1";
  let description = "0 for NaN.";
  let derivatives = [flat];
}

def Weft_SgnOp : Weft_UnaryOp<"sgn", Any, "sign(x)", 4> {
  let summary = "`sign(x)`, or `x / abs(x)` for a complex x other than 0";
  let derivatives = ["signSlope(x, z, g)"];
}

def Weft_SignbitOp : Weft_UnaryOp<"signbit", RealToBool, "signBit(x)"> {
  let summary = "Whether x is negative or -0.0";
}

def Weft_AngleOp : Weft_UnaryOp<"angle", AnyAsFloatToReal, "angle(x)", 4> {
  let summary = "The argument of x";
  let description = "For a real x: pi if it is negative or -0.0, NaN for NaN, and otherwise 0.";
  let derivatives = ["angleSlope(x, g)"];
}

def Weft_ConjPhysicalOp : Weft_UnaryOp<"conj_physical", Any, "conjugate(x)"> {
  let summary = "The complex conjugate";
  let derivatives = ["conjugated(g)"];
}

def Weft_IsnanOp : Weft_UnaryOp<"isnan", AnyToBool, "isNan(x)"> {
  let summary = "Whether x, or a part of it, is NaN";
}

def Weft_NanToNumOp
    : Weft_UnaryOp<"nan_to_num", AnyUnwidened, "nanToNum(x, nan, posinf, neginf)", 6,
                   ["nan", "posinf", "neginf"]> {
  let summary = "x, with numbers in place of NaN and the infinities";
  let description = "By default 0, and the largest finite numbers.";
  let derivatives = ["keptWhere(apply(\"abs\", x) < INFINITY, g)"];
  let optionStruct = "NanToNumOptions";
}

def Weft_BitwiseNotOp : Weft_UnaryOp<"bitwise_not", Bits, "~x"> {
  let summary = "The bits that x does not have";
}

def Weft_FloorOp : Weft_UnaryOp<"floor", RealNumber, "floor(x)"> {
  let summary = "x rounded down";
  let derivatives = [flat];
}

def Weft_CeilOp : Weft_UnaryOp<"ceil", RealNumber, "ceil(x)"> {
  let summary = "x rounded up";
  let derivatives = [flat];
}

def Weft_TruncOp : Weft_UnaryOp<"trunc", RealNumber, "trunc(x)"> {
  let summary = "x rounded toward 0";
  let derivatives = [flat];
  let functions = ["trunc", "fix"];
}

def Weft_RoundOp
    : Weft_UnaryOp<"round", RealNumber,
                   "roundToDecimals(x, decimals.value_or(0))", 1, ["decimals"]> {
  let summary = "x rounded to nearest, ties to even";
  let description = [{
    With `decimals` it is `round(x * s) / s`, or `round(x / s) * s` below 0, where `s =
    10^abs(decimals)`.
  }];
  let derivatives = [flat];
  let optionRule = "verifyDecimals";
  let optionStruct = "RoundOptions";
}

def Weft_FracOp : Weft_UnaryOp<"frac", Float, "x - trunc(x)", 2> {
  let summary = "x - trunc(x)";
  let derivatives = ["g"];
}

def Weft_SquareOp : Weft_UnaryOp<"square", AnyAsNumber, "x * x"> {
  let summary = "x * x";
  let derivatives = ["g * (x * 2)"];
}

def Weft_ReciprocalOp : Weft_UnaryOp<"reciprocal", AnyAsFloat, "1 / x", 3> {
  let summary = "1 / x";
  let derivatives = ["-g * (z * z)"];
}

def Weft_SqrtOp : Weft_UnaryOp<"sqrt", AnyAsFloat, "sqrt(x)", 5> {
  let summary = "The square root";
  let derivatives = ["g / (z * 2)"];
}

def Weft_RsqrtOp : Weft_UnaryOp<"rsqrt", AnyAsFloat, "1 / sqrt(x)", 8> {
  let summary = "1 / sqrt(x)";
  let derivatives = ["g * -0.5 * (z * z * z)"];
}

def Weft_Deg2radOp : Weft_UnaryOp<"deg2rad", RealAsFloat, "x * (std::numbers::pi / 180)"> {
  let summary = "x * (pi / 180)";
  let derivatives = ["g * (std::numbers::pi / 180)"];
}

def Weft_Rad2degOp : Weft_UnaryOp<"rad2deg", RealAsFloat, "x * (180 / std::numbers::pi)"> {
  let summary = "x * (180 / pi)";
  let derivatives = ["g * (180 / std::numbers::pi)"];
}

def Weft_ExpOp : Weft_UnaryOp<"exp", AnyAsFloat, "exp(x)", 17> {
  let summary = "e^x";
  let derivatives = ["g * z"];
}

def Weft_Exp2Op : Weft_UnaryOp<"exp2", AnyAsFloat, "exp2(x)", 18> {
  let summary = "2^x";
  let derivatives = ["g * z * std::numbers::ln2"];
}

def Weft_Expm1Op : Weft_UnaryOp<"expm1", AnyAsFloat, "expm1(x)", 26> {
  let summary = "e^x - 1";
  let derivatives = ["g * apply(\"exp\", x)"];
}

def Weft_SigmoidOp : Weft_UnaryOp<"sigmoid", AnyAsFloat, "sigmoid(x)", 21> {
  let summary = "1 / (1 + e^-x)";
  let derivatives = ["g * (z * (1 - z))"];
}

def Weft_LogOp : Weft_UnaryOp<"log", AnyAsFloat, "log(x)", 28> {
  let summary = "The natural logarithm";
  let derivatives = ["g / x"];
}

def Weft_Log2Op : Weft_UnaryOp<"log2", AnyAsFloat, "log2(x)", 28> {
  let summary = "The logarithm to base 2";
  let derivatives = ["g / (x * std::numbers::ln2)"];
}

def Weft_Log10Op : Weft_UnaryOp<"log10", AnyAsFloat, "log10(x)", 30> {
  let summary = "The logarithm to base 10";
  let derivatives = ["g / (x * std::numbers::ln10)"];
}

def Weft_Log1pOp : Weft_UnaryOp<"log1p", AnyAsFloat, "log1p(x)", 36> {
  let summary = "log(1 + x)";
  let derivatives = ["g / (x + 1)"];
}

def Weft_LogitOp : Weft_UnaryOp<"logit", RealAsFloat, "logit(x, eps)", 45, ["eps"]> {
  let summary = "log(x / (1 - x))";
  let description = [{
    With `eps`, an x below `eps` becomes `eps`, and any other above `1 - eps` becomes that.
  }];
  let derivatives = ["logitSlope(x, eps, g)"];
  let optionStruct = "LogitOptions";
}

def Weft_SinOp : Weft_UnaryOp<"sin", AnyAsFloat, "sin(x)", 30> {
  let summary = "The sine";
  let derivatives = ["g * apply(\"cos\", x)"];
}

def Weft_CosOp : Weft_UnaryOp<"cos", AnyAsFloat, "cos(x)", 30> {
  let summary = "The cosine";
  let derivatives = ["-g * apply(\"sin\", x)"];
}

def Weft_TanOp : Weft_UnaryOp<"tan", AnyAsFloat, "tan(x)", 38> {
  let summary = "The tangent";
  let derivatives = ["g * (z * z + 1)"];
}

def Weft_SincOp : Weft_UnaryOp<"sinc", AnyAsFloat, "sinc(x)", 42> {
  let summary = "sin(pi x) / (pi x), and 1 at 0";
  let derivatives = ["g * sincSlope(x, z)"];
}

def Weft_AsinOp : Weft_UnaryOp<"asin", AnyAsFloat, "asin(x)", 24> {
  let summary = "The inverse sine";
  let derivatives = ["g * apply(\"rsqrt\", 1 - x * x)"];
  let functions = ["asin", "arcsin"];
}

def Weft_AcosOp : Weft_UnaryOp<"acos", AnyAsFloat, "acos(x)", 28> {
  let summary = "The inverse cosine";
  let derivatives = ["-g * apply(\"rsqrt\", 1 - x * x)"];
  let functions = ["acos", "arccos"];
}

def Weft_AtanOp : Weft_UnaryOp<"atan", AnyAsFloat, "atan(x)", 22> {
  let summary = "The inverse tangent";
  let derivatives = ["g / (x * x + 1)"];
  let functions = ["atan", "arctan"];
}

def Weft_SinhOp : Weft_UnaryOp<"sinh", AnyAsFloat, "sinh(x)", 32> {
  let summary = "The hyperbolic sine";
  let derivatives = ["g * apply(\"cosh\", x)"];
}

def Weft_CoshOp : Weft_UnaryOp<"cosh", AnyAsFloat, "cosh(x)", 22> {
  let summary = "The hyperbolic cosine";
  let derivatives = ["g * apply(\"sinh\", x)"];
}

def Weft_TanhOp : Weft_UnaryOp<"tanh", AnyAsFloat, "tanh(x)", 21> {
  let summary = "The hyperbolic tangent";
  let derivatives = ["g * (1 - z * z)"];
}

def Weft_AsinhOp : Weft_UnaryOp<"asinh", AnyAsFloat, "asinh(x)", 55> {
  let summary = "The inverse hyperbolic sine";
  let derivatives = ["g * apply(\"rsqrt\", x * x + 1)"];
  let functions = ["asinh", "arcsinh"];
}

def Weft_AcoshOp : Weft_UnaryOp<"acosh", AnyAsFloat, "acosh(x)", 50> {
  let summary = "The inverse hyperbolic cosine";
  // x + 1 would lose an imaginary part of -0.0, which picks the side of the branch cut.
  let derivatives = ["g * (apply(\"rsqrt\", x - 1) * apply(\"rsqrt\", x - -1))"];
  let functions = ["acosh", "arccosh"];
}

def Weft_AtanhOp : Weft_UnaryOp<"atanh", AnyAsFloat, "atanh(x)", 46> {
  let summary = "The inverse hyperbolic tangent";
  let derivatives = ["g / (1 - x * x)"];
  let functions = ["atanh", "arctanh"];
}

def Weft_ErfOp : Weft_UnaryOp<"erf", RealAsFloat, "erf(x)", 24> {
  let summary = "The error function";
  let derivatives = ["g * apply(\"exp\", -x * x) * (2 * std::numbers::inv_sqrtpi)"];
}

def Weft_ErfcOp : Weft_UnaryOp<"erfc", RealAsFloat, "erfc(x)", 50> {
  let summary = "1 - erf(x)";
  let derivatives = ["g * apply(\"exp\", -x * x) * (-2 * std::numbers::inv_sqrtpi)"];
}

def Weft_ErfinvOp : Weft_UnaryOp<"erfinv", RealAsFloat, "erfinv(x)", 42> {
  let summary = "The inverse of erf";
  let derivatives = ["g * apply(\"exp\", z * z) * (0.5 / std::numbers::inv_sqrtpi)"];
}

def Weft_LgammaOp : Weft_UnaryOp<"lgamma", RealAsFloat, "lgamma(x)", 180> {
  let summary = "log(abs(gamma(x)))";
  let derivatives = ["g * apply(\"digamma\", x)"];
}

def Weft_DigammaOp : Weft_UnaryOp<"digamma", RealAsFloat, "digamma(x)", 190> {
  let summary = "The derivative of lgamma";
  let description = "NaN at the negative integers.";
  let derivatives = ["g * polygammaOf(x, 1)"];
}

def Weft_PolygammaOp
    : Weft_UnaryOp<"polygamma", RealAsFloat, "polygamma(x, static_cast<int>(order.value_or(1)))",
                   190, ["order"]> {
  let summary = "The derivative of digamma of that `order`, by default 1";
  let description = [{
    At 0 and the negative integers it is infinity for an odd order, and -infinity for an even one.
  }];
  let derivatives = ["g * polygammaOf(x, order.value_or(1) + 1)"];
  let optionRule = "verifyOrder";
  let optionStruct = "PolygammaOptions";
}

def Weft_I0Op : Weft_UnaryOp<"i0", RealAsFloat, "i0(x)", 40> {
  let summary = "The modified Bessel function of order 0";
  let description = "NaN for an infinity.";
  let derivatives = ["g * apply(\"i1\", x)"];
}

def Weft_I1Op : Weft_UnaryOp<"i1", RealAsFloat, "i1(x)", 40> {
  let summary = "The modified Bessel function of order 1";
  let description = "NaN for an infinity.";
  let derivatives = [
    [{g * where(apply("abs", x) < 1e-4, x * x * (3.0 / 16) + 0.5, apply("i0", x) - z / x)}]];
}

#endif
