// Ops that make one value of each slice along some axes.
#ifndef WEFT_REDUCTION_OPS_TD
#define WEFT_REDUCTION_OPS_TD

include "dialects/weft/Base.td"

// `rule` is a weft::ir::ReductionRule. `option` names an optional number, if the op has one.
class Weft_ReductionOp<string mnemonic, string rule, string option = "",
                       bit isExact = !ne(!subst("ReductionRule::Bool", "",
                                                !subst("ReductionRule::Position", "", rule)), rule)>
    : Weft_TensorOp<mnemonic, [Weft_Expands] # !if(isExact, [], [Weft_Differentiable])> {
  let arguments = !con(
      (ins Weft_Tensor:$input, OptionalAttr<DenseI64ArrayAttr>:$axes, UnitAttr:$keepdim),
      !if(!empty(option), (ins), !dag(ins, [OptionalAttr<F64Attr>], [option])));
  let assemblyFormat = "$input oilist(`axes` `=` custom<Array>($axes) | `keepdim` $keepdim"
      # !if(!empty(option), "", " | `" # option # "` `=` custom<Number>($" # option # ")") # ")"
      # types;
  let definitions = [{
    ::mlir::FailureOr<Inferred> $cppClass::infer(ShapeRule &rule) {
      return inferReduction(*this, getAxes(), getKeepdim(), ReductionRule}] # rule # [{, rule);
    }
  }];
}

def Weft_SumOp : Weft_ReductionOp<"sum", "{.gives = ReductionRule::Wide}"> {
  let summary = "The sum of each slice";
  let description = [{
    These rules hold for every reduction.

    A slice runs along all of `axes`: every axis by default, and none for `[]`. They leave the result,
    or with `keepdim` stay with size 1. Masked elements are skipped, and a slice with no valid element
    gives a masked result.

    `f16` and `bf16` are computed in `f32`, and rounded once. Long sums are blocked, and the blocks of
    an `f32` sum are added in `f64`. The order is fixed for a compiled graph and its sizes, and does
    not depend on the number of threads.

    `sum`, `prod` and `cumsum` of bools and integers give `i64`, or `ui64` for `ui64`, and wrap around.
    Ops that divide, such as `mean`, compute bools and integers as `f32`.

    - (C1) The axes are in range and distinct.
    - (C2) The op takes the dtype.
    - (C3) `amin`, `amax`, `argmin`, `argmax` and `median` take no plain tensor with an empty axis
      among `axes`.

    ```mlir
    %s = weft.sum %m axes = [0, -1] keepdim : (!weft.masked<2x3x4xf32>) -> !weft.masked<1x3x1xf32>
    ```
  }];
}

def Weft_ProdOp : Weft_ReductionOp<"prod", "{.gives = ReductionRule::Wide}"> {
  let summary = "The product of each slice";
}

def Weft_MeanOp : Weft_ReductionOp<"mean", "{.gives = ReductionRule::Float}"> {
  let summary = "The mean of each slice";
  let description = "NaN for an empty slice of a plain tensor.";
}

class Weft_OrderedOp<string mnemonic, string gives> : Weft_ReductionOp<mnemonic,
    "{.gives = ReductionRule::" # gives # ", .takesComplex = false, .takesEmpty = false}">;

class Weft_ExtremeOp<string mnemonic, string which> : Weft_OrderedOp<mnemonic, "Same"> {
  let summary = "The " # which # " element of each slice";
  let description = "NaN if any is. Does not take complex numbers.";
}

def Weft_AminOp : Weft_ExtremeOp<"amin", "smallest">;
def Weft_AmaxOp : Weft_ExtremeOp<"amax", "largest">;

class Weft_ArgExtremeOp<string mnemonic, string which> : Weft_OrderedOp<mnemonic, "Position"> {
  let summary = "Where the " # which # " element of each slice is";
  let description = [{
    An `i64` that counts through the slice in row-major order, masked elements included. The first
    NaN wins, and otherwise the first of equal elements. Does not take complex numbers.
  }];
}

def Weft_ArgminOp : Weft_ArgExtremeOp<"argmin", "smallest">;
def Weft_ArgmaxOp : Weft_ArgExtremeOp<"argmax", "largest">;

def Weft_MedianOp : Weft_OrderedOp<"median", "Same"> {
  let summary = "The middle element of each slice";
  let description = [{
    The lower of the two for an even number, as in PyTorch. NaN if any is. Does not take complex
    numbers.
  }];
}

def Weft_AllOp : Weft_ReductionOp<"all", "{.gives = ReductionRule::Bool}"> {
  let summary = "Whether no element of a slice is 0";
}

def Weft_AnyOp : Weft_ReductionOp<"any", "{.gives = ReductionRule::Bool}"> {
  let summary = "Whether some element of a slice is not 0";
}

def Weft_VarOp : Weft_ReductionOp<"var", "{.gives = ReductionRule::Real}", "correction"> {
  let summary = "The variance of each slice";
  let description = [{
    The sum of the squared distances from the mean, over `max(n - correction, 0)`. `correction` is 1
    by default. A large mean costs no accuracy. The result is real. A masked slice needs more than
    `correction` valid elements, and at least one.

    ```mlir
    %v = weft.var %m axes = [1] correction = 0 : (!weft.masked<2x9xf32>) -> !weft.masked<2xf32>
    ```
  }];
}

def Weft_StdOp : Weft_ReductionOp<"std", "{.gives = ReductionRule::Real}", "correction"> {
  let summary = "The square root of `var`";
}

def Weft_LogsumexpOp
    : Weft_ReductionOp<"logsumexp", "{.gives = ReductionRule::Float, .takesComplex = false}"> {
  let summary = "log(sum(exp(x))) of each slice, without overflow";
  let description = "Does not take complex numbers.";
}

def Weft_NormOp : Weft_ReductionOp<"norm", "{.gives = ReductionRule::Real}", "ord"> {
  let summary = "The vector norm of each slice";
  let description = [{
    `sum(abs(x) ** ord) ** (1 / ord)`, as `torch.linalg.vector_norm` gives it. `ord` is 2 by default.
    `inf` gives the largest magnitude, `-inf` the smallest, and 0 the number of elements that are not 0.
    An empty slice of a plain tensor gives 0, or infinity for a negative `ord`.

    ```mlir
    %n = weft.norm %x axes = [1] ord = inf : (tensor<2x9xf32>) -> tensor<2xf32>
    ```
  }];
}

def Weft_MatrixNormOp : Weft_ReductionOp<"matrix_norm",
    "{.gives = ReductionRule::Real, .isOfMatrices = true}", "ord"> {
  let summary = "The norm of each matrix";
  let description = [{
    `axes` names the rows' axis and then the columns', and is the last two by default. With no `ord`
    this is the Frobenius norm. 1 and -1 give the largest and smallest sum of magnitudes of a column,
    and `inf` and `-inf` of a row. A column or row with nothing valid takes no part.

    - (C4) There are two axes, and `ord` is one of those above: none needs singular values.
  }];
}

def Weft_CumsumOp : Weft_TensorOp<"cumsum", [Weft_Differentiable, Weft_Expands]> {
  let summary = "The running sum along an axis";
  let description = [{
    Keeps the mask, and skips masked elements. Floats are added in `f64`.

    - (C1) The axis is in range.

    ```mlir
    %s = weft.cumsum %x axis = -1 : (tensor<2x9xi32>) -> tensor<2x9xi64>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, I64Attr:$axis);
  let assemblyFormat = "$input `axis` `=` $axis" # types;
}

def Weft_EqualOp : Weft_TensorOp<"equal", [Weft_Expands]> {
  let summary = "Whether two tensors have one shape and equal elements";
  let description = [{
    A plain bool of rank 0. Elements are compared as by `eq`, masks included, and only the valid ones
    count. Tensors of different shapes are not equal, whatever their masks.

    - (C1) The operands have a common dtype.

    ```mlir
    %same = weft.equal %x, %y : (tensor<8xf32>, !weft.masked<8xf32>) -> tensor<i1>
    ```
  }];
  let arguments = (ins Weft_Tensor:$x, Weft_Tensor:$y);
  let assemblyFormat = "operands" # types;
}

#endif
