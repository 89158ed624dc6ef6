// Ops that scale each slice by statistics of its own.
#ifndef WEFT_NORM_OPS_TD
#define WEFT_NORM_OPS_TD

include "dialects/weft/Base.td"

class Weft_SoftmaxBase<string mnemonic> : Weft_TensorOp<mnemonic, [Weft_Differentiable, Weft_Expands]> {
  let arguments = (ins Weft_Tensor:$input, I64Attr:$axis);
  let assemblyFormat = "$input `axis` `=` $axis" # types;
}

def Weft_SoftmaxOp : Weft_SoftmaxBase<"softmax"> {
  let summary = "exp(x) over the sum of exp(x) along an axis, without overflow";
  let description = [{
    Keeps the mask, and skips masked elements. As in PyTorch, a slice gives NaN if it holds a NaN or
    positive infinity, or only negative infinities.

    - (C1) The axis is in range.
    - (C2) The input is float.

    ```mlir
    %p = weft.softmax %m axis = -1 : (!weft.masked<2x9xf32>) -> !weft.masked<2x9xf32>
    ```
  }];
}

def Weft_LogSoftmaxOp : Weft_SoftmaxBase<"log_softmax"> {
  let summary = "The logarithm of `softmax`, without underflow";
}

class Weft_NormalizeOp<string mnemonic, dag more, string syntax>
    : Weft_TensorOp<mnemonic, [Weft_Differentiable, Weft_Expands, AttrSizedOperandSegments]> {
  let arguments = !con((ins Weft_Tensor:$input, Optional<Weft_Plain>:$weight,
      Optional<Weft_Plain>:$bias, OptionalAttr<F64Attr>:$eps), more);
  let assemblyFormat = [{
    $input (`weight` `=` $weight^)? (`bias` `=` $bias^)?
    oilist(}] # syntax # "`eps` `=` custom<Number>($eps))" # types;
}

def Weft_LayerNormOp : Weft_NormalizeOp<"layer_norm",
    (ins DefaultValuedAttr<I64Attr, "-1">:$axis), "`axis` `=` $axis | "> {
  let summary = "Normalises over the last axes";
  let description = [{
    `(x - mean) / sqrt(variance + eps) * weight + bias`, with the mean and the uncorrected variance of
    the valid elements along `axis` and all later axes. `axis` is -1 and `eps` 1e-5 by default. Keeps
    the mask.

    - (C1) The axis is in range.
    - (C2) The input is float. `weight` and `bias` are float too, and the result has the input's dtype.
    - (C3) `weight` and `bias` have the input's sizes from `axis` on.

    ```mlir
    %y = weft.layer_norm %x weight = %w bias = %b eps = 1.0e-6
        : (tensor<2x9xf32>, tensor<9xf32>, tensor<9xf32>) -> tensor<2x9xf32>
    ```
  }];
}

def Weft_InstanceNormOp : Weft_NormalizeOp<"instance_norm", (ins), ""> {
  let summary = "Normalises each channel of each image";
  let description = [{
    As `layer_norm` with axis 2, for an input (N, C, spatial...), but `weight` and `bias` are (C).

    - (C1) The input has rank 3 or more.
  }];
}

#endif
