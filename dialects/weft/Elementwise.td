// What follows from an elementwise op's record: its type rule, mask rule, cost and arithmetic.
#ifndef WEFT_ELEMENTWISE_TD
#define WEFT_ELEMENTWISE_TD

include "dialects/weft/Base.td"

def Weft_Elementwise : NativeOpTrait<"Elementwise"> { let cppNamespace = "::weft::ir"; }

// A weft::ir::TypeRule. `kinds` are those that the common dtype may be of.
class Weft_TypeRule<list<string> kinds, string computesAs = "Same", string givesAs = "Common",
                    string flag = ""> {
  list<string> takes = kinds;
  string computes = computesAs;
  string gives = givesAs;
  string cpp = "TypeRule{.takes = " # !interleave(!foreach(kind, kinds, "TypeRule::" # kind), " | ")
      # ", .computes = TypeRule::" # computes # ", .gives = TypeRule::" # gives
      # !if(!empty(flag), "", ", ." # flag # " = true") # "}";
}

defvar numberKinds = ["Integers", "Floats", "Complexes"];
defvar realKinds = ["Bools", "Integers", "Floats"];
defvar allKinds = ["Bools"] # numberKinds;

def Any : Weft_TypeRule<allKinds>;
def AnyAsFloat : Weft_TypeRule<allKinds, "AsFloat">;
def AnyAsFloatToReal : Weft_TypeRule<allKinds, "AsFloat", "Real">;
def AnyAsNumber : Weft_TypeRule<allKinds, "AsNumber">;
def AnyButCondition : Weft_TypeRule<allKinds, "Unwidened", "Common", "hasCondition">;
def AnyToBool : Weft_TypeRule<allKinds, "Same", "Bool">;
def AnyUnwidened : Weft_TypeRule<allKinds, "Unwidened">;
def Number : Weft_TypeRule<numberKinds>;
def EachNumber : Weft_TypeRule<numberKinds, "Same", "Common", "checksEach">;
def NumberToReal : Weft_TypeRule<numberKinds, "Same", "Real">;
def Real : Weft_TypeRule<realKinds>;
def RealAsFloat : Weft_TypeRule<realKinds, "AsFloat">;
def RealToBool : Weft_TypeRule<realKinds, "Same", "Bool">;
def RealNumber : Weft_TypeRule<["Integers", "Floats"]>;
def Bits : Weft_TypeRule<["Bools", "Integers"]>;
def Integer : Weft_TypeRule<["Integers"]>;
def Float : Weft_TypeRule<["Floats"]>;
def FloatUnwidened : Weft_TypeRule<["Floats"], "Unwidened">;
def Inexact : Weft_TypeRule<["Floats", "Complexes"]>;

def Weft_ElementwiseRules {
  string description = [{
    Operands are converted to a common dtype, as `torch.result_type` gives it: a tensor of rank 0
    counts only if it is of a higher category (bool, integer, float, complex) than the others.
    Where PyTorch has no answer, `ui16`, `ui32` and `ui64` promote to the narrowest integer that
    holds both operands, and `f16` with a complex number gives `complex<f32>` or wider. Integers
    wrap around, and no op traps. `f16` and `bf16` are computed in `f32` and rounded after each op.
    Fusion changes no bit of a result.

    An op of one operand keeps its mask. Otherwise a plain operand takes the mask of a masked one,
    and `masks` says how several masks combine:

    | `masks` | a result is valid |
    |---|---|
    | `same` (default) | where they are. Masks that differ once broadcast are an error when the graph runs, if a result depends on them. |
    | `intersection` | where all are. |
    | `union` | where either is. The masked side counts as the op's identity, so `sub` gives `x` or `-y`. |

    - (C1) The shapes broadcast as in NumPy. A `?` that is 1 at run time broadcasts too.
    - (C2) The op takes the common dtype, and there is one: `ui64` and a signed integer have none.
    - (C3) `masks = union` needs an op that has an identity.
    - (C4) For integers and bools, `alpha` is a whole number within 64 bits.
    - (C5) `decimals` is a whole number within ±308 for `f64` and ±38 for other floats. For integers it is 0.
    - (C6) `order` is a whole number from 1 to 8.

    ```mlir
    %z = weft.add %x, %y alpha = 2 : (tensor<4x1xf32>, tensor<3xi32>) -> tensor<4x3xf32>
    %y = weft.nan_to_num %x nan = -1 posinf = 1.0e9 : (tensor<8xf32>) -> tensor<8xf32>
    ```
  }];
}

// The derivative of an op that jumps from one level to the next.
defvar flat = "zerosLike(g)";

// `body` is a C++ expression over the operands, which are Scalars of the dtype that the rule computes
// in. `instructions` is its cost in f32. `options` names optional numbers, which it sees too.
class Weft_ElementwiseOp<string mnemonic, list<string> names, Weft_TypeRule rule, string body,
                         int instructions = 1, list<string> options = [],
                         bit takesMasks = !gt(!size(names), 1)>
    : Weft_MapOp<mnemonic, [Weft_Elementwise, Weft_Expands, Weft_Differentiable], ["cost"]> {
  let arguments = !con(
      !dag(ins, !listsplat(Weft_Tensor, !size(names)), names),
      !dag(ins, !listsplat(OptionalAttr<F64Attr>, !size(options)), options),
      !if(takesMasks, (ins DefaultValuedAttr<Weft_Masks, "Masks::Same">:$masks), (ins)));
  defvar clauses = !foreach(name, options, "`" # name # "` `=` custom<Number>($" # name # ")")
      # !if(takesMasks, ["`masks` `=` $masks"], []<string>);
  let assemblyFormat = "operands"
      # !if(!empty(clauses), "", " oilist(" # !interleave(clauses, " | ") # ")") # types;
  let hasFolder = 1;
  // The value of the second operand that leaves every first operand as it is, if there is one.
  string neutral = "std::nullopt";
  string cost = !cast<string>(instructions);
  defvar givesFloats = !and(!ne(rule.gives, "Bool"),
                            !size(!filter(kind, rule.takes, !eq(kind, "Floats"))));
  // For each operand, a C++ expression for `g` times the slope. It sees the operands and the result
  // `z` as Exprs, and the options. Only an op that never gives a float may leave them out.
  list<string> derivatives = !listsplat(!if(givesFloats, "", flat), !size(names));
  assert !empty(!filter(own, derivatives, !empty(own))), mnemonic # " needs its derivatives";
  // An OptionRule.
  string optionRule = "nullptr";
  // Its names in C++ and Python, and the struct that holds their options. "NAME:STRUCT" has another.
  list<string> functions = [mnemonic];
  string optionStruct = !if(takesMasks, "BinaryOptions", "");
  string optionValues = !interleave(
      !foreach(name, options, "auto " # name # " = optionOf(*this, \"" # name # "\");"), "\n");
  // A weft::ir::InUnion.
  string inUnion = "Refuses";
  string masksGiven = !if(takesMasks, "getMasks()", "Masks::Same");
  string maskRule = "expandElementwise(*this, " # masksGiven # ", InUnion::" # inUnion # ", ops)";
  Weft_TypeRule typeRule = rule;
  let definitions = [{
    ::mlir::FailureOr<Inferred> $cppClass::infer(ShapeRule &rule) {
      if (failed(verifyMasks(*this, }] # masksGiven # ", InUnion::" # inUnion # [{)))
        return ::mlir::failure();
      return inferElementwise(*this, }] # rule.cpp # ", " # optionRule # [{, rule);
    }
    Parts $cppClass::expand(Expander &ops) { return }] # maskRule # [{; }
    Scalar $cppClass::element(ElementSource &source, ::llvm::ArrayRef<Index> at) {
      auto values = promotedOperands(*this, }] # rule.cpp # [{, source, at);
  }] # !interleave(!foreach(i, !range(names), "Scalar " # names[i] # " = values[" # i # "];"), "\n")
     # optionValues
     # "return (" # body # [{).to(getType().getElementType());
    }
    Expr $cppClass::gradient(::mlir::OpOperand &operand, Expr given) {
      auto derivative = [&](::llvm::ArrayRef<Expr> values, Expr z, Expr g) -> Expr {
  }] # !interleave(!foreach(i, !range(names),
                            "[[maybe_unused]] Expr " # names[i] # " = values[" # i # "];"), "\n")
     # !subst("auto ", "[[maybe_unused]] auto ", optionValues)
     # !interleave(!foreach(i, !range(names), "if (operand.getOperandNumber() == " # i # ") return "
                                              # derivatives[i] # ";"), "\n") # [{
        return {};
      };
      return elementwiseGradient(operand, given, }] # rule.cpp # ", " # masksGiven # ", InUnion::"
     # inUnion # [{, derivative);
    }
    Footprint $cppClass::footprint(::mlir::OpOperand &operand, Shapes &shapes) {
      return broadcastFootprint(operand, shapes);
    }
    int $cppClass::cost() { return }] # cost # [{; }
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return foldNeutral(*this, adaptor.getOperands(), }] # neutral # [{);
    }
  }];
}

class Weft_UnaryOp<string mnemonic, Weft_TypeRule rule, string body, int instructions = 1,
                   list<string> options = []>
    : Weft_ElementwiseOp<mnemonic, ["x"], rule, body, instructions, options>;

class Weft_BinaryOp<string mnemonic, Weft_TypeRule rule, string body, int instructions = 1,
                    list<string> options = []>
    : Weft_ElementwiseOp<mnemonic, ["x", "y"], rule, body, instructions, options>;

#endif
