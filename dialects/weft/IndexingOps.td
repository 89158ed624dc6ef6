// Ops that take or place elements by indices that a tensor holds.
#ifndef WEFT_INDEXING_OPS_TD
#define WEFT_INDEXING_OPS_TD

include "dialects/weft/Base.td"

def Weft_IndexSelectOp : Weft_TensorOp<"index_select", [Weft_Expands, Weft_Differentiable]> {
  let summary = "The slices at some indices along an axis";
  let description = [{
    - (C1) The axis is in range, and `indices` is integers of rank 1.
    - (C2) Each index is from 0 to before the axis's size. This is checked as the graph runs.

    ```mlir
    %y = weft.index_select %x, %i axis = 0 : (tensor<9x4xf32>, tensor<2xi64>) -> tensor<2x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$indices, I64Attr:$axis);
  let assemblyFormat = "$input `,` $indices `axis` `=` $axis" # types;
}

def Weft_IndexSumOp : Weft_TensorOp<"index_sum", [Weft_Expands, Weft_Differentiable]> {
  let summary = "Zeros, to which each slice of the input is added at its index";
  let description = [{
    The axis gets the size in `sizes`. Slices with one index may be added in any order. Masked elements
    are skipped, and a result to which nothing valid is added is masked.

    - (C1) The axis is in range, and `indices` is integers of rank 1, one for each slice.
    - (C2) Each index is from 0 to before the new size. This is checked as the graph runs.

    ```mlir
    %y = weft.index_sum %x, %i axis = 0 sizes = [9] : (tensor<2x4xf32>, tensor<2xi64>) -> tensor<9x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$indices, Variadic<Index>:$sizes,
      I64Attr:$axis, DenseI64ArrayAttr:$static_sizes);
  let assemblyFormat = [{
    $input `,` $indices `axis` `=` $axis `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)
  }] # types;
}

def Weft_GatherOp : Weft_TensorOp<"gather", [Weft_Expands, Weft_Differentiable]> {
  let summary = "The elements at some indices along an axis";
  let description = [{
    As `torch.gather`. The result has the shape of `indices`. For axis 0, its element `[i, j]` is
    `input[indices[i, j], j]`. Data and mask move alike.

    - (C1) The axis is in range, and `indices` is integers of the input's rank.
    - (C2) Along each other axis, `indices` is no longer than the input.
    - (C3) Each index is from 0 to before the axis's size. This is checked as the graph runs.

    ```mlir
    %y = weft.gather %x, %i axis = 1 : (tensor<4x9xf32>, tensor<4x2xi64>) -> tensor<4x2xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$indices, I64Attr:$axis);
  let assemblyFormat = "$input `,` $indices `axis` `=` $axis" # types;
}

def Weft_ScatterReduce : Weft_Enum<"ScatterReduce", "what becomes of an element that a value is sent to",
    ["None", "Sum", "Prod", "Amax", "Amin"], ["none", "sum", "prod", "amax", "amin"]>;

def Weft_ScatterOp : Weft_TensorOp<"scatter", [Weft_Expands, Weft_Differentiable]> {
  let summary = "The input, with each of the values sent to its index along an axis";
  let description = [{
    As `torch.scatter`, or `torch.scatter_reduce` with `include_self`. For axis 0, `values[i, j]` is
    sent to the element `[indices[i, j], j]`.

    | `reduce` | the element becomes | masks |
    |---|---|---|
    | `none` (default) | the last value that is sent to it | Data and mask move alike. |
    | `sum`, `prod`, `amax`, `amin` | that reduction of itself and the values | Masked ones are skipped, and it is masked if all are. |

    `f16` and `bf16` are combined in `f32` and rounded once. Integers wrap. For bools, `sum` and `amax`
    are or, and `prod` and `amin` are and. No result depends on the threads.

    (C1) to (C3) are those of `gather`.

    - (C4) `values` has the input's dtype, and the shape of `indices`.
    - (C5) `amax` and `amin` do not take complex numbers.

    ```mlir
    %y = weft.scatter %x, %i, %v axis = 1 reduce = sum
        : (tensor<4x9xf32>, tensor<4x2xi64>, tensor<4x2xf32>) -> tensor<4x9xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$indices, Weft_Tensor:$values, I64Attr:$axis,
      DefaultValuedAttr<Weft_ScatterReduce, "ScatterReduce::None">:$reduce);
  let assemblyFormat = [{
    $input `,` $indices `,` $values `axis` `=` $axis oilist(`reduce` `=` $reduce)
  }] # types;
}

def Weft_TopkIndicesOp : Weft_TensorOp<"topk_indices", [Weft_Expands]> {
  let summary = "Where the `k` largest or smallest elements along an axis are, in order";
  let description = [{
    The `i64` indices of `torch.topk`. A `gather` gives the values, and with the whole axis as `k` the
    two are a stable sort. NaN is the largest, and -0.0 equals 0.0. Of equal elements, the first comes
    first. Masked elements come last, in the order of their indices, and the result has no mask.

    - (C1) The axis is in range, and the input is not complex.
    - (C2) `k` has one entry, from 0 to the axis's size.

    ```mlir
    %i = weft.topk_indices %x axis = -1 k = [5] : (tensor<4x1000xf32>) -> tensor<4x5xi64>
    %j = weft.topk_indices %x axis = 0 k = [%k] smallest : (tensor<4x1000xf32>, index) -> tensor<?x1000xi64>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Variadic<Index>:$k, I64Attr:$axis,
      DenseI64ArrayAttr:$static_k, UnitAttr:$smallest);
  let assemblyFormat = [{
    $input `axis` `=` $axis `k` `=` custom<DynamicIndexList>($k, $static_k) (`smallest` $smallest^)?
  }] # types;
}

#endif
