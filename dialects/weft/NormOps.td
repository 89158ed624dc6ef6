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

class Weft_NormalizeOp<string mnemonic, dag more, string syntax, string lead = "">
    : Weft_TensorOp<mnemonic, [Weft_Differentiable, Weft_Expands, AttrSizedOperandSegments]> {
  let arguments = !con((ins Weft_Tensor:$input, Optional<Weft_Plain>:$weight,
      Optional<Weft_Plain>:$bias, OptionalAttr<F64Attr>:$eps), more);
  let assemblyFormat = "$input " # lead # [{
    (`weight` `=` $weight^)? (`bias` `=` $bias^)?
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

def Weft_GroupNormOp : Weft_NormalizeOp<"group_norm", (ins I64Attr:$groups), "",
                                        "`groups` `=` $groups"> {
  let summary = "Normalises each group of channels of each image";
  let description = [{
    As `instance_norm`, but each of `groups` runs of neighbouring channels shares its statistics.
    `weight` and `bias` are (C).

    - (C1) The input has rank 2 to 11.
    - (C2) `groups` is positive, and divides C.

    ```mlir
    %y = weft.group_norm %x groups = 2 weight = %w
        : (tensor<1x6x8x8xf32>, tensor<6xf32>) -> tensor<1x6x8x8xf32>
    ```
  }];
}

def Weft_RmsNormOp : Weft_NormalizeOp<"rms_norm",
    (ins DefaultValuedAttr<I64Attr, "-1">:$axis), "`axis` `=` $axis | "> {
  let summary = "Divides by the root mean square over the last axes";
  let description = "As `layer_norm`, but `x / sqrt(mean(x * x) + eps) * weight + bias`.";
}

def Weft_BatchNormOp : Weft_TensorOp<"batch_norm",
    [Weft_Differentiable, Weft_Expands, AttrSizedOperandSegments]> {
  let summary = "Normalises each channel by the given statistics";
  let description = [{
    `(x - mean) * (weight / sqrt(variance + eps)) + bias`, for an input (N, C, spatial...). `eps` is
    1e-5 by default. Keeps the mask.

    After an `f32` or `f64` `conv`, `conv_transpose` or `matmul` that nothing else reads, the factor
    goes into the filter if `eps` is positive and all but the data is constant. That changes roundings.

    - (C1) The input has rank 2 or more.
    - (C2) All operands are float, and the result has the input's dtype.
    - (C3) `mean`, `variance`, `weight` and `bias` are (C).

    ```mlir
    %y = weft.batch_norm %x mean = %m variance = %v weight = %w
        : (tensor<1x3x8x8xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x3x8x8xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$mean, Weft_Plain:$variance,
      Optional<Weft_Plain>:$weight, Optional<Weft_Plain>:$bias, OptionalAttr<F64Attr>:$eps);
  let assemblyFormat = [{
    $input `mean` `=` $mean `variance` `=` $variance (`weight` `=` $weight^)? (`bias` `=` $bias^)?
    (`eps` `=` custom<Number>($eps)^)?
  }] # types;
}

#endif
