// One record for each elementwise op of several operands.
#ifndef WEFT_BINARY_OPS_TD
#define WEFT_BINARY_OPS_TD

include "dialects/weft/Elementwise.td"

def Weft_AddOp : Weft_BinaryOp<"add", "{}", "x + y"> {
  let summary = "x + y";
  let description = [{
    These rules hold for every elementwise op.

    Operands are converted to a common dtype, as `torch.result_type` gives it: a tensor of rank 0
    counts only if it is of a higher category (bool, integer, float, complex) than the others.
    Where PyTorch has no answer, `ui16`, `ui32` and `ui64` promote to the narrowest integer that
    holds both operands, and `f16` with a complex number gives `complex<f32>` or wider. Integers
    wrap around. `f16` and `bf16` are computed in `f32` and rounded after each op. Fusion changes no
    bit of a result. The sum of bools is their "or", and the product their "and".

    A plain operand takes the mask of a masked one. `masks` says how several masks combine:

    | `masks` | a result is valid |
    |---|---|
    | `same` (default) | where they are. Masks that differ once broadcast are an error when the graph runs, if a result depends on them. |
    | `intersection` | where all are. |
    | `union` | where either is. The masked side counts as the op's identity, so `sub` gives `x` or `-y`. |

    - (C1) The shapes broadcast as in NumPy. A `?` that is 1 at run time broadcasts too.
    - (C2) The op takes the common dtype, and there is one: `ui64` and a signed integer have none.
    - (C3) `masks = union` needs an op that has an identity.

    ```mlir
    %z = weft.add %x, %y : (tensor<4x1xf32>, tensor<3xi32>) -> tensor<4x3xf32>
    ```
  }];
  let neutral = "-0.0";
  let inUnion = "Keeps";
}

def Weft_SubOp : Weft_BinaryOp<"sub", "{.takesBool = false}", "x - y"> {
  let summary = "x - y";
  let description = "No operand may be bool.";
  let neutral = "0.0";
  let inUnion = "Negates";
}

def Weft_MulOp : Weft_BinaryOp<"mul", "{}", "x * y"> {
  let summary = "x * y";
  let inUnion = "Keeps";
  let neutral = "1.0";
}

def Weft_DivOp : Weft_BinaryOp<"div", "{.toFloat = true}", "x / y", 3> {
  let summary = "x / y, never truncated";
  let description = [{
    Integers and bools are divided as `f32`, so division by 0 gives an infinity or NaN and never
    traps. Complex numbers are divided by Smith's method.
  }];
  let neutral = "1.0";
}

class Weft_ExtremumOp<string mnemonic, string which>
    : Weft_BinaryOp<mnemonic, "{.takesComplex = false}", mnemonic # "(x, y)", 3> {
  let summary = "The " # which # " of x and y";
  let description = "NaN if either is, and x if they compare equal. Does not take complex numbers.";
  let inUnion = "Keeps";
}

def Weft_MaximumOp : Weft_ExtremumOp<"maximum", "larger">;
def Weft_MinimumOp : Weft_ExtremumOp<"minimum", "smaller">;

class Weft_CompareOp<string mnemonic, string symbol, string takesComplex = "false">
    : Weft_BinaryOp<mnemonic, "{.takesComplex = " # takesComplex # ", .gives = TypeRule::Bool}",
                    "x " # symbol # " y"> {
  let summary = "x " # symbol # " y, as a bool";
  let description = !if(!eq(takesComplex, "true"), "NaN equals nothing.",
                        "False if either is NaN. Does not take complex numbers.");
}

def Weft_EqOp : Weft_CompareOp<"eq", "==", "true">;
def Weft_NeOp : Weft_CompareOp<"ne", "!=", "true">;
def Weft_LtOp : Weft_CompareOp<"lt", "<">;
def Weft_LeOp : Weft_CompareOp<"le", "<=">;
def Weft_GtOp : Weft_CompareOp<"gt", ">">;
def Weft_GeOp : Weft_CompareOp<"ge", ">=">;

def Weft_ClampOp : Weft_ElementwiseOp<"clamp", ["x", "min", "max"], "{.takesComplex = false}",
                                      "minimum(maximum(x, min), max)", 4> {
  let summary = "minimum(maximum(x, min), max)";
  let description = [{
    NaN if any operand is. Does not take complex numbers. For one bound alone, use `maximum` or
    `minimum`.

    ```mlir
    %y = weft.clamp %x, %lo, %hi : (tensor<8xf32>, tensor<f32>, tensor<f32>) -> tensor<8xf32>
    ```
  }];
}

def Weft_WhereOp : Weft_ElementwiseOp<"where", ["condition", "x", "y"], "{.hasCondition = true}",
                                      "select(condition, x, y)", 1, [], /*takesMasks=*/0> {
  let maskRule = "expandWhere(*this, ops)";
  let summary = "x where the condition holds, y elsewhere";
  let description = [{
    A result is valid where the condition is, and the operand that it chooses. Every element of a
    plain operand is valid here, and the masks need not agree.

    - (C4) The condition is bool.

    ```mlir
    %z = weft.where %c, %x, %y : (tensor<8xi1>, tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
    ```
  }];
}

def Weft_PowOp : Weft_BinaryOp<"pow", "{.toFloat = true}", "pow(x, y)", 50> {
  let summary = "x to the power y";
}

def Weft_BitwiseAndOp : Weft_BinaryOp<"bitwise_and", "{}", "x & y"> {
  let summary = "The bits that both x and y have";
  let inUnion = "Keeps";
}

def Weft_BitwiseOrOp : Weft_BinaryOp<"bitwise_or", "{}", "x | y"> {
  let summary = "The bits that x or y has";
  let inUnion = "Keeps";
}

#endif
