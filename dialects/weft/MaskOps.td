// Into masked tensors, and out of them.
#ifndef WEFT_MASK_OPS_TD
#define WEFT_MASK_OPS_TD

include "dialects/weft/Base.td"

def Weft_MaskedTensorOp : Weft_TensorOp<"masked_tensor", [Weft_Differentiable, Weft_Expands]> {
  let summary = "Data under a mask";
  let description = [{
    If the data is masked already, an element is valid where both masks say so.

    - (C1) The mask is bool.
    - (C2) The mask broadcasts to the data's shape.

    ```mlir
    %m = weft.masked_tensor %x, %valid : (tensor<3x4xf32>, tensor<4xi1>) -> !weft.masked<3x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$data, Weft_Plain:$mask);
  let assemblyFormat = "operands" # types;
}

def Weft_FromNansOp : Weft_TensorOp<"from_nans", [Weft_Differentiable, Weft_Expands]> {
  let summary = "Masks each NaN";
  let description = [{
    A complex number is NaN if either part is. What is masked already stays so.

    ```mlir
    %m = weft.from_nans %x : (tensor<8xf32>) -> !weft.masked<8xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$data);
  let assemblyFormat = "operands" # types;
}

def Weft_FromLengthsOp : Weft_TensorOp<"from_lengths", [Weft_Differentiable, Weft_Expands]> {
  let summary = "Masks each row from its own length on";
  let description = [{
    Element `i` along `axis` is valid if `i` is less than the length. The axes of `lengths` are the
    data's first ones, with `axis` left out: (batch) for (batch, time, features) and axis 1, and also
    for (time, batch, features) and axis 0. What is masked already stays so.

    - (C1) The axis is in range.
    - (C2) `lengths` has an integer dtype and fewer axes than the data, each of size 1 or the data's.
    - (C3) Each length is from 0 to the axis's size. This is checked as the graph runs.

    ```mlir
    %m = weft.from_lengths %x, %n axis = 1
        : (tensor<2x5x8xf32>, tensor<2xi64>) -> !weft.masked<2x5x8xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$data, Weft_Plain:$lengths, I64Attr:$axis);
  let assemblyFormat = "$data `,` $lengths `axis` `=` $axis" # types;
}

def Weft_FromCooOp : Weft_TensorOp<"from_coo", [Weft_Differentiable, Weft_Expands]> {
  let summary = "A sparse tensor in coordinate form, masked where it has no entry";
  let description = [{
    As in `torch.sparse_coo_tensor`, `indices` (S, entries) places each entry along the first S axes,
    and `values` (entries, sizes after the first S...) gives it. Entries come in any order, and those
    at one place are added.

    - (C1) `indices` has rank 2 and an integer dtype, and S is static, from 1 to the number of sizes.
    - (C2) `values` has the shape above, and no size is negative.
    - (C3) Each index is from 0 to before its axis's size. This is checked as the graph runs.

    ```mlir
    %m = weft.from_coo %indices, %values sizes = [3, 4]
        : (tensor<2x?xi64>, tensor<?xf32>) -> !weft.masked<3x4xf32>
    ```
  }];
  let arguments = (ins Weft_Plain:$indices, Weft_Plain:$values, Variadic<Index>:$sizes,
      DenseI64ArrayAttr:$static_sizes);
  let assemblyFormat = [{
    $indices `,` $values `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)
  }] # types;
}

def Weft_FromCsrOp : Weft_TensorOp<"from_csr", [Weft_Differentiable, Weft_Expands]> {
  let summary = "A sparse matrix in compressed rows, masked where it has no entry";
  let description = [{
    As in `torch.sparse_csr_tensor`, row `r` holds the entries from `row_starts[r]` to before
    `row_starts[r + 1]`. `values` is (entries, sizes after the first two...). A row's columns come in
    any order, and entries at one place are added.

    - (C1) There are two sizes or more, and none is negative.
    - (C2) `row_starts` (rows + 1) and `columns` (entries) have rank 1 and integer dtypes, and
      `values` has the shape above.
    - (C3) `row_starts` begins at 0, never falls, and ends at the number of entries. Each column is
      from 0 to before the second size. This is checked as the graph runs.

    ```mlir
    %m = weft.from_csr %row_starts, %columns, %values sizes = [3, 4]
        : (tensor<4xi64>, tensor<?xi64>, tensor<?xf32>) -> !weft.masked<3x4xf32>
    ```
  }];
  let arguments = (ins Weft_Plain:$row_starts, Weft_Plain:$columns, Weft_Plain:$values,
      Variadic<Index>:$sizes, DenseI64ArrayAttr:$static_sizes);
  let assemblyFormat = [{
    $row_starts `,` $columns `,` $values `sizes` `=` custom<DynamicIndexList>($sizes, $static_sizes)
  }] # types;
}

def Weft_GetDataOp : Weft_TensorOp<"get_data", [Weft_Differentiable, Weft_Expands]> {
  let summary = "The data as a plain tensor, with 0 where it is masked";
  let description = [{
    ```mlir
    %x = weft.get_data %m : (!weft.masked<8xf32>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input);
  let assemblyFormat = "operands" # types;
}

def Weft_GetMaskOp : Weft_TensorOp<"get_mask", [Weft_Expands]> {
  let summary = "Whether each element is valid";
  let description = [{
    All true for a plain tensor.

    ```mlir
    %valid = weft.get_mask %m : (!weft.masked<8xf32>) -> tensor<8xi1>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input);
  let assemblyFormat = "operands" # types;
}

def Weft_ToTensorOp : Weft_TensorOp<"to_tensor", [Weft_Differentiable, Weft_Expands]> {
  let summary = "The data as a plain tensor, with `fill` where it is masked";
  let description = [{
    `fill` is converted to the input's dtype as by `to`.

    - (C1) `fill` broadcasts to the input's shape.

    ```mlir
    %x = weft.to_tensor %m, %fill : (!weft.masked<8xf32>, tensor<f32>) -> tensor<8xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$input, Weft_Plain:$fill);
  let assemblyFormat = "operands" # types;
}

#endif
