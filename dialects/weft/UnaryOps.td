// One record for each elementwise op of one operand.
#ifndef WEFT_UNARY_OPS_TD
#define WEFT_UNARY_OPS_TD

include "dialects/weft/Elementwise.td"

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

def Weft_ExpOp : Weft_UnaryOp<"exp", "{.toFloat = true}", "exp(x)", 16> {
  let summary = "e to the power x";
}

def Weft_LogOp : Weft_UnaryOp<"log", "{.toFloat = true}", "log(x)", 24> {
  let summary = "The natural logarithm of x";
}

def Weft_SqrtOp : Weft_UnaryOp<"sqrt", "{.toFloat = true}", "sqrt(x)", 5> {
  let summary = "The square root of x";
}

def Weft_IsnanOp : Weft_UnaryOp<"isnan", "{.gives = TypeRule::Bool}", "isNan(x)"> {
  let summary = "Whether x is NaN";
}

def Weft_BitwiseNotOp : Weft_UnaryOp<"bitwise_not", "{}", "~x"> {
  let summary = "The bits that x does not have";
}

#endif
