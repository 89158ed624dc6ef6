#ifndef WEFT_CONV_OPS_TD
#define WEFT_CONV_OPS_TD

include "dialects/weft/Base.td"

def Weft_ConvPadding : Weft_Enum<"ConvPadding", "how a convolution pads",
    ["Valid", "Same"], ["valid", "same"]>;
def Weft_ConvFormat : Weft_Enum<"ConvFormat", "the order of a convolution's axes",
    ["NCHW", "NHWC"], ["nchw", "nhwc"]>;

def Weft_ConvOp : Weft_TensorOp<"conv", [Weft_Differentiable, AttrSizedOperandSegments, Weft_Expands,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface>], ["preferredOrder"]> {
  let summary = "Convolution (cross-correlation) in 1 to 3 dimensions";
  let description = [{
    | `format` | input | filter | result |
    |---|---|---|---|
    | `nchw` (default) | (N, C, spatial...) | (O, C / groups, kernel...) | (N, O, spatial...) |
    | `nhwc` | (N, spatial..., C) | (kernel..., C / groups, O) | (N, spatial..., O) |

    The format names the axes, and says nothing of their order in memory. The bias has shape (O).
    `strides`, `dilations` and `groups` are 1 by default.

    The input is padded with zeros: by `low` and `high`, one entry for each spatial axis; or by
    `padding = same`, which gives `ceil(n / stride)` outputs and puts the odd element last; or not
    at all (`valid`, the default). For any other padding, put a `pad` before it: the two fuse.

    `f16` and `bf16` accumulate in `f32`. The order of the sum is fixed for a compiled graph, and
    does not depend on the number of threads.

    A masked input gives a partial convolution. A result is valid where any of its taps is, in any
    channel of its group, and the op's own padding is not valid. A masked tap counts as 0, as padding
    does. With `rescale`, the sum is multiplied by all taps over the valid ones, before the bias.

    - (C1) The input has rank 3 to 5, and the filter the same.
    - (C2) The operands have one float dtype.
    - (C3) `strides`, `dilations`, `low` and `high` have one entry for each spatial axis.
    - (C4) Strides, dilations and groups are from 1 to 2^20. No pad is negative.
    - (C5) C is `groups` times the filter's input channels, and `groups` divides O.
    - (C6) The bias has shape (O).
    - (C7) No kernel size is 0, and the dilated kernel fits in the padded input.
    - (C8) `padding = same` does not come with `low` and `high`.
    - (C9) The padded input is no larger than a tensor may be.
    - (C10) `rescale` comes only with a masked input.

    ```mlir
    %y = weft.conv %x, %w, %b low = [1, 1] high = [1, 1] strides = [2, 2]
        : (tensor<1x3x8x8xf32>, tensor<16x3x3x3xf32>, tensor<16xf32>) -> tensor<1x16x4x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$filter, Optional<Weft_Plain>:$bias,
      Variadic<Index>:$low, Variadic<Index>:$high,
      OptionalAttr<DenseI64ArrayAttr>:$static_low, OptionalAttr<DenseI64ArrayAttr>:$static_high,
      OptionalAttr<DenseI64ArrayAttr>:$strides, OptionalAttr<DenseI64ArrayAttr>:$dilations,
      DefaultValuedAttr<I64Attr, "1">:$groups,
      DefaultValuedAttr<Weft_ConvPadding, "ConvPadding::Valid">:$padding,
      DefaultValuedAttr<Weft_ConvFormat, "ConvFormat::NCHW">:$format, UnitAttr:$rescale);
  let assemblyFormat = [{
    $input `,` $filter (`,` $bias^)? `` custom<ConvPads>($low, $static_low, $high, $static_high)
    oilist(`padding` `=` $padding | `strides` `=` custom<Array>($strides)
           | `dilations` `=` custom<Array>($dilations)
           | `groups` `=` $groups | `format` `=` $format | `rescale` $rescale)
  }] # types;
  let extraClassDeclaration = [{
    int64_t spatialRank() { return getInput().getType().getRank() - 2; }
    int64_t stride(int64_t axis) { return getStrides() ? (*getStrides())[axis] : 1; }
    int64_t dilation(int64_t axis) { return getDilations() ? (*getDilations())[axis] : 1; }
    /// The permutations that bring the input to (N, C, spatial...), the filter to (O, I, kernel...).
    ::llvm::SmallVector<int64_t> inputAxes();
    ::llvm::SmallVector<int64_t> filterAxes();
    /// The zeros before and after a spatial axis of size `size`, under a kernel of size `kernel`.
    std::pair<Index, Index> pads(Shapes &shapes, int64_t axis, Index size, Index kernel);
  }];
}

#endif
