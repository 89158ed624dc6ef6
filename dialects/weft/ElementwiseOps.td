// One record for each elementwise op: its type rule, its cost and its arithmetic.
#ifndef WEFT_ELEMENTWISE_OPS_TD
#define WEFT_ELEMENTWISE_OPS_TD

include "dialects/weft/Base.td"

def Weft_Elementwise : NativeOpTrait<"Elementwise"> { let cppNamespace = "::weft::ir"; }

// `rule` is a weft::ir::TypeRule. `body` is a C++ expression over the operands, which are Scalars
// of the promoted dtype, or of f32 where that is f16 or bf16.
class Weft_ElementwiseOp<string mnemonic, list<string> names, string rule, string body,
                         int instructions = 1>
    : Weft_MapOp<mnemonic, [Weft_Elementwise], ["cost"]> {
  let arguments = !dag(ins, !listsplat(Weft_Tensor, !size(names)), names);
  let assemblyFormat = "operands" # types;
  let hasFolder = 1;
  // The value of the second operand that leaves every first operand as it is, if there is one.
  string neutral = "std::nullopt";
  string typeRule = "TypeRule" # rule;
  let definitions = [{
    ::mlir::FailureOr<Inferred> $cppClass::infer(ShapeRule &rule) {
      return inferElementwise(*this, }] # typeRule # [{, rule);
    }
    Scalar $cppClass::element(ElementSource &source, ::llvm::ArrayRef<Index> at) {
      auto values = promotedOperands(*this, }] # typeRule # [{, source, at);
  }] # !interleave(!foreach(i, !range(names), "Scalar " # names[i] # " = values[" # i # "];"), "\n")
     # "return (" # body # [{).to(getType().getElementType());
    }
    Footprint $cppClass::footprint(::mlir::OpOperand &operand, Shapes &shapes) {
      return broadcastFootprint(operand, shapes);
    }
    int $cppClass::cost() { return }] # instructions # [{; }
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return foldNeutral(*this, adaptor.getOperands(), }] # neutral # [{);
    }
  }];
}

class Weft_UnaryOp<string mnemonic, string rule, string body, int instructions = 1>
    : Weft_ElementwiseOp<mnemonic, ["x"], rule, body, instructions>;

class Weft_BinaryOp<string mnemonic, string rule, string body, int instructions = 1>
    : Weft_ElementwiseOp<mnemonic, ["x", "y"], rule, body, instructions>;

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

    - (C1) The shapes broadcast as in NumPy. A `?` that is 1 at run time broadcasts too.
    - (C2) The op takes the common dtype, and there is one: `ui64` and a signed integer have none.

    ```mlir
    %z = weft.add %x, %y : (tensor<4x1xf32>, tensor<3xi32>) -> tensor<4x3xf32>
    ```
  }];
  let neutral = "-0.0";
}

def Weft_SubOp : Weft_BinaryOp<"sub", "{.takesBool = false}", "x - y"> {
  let summary = "x - y";
  let description = "No operand may be bool.";
  let neutral = "0.0";
}

def Weft_MulOp : Weft_BinaryOp<"mul", "{}", "x * y"> {
  let summary = "x * y";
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

def Weft_NegOp : Weft_UnaryOp<"neg", "{.takesBool = false}", "-x"> {
  let summary = "-x";
  let description = "Does not take bool. The most negative integer gives itself.";
}

def Weft_AbsOp : Weft_UnaryOp<"abs", "{.takesBool = false, .gives = TypeRule::Real}", "abs(x)"> {
  let summary = "The magnitude of x";
  let description = [{
    Does not take bool. A complex number gives a real one. The most negative integer gives itself.
  }];
}

class Weft_ExtremumOp<string mnemonic, string which>
    : Weft_BinaryOp<mnemonic, "{.takesComplex = false}", mnemonic # "(x, y)", 3> {
  let summary = "The " # which # " of x and y";
  let description = "NaN if either is, and x if they compare equal. Does not take complex numbers.";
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
                                      "select(condition, x, y)"> {
  let summary = "x where the condition holds, y elsewhere";
  let description = [{
    - (C3) The condition is bool.

    ```mlir
    %z = weft.where %c, %x, %y : (tensor<8xi1>, tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
    ```
  }];
}

#endif
