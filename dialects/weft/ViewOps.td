// Ops that move elements and compute nothing.
#ifndef WEFT_VIEW_OPS_TD
#define WEFT_VIEW_OPS_TD

include "dialects/weft/Base.td"

def Weft_View : NativeOpTrait<"View"> { let cppNamespace = "::weft::ir"; }

def Weft_ReshapeOp : Weft_MapOp<"reshape", [Weft_Differentiable, Weft_View, Weft_Expands], ["preferredOrder"]> {
  let summary = "The same elements, in row-major order, under another shape";
  let description = [{
    - (C1) No size is negative, but one may be the number -1, which stands for what is left.
    - (C2) The number of elements stays the same.
    - (C3) Beside a -1, no size is 0.

    ```mlir
    %y = weft.reshape %x to [%n, -1] : (tensor<?x3x4xf32>, index) -> tensor<?x?xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes);
  let assemblyFormat = "$input `to` custom<DynamicIndexList>($sizes, $static_sizes)" # types;
  let hasFolder = 1;
}

def Weft_TransposeOp : Weft_MapOp<"transpose", [Weft_Differentiable, Weft_View, Weft_Expands], ["preferredOrder"]> {
  let summary = "Permutes the axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the input, as in `torch.permute`.

    - (C1) The permutation names each axis once.

    ```mlir
    %y = weft.transpose %x [0, 3, 1, 2] : (tensor<1x8x9x3xf32>) -> tensor<1x3x8x9xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$input $permutation" # types;
  let hasFolder = 1;
  let extraClassDeclaration = "::llvm::SmallVector<int64_t> positiveAxes();";
}

def Weft_SliceOp : Weft_MapOp<"slice", [Weft_Differentiable, Weft_View, Weft_Expands, AttrSizedOperandSegments]> {
  let summary = "Every step-th element from start to before stop";
  let description = [{
    `x[start:stop:step]` as in Python, along each of `axes`: a negative start or stop counts from
    the end, and both are clamped to the axis. Steps are 1 by default, and may be negative.

    - (C1) The axes are in range and distinct.
    - (C2) There is one start, stop and step for each.
    - (C3) No step is 0, or beyond 2^40 in magnitude.

    ```mlir
    %y = weft.slice %x axes = [1] starts = [1] stops = [-1] steps = [2]
        : (tensor<4x9xf32>) -> tensor<4x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Index>:$starts, Variadic<Index>:$stops,
      DenseI64ArrayAttr:$axes, DenseI64ArrayAttr:$static_starts, DenseI64ArrayAttr:$static_stops,
      OptionalAttr<DenseI64ArrayAttr>:$steps);
  let assemblyFormat = [{
    $input `axes` `=` $axes `starts` `=` custom<Bounds>($starts, $static_starts)
    `stops` `=` custom<Bounds>($stops, $static_stops) (`steps` `=` custom<Array>($steps)^)?
  }] # types;
  let hasFolder = 1;
}

def Weft_BroadcastToOp : Weft_MapOp<"broadcast_to", [Weft_Differentiable, Weft_View, Weft_Expands]> {
  let summary = "Repeats the axes of size 1, and adds axes in front";
  let description = [{
    The number -1 keeps the input's size, as in `torch.Tensor.expand`.

    - (C1) There are at least as many sizes as the input has axes. None is negative, but for a -1
      at an axis that the input has.
    - (C2) Counted from the last, each size of the input is 1 or the result's.

    ```mlir
    %y = weft.broadcast_to %x sizes = [%n, -1, 4] : (tensor<3x1xf32>, index) -> tensor<?x3x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes);
  let assemblyFormat = "$input `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)" # types;
  let hasFolder = 1;
}

def Weft_ConcatOp : Weft_MapOp<"concat", [Weft_Differentiable, Weft_Expands,
    DeclareOpInterfaceMethods<Weft_AnchorOpInterface, ["ownsLoops"]>]> {
  let summary = "Joins tensors along an axis";
  let description = [{
    Beside a masked input, every element of a plain one is valid.

    - (C1) There is at least one input, and all have one rank and one dtype.
    - (C2) The axis is in range.
    - (C3) The inputs agree in every other size.

    ```mlir
    %z = weft.concat %x, %y axis = -1 : (tensor<4x1xf32>, tensor<4x2xf32>) -> tensor<4x3xf32>
    ```
  }];
  let arguments = (ins Variadic<Weft_Tensor>:$inputs, I64Attr:$axis);
  let assemblyFormat = "$inputs `axis` `=` $axis" # types;
  let hasFolder = 1;
  let extraClassDeclaration = "int64_t positiveAxis();";
}

def Weft_PadMode : Weft_Enum<"PadMode", "what lies beyond an edge",
    ["Constant", "Reflect", "Symmetric", "Replicate", "Wrap", "Masked"],
    ["constant", "reflect", "symmetric", "replicate", "wrap", "masked"]>;

def Weft_PadOp : Weft_MapOp<"pad", [Weft_Differentiable, Weft_Expands, AttrSizedOperandSegments], ["cost"]> {
  let summary = "Extends or crops each axis at both ends";
  let description = [{
    Along each axis, element `i` of the result is element `i - low` of the input, extended without
    end by the mode, so a pad wider than the axis keeps folding. A negative amount crops.

    | mode | `[1, 2, 3]` with 2 on each side |
    |---|---|
    | `constant` (default) | `v v 1 2 3 v v` |
    | `reflect` | `3 2 1 2 3 2 1` |
    | `symmetric` | `2 1 1 2 3 3 2` |
    | `replicate` | `1 1 1 2 3 3 3` |
    | `wrap` | `2 3 1 2 3 1 2` |
    | `masked` | `-- -- 1 2 3 -- --` |

    As in PyTorch, `wrap` crops first and repeats what is left; the other modes extend the uncropped
    input. `value` is 0 by default, and is converted to the input's dtype as by `to`. The mask is
    padded as the data is, and `constant` adds valid elements unless `value` is masked. With `masked`
    the result is masked even for a plain input.

    - (C1) `low` and `high` have one entry for each axis.
    - (C2) No size of the result is negative, and no amount is beyond 2^40 in magnitude.
    - (C3) Only `constant` and `masked` can extend an empty axis.
    - (C4) `value` has rank 0, and comes only with `constant`.

    ```mlir
    %y = weft.pad %x low = [0, 1] high = [0, %r] mode = reflect
        : (tensor<4x3xf32>, index) -> tensor<4x?xf32>
    %z = weft.pad %x, %v low = [1, 1] high = [1, -1]
        : (tensor<4x3xf32>, tensor<f32>) -> tensor<6x3xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Optional<Weft_Tensor>:$value, Variadic<Index>:$low,
      Variadic<Index>:$high, DenseI64ArrayAttr:$static_low, DenseI64ArrayAttr:$static_high,
      DefaultValuedAttr<Weft_PadMode, "PadMode::Constant">:$mode);
  let assemblyFormat = [{
    $input (`,` $value^)? `low` `=` custom<DynamicIndexList>($low, $static_low)
    `high` `=` custom<DynamicIndexList>($high, $static_high) oilist(`mode` `=` $mode)
  }] # types;
  let hasFolder = 1;
}

#endif
