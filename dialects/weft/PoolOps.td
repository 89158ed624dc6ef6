// Ops over windows that slide along an image.
#ifndef WEFT_POOL_OPS_TD
#define WEFT_POOL_OPS_TD

include "dialects/weft/ConvOps.td"

class Weft_PoolOp<string mnemonic, dag tensors, bit isAverage = 0, bit isDifferentiable = 1>
    : Weft_TensorOp<mnemonic, [Weft_Expands] # !if(isDifferentiable, [Weft_Differentiable], [])> {
  let arguments = !con(tensors,
      (ins DenseI64ArrayAttr:$window, OptionalAttr<DenseI64ArrayAttr>:$strides,
           OptionalAttr<DenseI64ArrayAttr>:$low, OptionalAttr<DenseI64ArrayAttr>:$high,
           OptionalAttr<DenseI64ArrayAttr>:$dilations, UnitAttr:$ceil_mode,
           DefaultValuedAttr<Weft_ConvFormat, "ConvFormat::NCHW">:$format),
      !if(isAverage, (ins UnitAttr:$exclude_padding), (ins)));
  let assemblyFormat = [{
    operands `window` `=` $window
    oilist(`strides` `=` custom<Array>($strides) | `low` `=` custom<Array>($low)
           | `high` `=` custom<Array>($high) | `dilations` `=` custom<Array>($dilations)
           | `ceil_mode` $ceil_mode | `format` `=` $format
  }] # !if(isAverage, "| `exclude_padding` $exclude_padding)", ")") # types;
}

def Weft_MaxPoolOp : Weft_PoolOp<"max_pool", (ins Weft_Tensor:$input)> {
  let summary = "The largest element of each window";
  let description = [{
    These rules hold for every pool.

    The input is (N, C, spatial...), or (N, spatial..., C) with `format = nhwc`. `strides` is the window
    by default, `dilations` 1, and the padding `low` and `high` 0. With `reach = (window - 1) * dilation
    + 1`, an axis of size `n` gives `floor((n + low + high - reach) / stride) + 1` windows. `ceil_mode`
    rounds up instead, and then drops the last window if it starts after the input.

    NaN is the largest. Of equal elements, and of several NaNs, the first in row-major order wins,
    whatever the layout. Padding and masked elements never win. A window with no element gives -inf, or
    the lowest integer. For a masked input, one with no valid element is masked.

    - (C1) The input has rank 3 to 5, and is not complex.
    - (C2) Each list has one entry for each spatial axis.
    - (C3) Windows, strides and dilations are from 1 to 2^20, and pads from 0 to 2^20. A window has
      2^30 elements at most.
    - (C4) Each spatial axis has an element, and a window.

    ```mlir
    %y = weft.max_pool %x window = [3, 3] strides = [2, 2] low = [1, 1] high = [1, 1]
        : (tensor<1x4x8x8xf32>) -> tensor<1x4x4x4xf32>
    ```
  }];
}

def Weft_MaxPoolIndicesOp : Weft_PoolOp<"max_pool_indices", (ins Weft_Tensor:$input), 0, 0> {
  let summary = "Where each window's largest element is";
  let description = [{
    An `i64` that counts through the spatial axes in row-major order, as PyTorch's indices do. -1 for a
    window of a plain input that has no element.
  }];
}

def Weft_MaxPoolTakeOp
    : Weft_PoolOp<"max_pool_take", (ins Weft_Tensor:$input, Weft_Tensor:$values)> {
  let summary = "The element of `values` at each window's largest element of the input";
  let description = [{
    This is the gradient of `maxpool_grad` for `dy`. A window with no element gives 0. If either operand
    is masked, a result is valid where its window has a winner and that element of `values` is valid.

    - (C5) `values` is float, and has the input's shape.
  }];
}

def Weft_MaxpoolGradOp
    : Weft_PoolOp<"maxpool_grad", (ins Weft_Tensor:$input, Weft_Tensor:$dy)> {
  let summary = "Adds each element of `dy` at its window's largest element of the input";
  let description = [{
    The result has the input's shape and the dtype of `dy`, and is 0 where no window is won. The maxima
    are found again, a tile at a time, and no index is stored. Windows that overlap are summed in a fixed
    order, in `f32` for the narrower floats.

    A result is valid where the input is. If `dy` is masked, it must also lie in a window whose `dy` is
    valid, and the other windows add nothing.

    - (C5) `dy` is float, and has the shape of the pool's result.

    ```mlir
    %dx = weft.maxpool_grad %x, %dy window = [2, 2]
        : (tensor<1x4x8x8xf32>, tensor<1x4x4x4xf32>) -> tensor<1x4x8x8xf32>
    ```
  }];
}

def Weft_AvgPoolOp : Weft_PoolOp<"avg_pool", (ins Weft_Tensor:$input), 1> {
  let summary = "The mean of each window";
  let description = [{
    The padding counts as zeros, unless `exclude_padding` is given. What `ceil_mode` adds beyond the
    padding never counts, and nor does a masked element. With nothing to count, the result is NaN. For a
    masked input, a window with no valid element is masked.

    - (C5) The input is float.
  }];
}

def Weft_AvgpoolGradOp
    : Weft_PoolOp<"avgpool_grad", (ins Weft_Tensor:$input, Weft_Tensor:$dy), 1> {
  let summary = "The gradient of `avg_pool`";
  let description = [{
    Only the input's shape and mask matter. Otherwise it is as `maxpool_grad`.
  }];
}

#endif
