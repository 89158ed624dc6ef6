// What follows from an elementwise op's record: its type rule, mask rule, cost and arithmetic.
#ifndef WEFT_ELEMENTWISE_TD
#define WEFT_ELEMENTWISE_TD

include "dialects/weft/Base.td"

def Weft_Elementwise : NativeOpTrait<"Elementwise"> { let cppNamespace = "::weft::ir"; }

// `rule` is a weft::ir::TypeRule. `body` is a C++ expression over the operands, which are Scalars
// of the promoted dtype, or of f32 where that is f16 or bf16. `options` names optional numbers.
class Weft_ElementwiseOp<string mnemonic, list<string> names, string rule, string body,
                         int instructions = 1, list<string> options = [],
                         bit takesMasks = !gt(!size(names), 1)>
    : Weft_MapOp<mnemonic, [Weft_Elementwise, Weft_Expands], ["cost"]> {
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
  // A weft::ir::InUnion.
  string inUnion = "Refuses";
  string masksGiven = !if(takesMasks, "getMasks()", "Masks::Same");
  string maskRule = "expandElementwise(*this, " # masksGiven # ", InUnion::" # inUnion # ", ops)";
  string typeRule = "TypeRule" # rule;
  let definitions = [{
    ::mlir::FailureOr<Inferred> $cppClass::infer(ShapeRule &rule) {
      if (failed(verifyMasks(*this, }] # masksGiven # ", InUnion::" # inUnion # [{)))
        return ::mlir::failure();
      return inferElementwise(*this, }] # typeRule # [{, rule);
    }
    Parts $cppClass::expand(Expander &ops) { return }] # maskRule # [{; }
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

class Weft_UnaryOp<string mnemonic, string rule, string body, int instructions = 1,
                   list<string> options = []>
    : Weft_ElementwiseOp<mnemonic, ["x"], rule, body, instructions, options>;

class Weft_BinaryOp<string mnemonic, string rule, string body, int instructions = 1,
                    list<string> options = []>
    : Weft_ElementwiseOp<mnemonic, ["x", "y"], rule, body, instructions, options>;

#endif
