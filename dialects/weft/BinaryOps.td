// One record for each elementwise op of several operands.
#ifndef WEFT_BINARY_OPS_TD
#define WEFT_BINARY_OPS_TD

include "dialects/weft/Elementwise.td"

def Weft_AddOp : Weft_BinaryOp<"add", Any, "x + scaled(y, alpha)", 1, ["alpha"]> {
  let summary = "x + alpha * y";
  let description = "For bools, their `or`.";
  let neutral = "-0.0";
  let inUnion = "Keeps";
  let derivatives = ["g", "alpha ? g * *alpha : g"];
  let optionRule = "verifyAlpha";
  let optionStruct = "AddOptions";
}

def Weft_SubOp : Weft_BinaryOp<"sub", EachNumber, "x - scaled(y, alpha)", 1, ["alpha"]> {
  let summary = "x - alpha * y";
  let description = "No operand may be bool.";
  let neutral = "0.0";
  let inUnion = "Negates";
  let derivatives = ["g", "alpha ? g * -*alpha : -g"];
  let optionRule = "verifyAlpha";
  let optionStruct = "AddOptions";
  let functions = ["sub", "subtract"];
}

def Weft_MulOp : Weft_BinaryOp<"mul", Any, "x * y"> {
  let summary = "x * y";
  let description = "For bools, their `and`.";
  let neutral = "1.0";
  let inUnion = "Keeps";
  let derivatives = ["g * y", "g * x"];
  let functions = ["mul", "multiply"];
}

def Weft_DivOp : Weft_BinaryOp<"div", AnyAsFloat, "x / y", 3> {
  let summary = "x / y, never truncated";
  let description = "Complex numbers are divided by Smith's method.";
  let neutral = "1.0";
  let derivatives = ["g / y", "-g * (z / y)"];
  let optionStruct = "DivOptions";
  let functions = ["div", "divide", "true_divide:BinaryOptions"];
}

def Weft_TruncDivideOp : Weft_BinaryOp<"trunc_divide", RealNumber, "truncDivide(x, y)", 6> {
  let summary = "trunc(x / y)";
  let description = "An integer over 0 gives 0, and the most negative one over -1 gives itself.";
  let derivatives = [flat, flat];
  let functions = [];
}

def Weft_FloorDivideOp : Weft_BinaryOp<"floor_divide", RealNumber, "floorDivide(x, y)", 35> {
  let summary = "Python's `x // y`";
  let description = "Integers over 0 and -1 as for `trunc_divide`. A float over 0 gives `x / y`.";
  let derivatives = [flat, flat];
}

def Weft_FmodOp : Weft_BinaryOp<"fmod", RealNumber, "fmod(x, y)", 20> {
  let summary = "The exact remainder of `trunc_divide`, with the sign of x";
  let description = "An integer over 0 leaves 0, and a float NaN.";
  let derivatives = ["g", "-g * apply(\"trunc_divide\", {x, y})"];
}

def Weft_RemainderOp : Weft_BinaryOp<"remainder", RealNumber, "remainder(x, y)", 26> {
  let summary = "`fmod(x, y)`, plus y if it is not 0 and their signs differ";
  let derivatives = ["g", "-g * apply(\"floor_divide\", {x, y})"];
}

def Weft_PowOp : Weft_BinaryOp<"pow", Number, "pow(x, y)"> {
  let cost = "isShortPower(getY()) ? 5 : 90";
  let summary = "x^y, with the special cases of C's `pow`";
  let description = [{
    A negative power of an integer other than 1 and -1 is 0. A y of 1, 2, 3, 4, 0.5, -0.5 or -1
    takes products, a root or a quotient alone.
  }];
  let derivatives = ["powerSlope(x, y, g)", "exponentSlope(x, y, z, g)"];
}

def Weft_Atan2Op : Weft_BinaryOp<"atan2", RealAsFloat, "atan2(x, y)", 32> {
  let summary = "The angle, from -pi to pi, of a rise x over a run y";
  let derivatives = ["keptWhere(x * x + y * y != 0, g * (y / (x * x + y * y)))",
                     "keptWhere(x * x + y * y != 0, -g * (x / (x * x + y * y)))"];
  let functions = ["atan2", "arctan2"];
}

def Weft_LogaddexpOp : Weft_BinaryOp<"logaddexp", Inexact, "logAddExp(x, y)", 55> {
  let summary = "log(e^x + e^y)";
  let inUnion = "Keeps";
  let derivatives = ["g * apply(\"sigmoid\", x - y)", "g * apply(\"sigmoid\", y - x)"];
}

def Weft_Logaddexp2Op : Weft_BinaryOp<"logaddexp2", Float, "logAddExp2(x, y)", 58> {
  let summary = "log2(2^x + 2^y)";
  let inUnion = "Keeps";
  let derivatives = ["g * apply(\"sigmoid\", (x - y) * std::numbers::ln2)",
                     "g * apply(\"sigmoid\", (y - x) * std::numbers::ln2)"];
}

def Weft_NextafterOp : Weft_BinaryOp<"nextafter", FloatUnwidened, "nextAfter(x, y)", 14> {
  let summary = "The float next to x on the side of y";
  let description = "y if they compare equal.";
  let derivatives = ["keptWhere(x != y, g)", flat];
}

class Weft_ExtremumOp<string mnemonic, string which, string withNan>
    : Weft_BinaryOp<mnemonic, Real, mnemonic # "(x, y)", 3> {
  let summary = "The " # which # " of x and y";
  let description = withNan # ", and x if they compare equal.";
  let inUnion = "Keeps";
}

def Weft_MaximumOp : Weft_ExtremumOp<"maximum", "larger", "NaN if either is"> {
  let derivatives = ["shareOfExtremum(x < y, x == y, g)", "shareOfExtremum(y < x, x == y, g)"];
}
def Weft_MinimumOp : Weft_ExtremumOp<"minimum", "smaller", "NaN if either is"> {
  let derivatives = ["shareOfExtremum(y < x, x == y, g)", "shareOfExtremum(x < y, x == y, g)"];
}
def Weft_FmaxOp : Weft_ExtremumOp<"fmax", "larger", "The other if one is NaN"> {
  let derivatives = ["shareOfExtremum(~(y <= x) & (y == y), x == y, g)",
                     "shareOfExtremum((y < x) | (y != y), x == y, g)"];
}
def Weft_FminOp : Weft_ExtremumOp<"fmin", "smaller", "The other if one is NaN"> {
  let derivatives = ["shareOfExtremum(~(x <= y) & (y == y), x == y, g)",
                     "shareOfExtremum((x < y) | (y != y), x == y, g)"];
}

def Weft_ClampOp
    : Weft_ElementwiseOp<"clamp", ["x", "min", "max"], Real, "minimum(maximum(x, min), max)", 4> {
  let summary = "minimum(maximum(x, min), max)";
  let derivatives = [
    "shareOfExtremum((x < min) | (max < x), ((x == min) | (x == max)) & (min < max), g)",
    "shareOfExtremum(~((x <= min) & (min <= max) & (x < max)), x == min, g)",
    [{shareOfExtremum(~((max < min) | ((min <= max) & (max <= x) & (min < x))),
                      (x == max) & (min < max), g)}]];
  let functions = [];
}

class Weft_CompareOp<string mnemonic, string symbol, Weft_TypeRule rule = RealToBool>
    : Weft_BinaryOp<mnemonic, rule, "x " # symbol # " y"> {
  let summary = "x " # symbol # " y";
  let description = !if(!eq(mnemonic, "ne"), "True", "False") # " if either is NaN.";
}

def Weft_EqOp : Weft_CompareOp<"eq", "==", AnyToBool>;
def Weft_NeOp : Weft_CompareOp<"ne", "!=", AnyToBool> { let functions = ["ne", "not_equal"]; }
def Weft_LtOp : Weft_CompareOp<"lt", "<"> { let functions = ["lt", "less"]; }
def Weft_LeOp : Weft_CompareOp<"le", "<="> { let functions = ["le", "less_equal"]; }
def Weft_GtOp : Weft_CompareOp<"gt", ">"> { let functions = ["gt", "greater"]; }
def Weft_GeOp : Weft_CompareOp<"ge", ">="> { let functions = ["ge", "greater_equal"]; }

def Weft_BitwiseAndOp : Weft_BinaryOp<"bitwise_and", Bits, "x & y"> {
  let summary = "The bits that both have";
  let inUnion = "Keeps";
}

def Weft_BitwiseOrOp : Weft_BinaryOp<"bitwise_or", Bits, "x | y"> {
  let summary = "The bits that either has";
  let inUnion = "Keeps";
}

def Weft_BitwiseXorOp : Weft_BinaryOp<"bitwise_xor", Bits, "x ^ y"> {
  let summary = "The bits that only one has";
  let inUnion = "Keeps";
}

def Weft_BitwiseLeftShiftOp : Weft_BinaryOp<"bitwise_left_shift", Integer, "shiftLeft(x, y)", 3> {
  let summary = "x * 2^y";
  let description = "0 if y is negative, or the width or more.";
}

def Weft_BitwiseRightShiftOp
    : Weft_BinaryOp<"bitwise_right_shift", Integer, "shiftRight(x, y)", 3> {
  let summary = "floor(x / 2^y)";
  let description = "0, or -1 for a negative x, if y is negative, or the width or more.";
}

def Weft_WhereOp : Weft_ElementwiseOp<"where", ["condition", "x", "y"], AnyButCondition,
                                      "select(condition, x, y)", 1, [], /*takesMasks=*/0> {
  let maskRule = "expandWhere(*this, ops)";
  let summary = "x where the condition holds, y elsewhere";
  let description = [{
    A result is valid where the condition is, and the operand that it chooses. Every element of a
    plain operand is valid here, and the masks need not agree.

    - (C1) The condition is bool.

    ```mlir
    %z = weft.where %c, %x, %y : (tensor<8xi1>, tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
    ```
  }];
  let derivatives = ["Expr()", "under(g, condition)", "under(g, ~condition)"];
  let functions = [];
}

#endif
