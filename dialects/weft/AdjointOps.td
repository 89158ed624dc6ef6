// Ops that send each element back to those that it came from. Gradients are made of them.
#ifndef WEFT_ADJOINT_OPS_TD
#define WEFT_ADJOINT_OPS_TD

include "dialects/weft/ConvOps.td"
include "dialects/weft/SamplingOps.td"

def Weft_SumToOp : Weft_TensorOp<"sum_to", [Weft_Expands, Weft_Differentiable]> {
  let summary = "Sums over the axes along which `sizes` broadcasts to the input";
  let description = [{
    As `torch.Tensor.sum_to_size`. Masked elements are skipped, as by `sum`.

    - (C1) `sizes` broadcasts to the input's shape.
    - (C2) The input is float or complex.

    ```mlir
    %y = weft.sum_to %x sizes = [%n, 1] : (tensor<2x?x4xf32>, index) -> tensor<?x1xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes);
  let assemblyFormat = "$input `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)" # types;
}

class Weft_ConvAdjointOp<string mnemonic, dag tensors, string names>
    : Weft_TensorOp<mnemonic, [AttrSizedOperandSegments, Weft_Expands, Weft_Differentiable]> {
  let arguments = !con(tensors, (ins Variadic<Index>:$sizes, Variadic<Index>:$low,
      DenseI64ArrayAttr:$static_sizes, DenseI64ArrayAttr:$static_low,
      OptionalAttr<DenseI64ArrayAttr>:$strides, OptionalAttr<DenseI64ArrayAttr>:$dilations,
      DefaultValuedAttr<I64Attr, "1">:$groups,
      DefaultValuedAttr<Weft_ConvFormat, "ConvFormat::NCHW">:$format));
  let assemblyFormat = names # [{
    `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)
    `low` `=` custom<DynamicIndexList>($low, $static_low)
    oilist(`strides` `=` custom<Array>($strides) | `dilations` `=` custom<Array>($dilations)
           | `groups` `=` $groups | `format` `=` $format)
  }] # types;
}

def Weft_ConvTransposeOp : Weft_ConvAdjointOp<"conv_transpose",
    (ins Weft_Plain:$input, Weft_Plain:$filter), "$input `,` $filter"> {
  let summary = "Transposed convolution: the gradient of `conv` for its input";
  let description = [{
    The filter is that of the `conv`, so the input has its O channels and the result its C. Along each
    spatial axis, input element `p` times tap `k` is added at `p * stride + k * dilation - low`, if that
    is inside the result, whose spatial sizes are `sizes`. PyTorch's `padding` is `low`.

    - (C1) The input has rank 3 to 5, the filter the same, and both one float dtype.
    - (C2) Each list has one entry for each spatial axis.
    - (C3) Strides, dilations and groups are from 1 to 2^20, and `low` is 2^40 at most in magnitude.
    - (C4) The input has the filter's O channels, which `groups` divides. No kernel size is 0.

    ```mlir
    %y = weft.conv_transpose %x, %w sizes = [8, 8] low = [1, 1] strides = [2, 2]
        : (tensor<1x16x4x4xf32>, tensor<16x3x3x3xf32>) -> tensor<1x3x8x8xf32>
    ```
  }];
}

def Weft_ConvFilterGradOp : Weft_ConvAdjointOp<"conv_filter_grad",
    (ins Weft_Plain:$input, Weft_Plain:$dy), "$input `,` $dy"> {
  let summary = "The gradient of `conv` for its filter";
  let description = [{
    `sizes` is the kernel's. Tap `k` is the sum, over the batch and each element `p` of `dy`, of that
    element times the input's at `p * stride + k * dilation - low`, or 0 outside the input.

    (C1) to (C3) are those of `conv_transpose`.

    - (C4) The operands have one batch size, and `groups` divides the channels of both. No kernel size is 0.

    ```mlir
    %dw = weft.conv_filter_grad %x, %dy sizes = [3, 3] low = [1, 1] strides = [2, 2]
        : (tensor<1x3x8x8xf32>, tensor<1x16x4x4xf32>) -> tensor<16x3x3x3xf32>
    ```
  }];
}

class Weft_SplatOp<string mnemonic, list<Trait> traits = []> : Weft_TensorOp<mnemonic, traits # [
    Weft_Differentiable, DeclareOpInterfaceMethods<Weft_AnchorOpInterface>,
    DeclareOpInterfaceMethods<Weft_SplatOpInterface>]>;

def Weft_GridSampleGradOp : Weft_SplatOp<"grid_sample_grad"> {
  let summary = "The gradient of `grid_sample` for its input";
  let description = [{
    Adds each element of `dy`, times each tap's weight, at that tap, in an image whose spatial sizes are
    `sizes`. The attributes are those of the `grid_sample`. A dropped tap adds nothing. The sums are in
    `f32` or wider, in the order of the grid's points, whatever the number of threads.

    - (C1) `dy` is float, and has the shape that the `grid_sample` gives for this grid.
    - (C2) The grid, `sizes` and `derivative` are as `grid_sample` needs them.

    ```mlir
    %dx = weft.grid_sample_grad %dy, %g sizes = [8, 8] padding = border
        : (tensor<1x3x4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<1x3x8x8xf32>
    ```
  }];
  let arguments = (ins Weft_Plain:$dy, Weft_Plain:$grid, Variadic<Index>:$sizes,
      DenseI64ArrayAttr:$static_sizes,
      DefaultValuedAttr<Weft_SampleMode, "SampleMode::Bilinear">:$mode,
      DefaultValuedAttr<Weft_SamplePadding, "SamplePadding::Zeros">:$padding,
      DefaultValuedAttr<Weft_GridKind, "GridKind::Normalized">:$grid_kind,
      UnitAttr:$align_corners, OptionalAttr<DenseI64ArrayAttr>:$derivative);
  let assemblyFormat = [{
    $dy `,` $grid `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)
    oilist(`mode` `=` $mode | `padding` `=` $padding | `grid_kind` `=` $grid_kind
           | `align_corners` $align_corners | `derivative` `=` custom<Array>($derivative))
  }] # types;
}

def Weft_ResizeGradOp : Weft_SplatOp<"resize_grad", [Weft_MayExpand, AttrSizedOperandSegments]> {
  let summary = "The gradient of `resize`";
  let description = [{
    The attributes are those of the `resize`, and `from` gives its input's size along each of `axes`.

    - (C1) `dy` is float, and has the sizes that the `resize` gives.
    - (C2) The rest is as `resize` needs it.

    ```mlir
    %dx = weft.resize_grad %dy from = [8, 8] axes = [2, 3] scales = [2.0, 2.0] mode = bilinear
        : (tensor<1x3x16x16xf32>) -> tensor<1x3x8x8xf32>
    ```
  }];
  let arguments = (ins Weft_Plain:$dy, Variadic<Index>:$from, Variadic<Index>:$sizes,
      Variadic<F64>:$scales, DenseI64ArrayAttr:$static_from, DenseI64ArrayAttr:$axes,
      OptionalAttr<DenseI64ArrayAttr>:$static_sizes, OptionalAttr<DenseF64ArrayAttr>:$static_scales,
      DefaultValuedAttr<Weft_ResizeMode, "ResizeMode::Nearest">:$mode,
      DefaultValuedAttr<Weft_CoordinateMode, "CoordinateMode::HalfPixel">:$coordinates,
      DefaultValuedAttr<Weft_Rounding, "Rounding::RoundPreferFloor">:$rounding,
      OptionalAttr<DenseF64ArrayAttr>:$roi, OptionalAttr<F64Attr>:$cubic_a,
      UnitAttr:$exclude_outside, UnitAttr:$antialias);
  let assemblyFormat = [{
    $dy `from` `=` custom<DynamicIndexList>($from, $static_from)
    `axes` `=` $axes `` custom<ResizeTarget>($sizes, $static_sizes, $scales, $static_scales)
    oilist(`mode` `=` $mode | `coordinates` `=` $coordinates | `rounding` `=` $rounding
           | `roi` `=` custom<Array>($roi) | `cubic_a` `=` custom<Number>($cubic_a)
           | `exclude_outside` $exclude_outside | `antialias` $antialias)
  }] # types;
}

#endif
