#ifndef WEFT_BASE_TD
#define WEFT_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Weft_Dialect : Dialect {
  let name = "weft";
  let summary = "Tensor ops that fuse";
  let description = [{
    A graph is one `func.func` with a single block, whose arguments and results are ranked tensors,
    plain or masked, of rank 12 at most. The dtypes are `i1` (bool), `i8` to `i64`, `ui8` to `ui64`, `f16`, `bf16`,
    `f32`, `f64`, `complex<f32>` and `complex<f64>`. Any size may be `?`.

    Arguments and results take these attributes:

    | attribute | meaning |
    |---|---|
    | `weft.name = "image"` | The name in messages and in `NAME=FILE`. By default `input0`, `output0` and so on. |
    | `weft.layout = #weft.layout<[0, 2, 3, 1]>` | The axes as they lie in memory, outermost first. |
    | `weft.device = "cpu"` | Where it is: see `to`. By default an input is on the device that the graph is compiled for, and an output where it is computed. |
    | `weft.sizes = ["N", "", "H", "W"]` | Arguments only: a name for each size. Sizes with one name must be equal. |

    Where an op takes a list of sizes, an entry is a number or an `index` value. Such values come
    from `weft.size`, `weft.item`, and the `arith` ops `constant`, `addi`, `subi`, `muli`,
    `floordivsi`, `ceildivsi`, `minsi` and `maxsi`. A divisor must be positive.

    A negative axis counts from the end. A result's type may say `?` where the size is known, and a
    number where it is not: that is checked at run time. An attribute that the module or an op does
    not define is an error. Brackets nest 64 deep at most.
  }];
  let cppNamespace = "::weft::ir";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = "void addElementwiseOps();";
  let hasConstantMaterializer = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

class Weft_Enum<string name, string summary, list<string> cppNames, list<string> keywords>
    : I32EnumAttr<name, summary, !foreach(i, !range(keywords),
                                          I32EnumAttrCase<cppNames[i], i, keywords[i]>)> {
  let cppNamespace = "::weft::ir";
}

def Weft_Packing : Weft_Enum<"Packing", "what is known of the strides",
    ["Dense", "Pitched", "Strided"], ["dense", "pitched", "strided"]>;

def Weft_LayoutAttr : AttrDef<Weft_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "How a tensor lies in memory";
  let description = [{
    The axes from outermost to innermost. A `dense` tensor (the default) has no gaps. A `pitched`
    one has stride 1 along its innermost axis and any other strides. A `strided` one has any
    strides.

    ```mlir
    #weft.layout<[0, 2, 3, 1]>
    #weft.layout<[0, 1], pitched>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$order, "Packing":$packing);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Weft_MaskedType : TypeDef<Weft_Dialect, "Masked", [ShapedTypeInterface]> {
  let mnemonic = "masked";
  let summary = "A tensor in which each element is valid or masked";
  let description = [{
    Data and a bool mask, in which true means valid. Data under a false mask is never observable: it
    reaches no result, and `get_data` and a graph's outputs hold 0 there.

    An op's result is masked if an operand is, unless the op says otherwise. Views and `to` move data
    and mask alike. At a call, a masked input or output `x` is two tensors of one shape: its data
    `x`, and then its mask `x.mask`. `weft.layout` applies to both.

    ```mlir
    !weft.masked<3x?xf32>
    ```
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "::mlir::Type":$elementType);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ::mlir::ShapedType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                                 ::mlir::Type dtype) const {
      return get(getContext(), shape.value_or(getShape()), dtype);
    }
  }];
}

def Weft_Tensor : Type<CPred<"::weft::ir::isTensor($_self)">, "a ranked tensor",
                       "::mlir::ShapedType">;
def Weft_Plain : Type<CPred<"::llvm::isa<::mlir::RankedTensorType>($_self)">,
                      "a ranked tensor with no mask", "::mlir::ShapedType">;

def Weft_Masks : Weft_Enum<"Masks", "how the masks of several operands combine",
    ["Same", "Intersection", "Union"], ["same", "intersection", "union"]>;

def Weft_TensorOpInterface : OpInterface<"TensorOp"> {
  let cppNamespace = "::weft::ir";
  let description = [{
    An op with one tensor result. Its one rule serves the verifier, type inference and the checks
    at run time.
  }];
  let methods = [
    InterfaceMethod<"Checks the operands and attributes, and gives the result's dtype and shape.",
      "::mlir::FailureOr<::weft::ir::Inferred>", "infer", (ins "::weft::ir::ShapeRule &":$rule)>,
    InterfaceMethod<"How the result would best lie in memory, given how the operands do.",
      "::weft::ir::Order", "preferredOrder", (ins "::weft::ir::OrderOf":$orderOf), [{}],
      [{ return ::weft::ir::inheritedOrder($_op, orderOf); }]>,
  ];
}

def Weft_MapOpInterface : OpInterface<"MapOp", [Weft_TensorOpInterface]> {
  let cppNamespace = "::weft::ir";
  let description = [{
    An op that computes one element from its indices, and owns no loops. Fusion and every target
    know a map by these methods alone.
  }];
  let methods = [
    InterfaceMethod<"Emits the scalar code for the element at `at`.",
      "::weft::ir::Scalar", "element",
      (ins "::weft::ir::ElementSource &":$source, "::llvm::ArrayRef<::weft::ir::Index>":$at)>,
    InterfaceMethod<"How one element of the result reads `operand`.",
      "::weft::ir::Footprint", "footprint",
      (ins "::mlir::OpOperand &":$operand, "::weft::ir::Shapes &":$shapes)>,
    InterfaceMethod<"Roughly the vector instructions that one element takes, reads aside.",
      "int", "cost", (ins), [{}], [{ return 0; }]>,
  ];
}

def Weft_AnchorOpInterface : OpInterface<"AnchorOp", [Weft_TensorOpInterface]> {
  let cppNamespace = "::weft::ir";
  let description = [{
    An op that owns a loop nest. Maps fuse into its reads, and into the stores of its result.
  }];
  let methods = [
    InterfaceMethod<"How the loop nest reads `operand`.",
      "::weft::ir::AnchorRead", "readOf", (ins "::mlir::OpOperand &":$operand)>,
    InterfaceMethod<"False where the op is also a map, and is better used as one.",
      "bool", "ownsLoops", (ins "::weft::ir::Shapes &":$shapes), [{}], [{ return true; }]>,
    InterfaceMethod<"False where it can only write its result to memory itself.",
      "bool", "takesEpilogue", (ins), [{}], [{ return true; }]>,
  ];
}

def Weft_ExpandOpInterface : OpInterface<"ExpandOp", [Weft_TensorOpInterface]> {
  let cppNamespace = "::weft::ir";
  let description = [{
    An op that can be written in simpler ops on plain tensors. For a map or an anchor this is its
    mask rule, and is used only where a type is masked or it is composite. Any other op is always expanded.
  }];
  let methods = [
    InterfaceMethod<"Builds the result's data and mask from those of the operands.",
      "::weft::ir::Parts", "expand", (ins "::weft::ir::Expander &":$ops)>,
    InterfaceMethod<"True for a map or an anchor whose attributes ask more than one loop nest can do.",
      "bool", "isComposite", (ins), [{}], [{ return false; }]>,
  ];
}

def Weft_DifferentiableOpInterface : OpInterface<"DifferentiableOp", [Weft_TensorOpInterface]> {
  let cppNamespace = "::weft::ir";
  let description = "An op whose gradients can be written in public ops.";
  let methods = [
    InterfaceMethod<[{
      The gradient for a float or complex operand, of its shape, given `g`, that of the result. Nothing
      if the result does not depend on it smoothly.
    }], "::weft::ir::Expr", "gradient", (ins "::mlir::OpOperand &":$operand, "::weft::ir::Expr":$g)>,
  ];
}

def Weft_Differentiable : DeclareOpInterfaceMethods<Weft_DifferentiableOpInterface>;

def Weft_SplatOpInterface : OpInterface<"SplatOp"> {
  let cppNamespace = "::weft::ir";
  let description = [{
    An anchor that adds each element of its first operand, times some weights, at some taps in its result.
  }];
  let methods = [
    InterfaceMethod<"The axes along which the taps lie. The others pass through.",
      "::llvm::SmallVector<int64_t>", "sampledAxes">,
    InterfaceMethod<"Another axis, along which the taps stay the same, or -1.", "int64_t", "sharedAxis">,
    InterfaceMethod<"How many combinations of taps an element has.", "int", "tapCount">,
    InterfaceMethod<"The taps of the element at `at`.",
      "::llvm::SmallVector<::weft::ir::AxisTaps, 3>", "taps",
      (ins "::weft::ir::ElementSource &":$source, "::llvm::ArrayRef<::weft::ir::Index>":$at)>,
  ];
}

def Weft_Internal : NativeOpTrait<"Internal"> { let cppNamespace = "::weft::ir"; }

def Weft_Expands : DeclareOpInterfaceMethods<Weft_ExpandOpInterface>;
def Weft_MayExpand : DeclareOpInterfaceMethods<Weft_ExpandOpInterface, ["isComposite"]>;

class Weft_Op<string mnemonic, list<Trait> traits = []> : Op<Weft_Dialect, mnemonic, traits>;

// `overrides` names the interface methods for which the op does not take the default.
class Weft_TensorOp<string mnemonic, list<Trait> traits = [], list<string> overrides = []>
    : Weft_Op<mnemonic, traits # [
        Pure, DeclareOpInterfaceMethods<Weft_TensorOpInterface, overrides>]> {
  let results = (outs Weft_Tensor:$result);
  let hasVerifier = 1;
  code definitions = "";
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() { return verifyByRule(*this); }
  }] # definitions;
  string types = " attr-dict `:` functional-type(operands, results)";
}

class Weft_MapOp<string mnemonic, list<Trait> traits = [], list<string> overrides = []>
    : Weft_TensorOp<mnemonic,
                    traits # [DeclareOpInterfaceMethods<Weft_MapOpInterface, overrides>], overrides>;

#endif
