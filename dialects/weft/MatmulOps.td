#ifndef WEFT_MATMUL_OPS_TD
#define WEFT_MATMUL_OPS_TD

include "dialects/weft/Base.td"

def Weft_MatmulOp : Weft_TensorOp<"matmul", [Weft_Differentiable, Weft_Expands]> {
  let summary = "The matrix product, as `torch.matmul` gives it";
  let description = [{
    (batch..., M, K) times (batch..., K, N) gives (batch..., M, N), and the batch axes broadcast. An
    operand of rank 1 is a row on the left or a column on the right, and its axis leaves the result.
    `f16` and `bf16` accumulate in `f32`. Integers keep their dtype and wrap around.

    Only the terms that are valid on both sides are summed, and a result with none is masked. A valid
    NaN or infinity that meets a masked element does not reach the result.

    - (C1) Each operand has rank 1 to 9, and both have one dtype, which is not bool.
    - (C2) The two sizes K are equal.
    - (C3) The batch axes broadcast.

    ```mlir
    %z = weft.matmul %x, %y : (!weft.masked<5x2x3xf32>, tensor<3x4xf32>) -> !weft.masked<5x2x4xf32>
    ```
  }];
  let arguments = (ins Weft_Tensor:$x, Weft_Tensor:$y);
  let assemblyFormat = "operands" # types;
}

def Weft_EinsumOp : Weft_TensorOp<"einsum", [Weft_Differentiable, Weft_Expands]> {
  let summary = "A sum of products, as `torch.einsum` gives it";
  let description = [{
    The equation has a term for each operand, with a letter for each axis, and may end in `->` and the
    result's term. Spaces are ignored. The operands are multiplied, and summed over each letter that
    the result lacks. A letter that a term repeats takes the diagonal. `...` stands for the axes that
    have no letter, aligned from the last; if the result lacks it, they are summed too. Without `->`,
    the result has `...` and then the letters that occur once, in ASCII order.

    Operands are taken in pairs from the left, each as a `matmul`, so their order decides the cost.
    Dtypes and masks are as for `matmul`, and `f16` and `bf16` are rounded only at the end.

    - (C1) There is an operand, and all have one dtype, which is not bool.
    - (C2) Each term holds letters and at most one `...`, and fits its operand's rank.
    - (C3) The result's letters are distinct, and occur in an operand.
    - (C4) A letter's sizes are equal within an operand. Between operands they broadcast, as do those
      of `...`.
    - (C5) No operand and no product of a pair has more than 12 axes.

    ```mlir
    %z = weft.einsum "bij,bkj->bik" %x, %y
        : (tensor<5x2x3xf32>, tensor<5x4x3xf32>) -> tensor<5x2x4xf32>
    ```
  }];
  let arguments = (ins StrAttr:$equation, Variadic<Weft_Tensor>:$inputs);
  let assemblyFormat = "$equation $inputs" # types;
}

def Weft_AttentionOp : Weft_TensorOp<"attention", [Weft_Differentiable, Weft_Expands]> {
  let summary = "Scaled dot-product attention";
  let description = [{
    `softmax(query @ transpose(key) * scale + mask) @ value`. Query (batch..., L, E), key
    (batch..., S, E) and value (batch..., S, Ev) give (batch..., L, Ev). `scale` is `1 / sqrt(E)` by
    default. `f16` and `bf16` are computed in `f32`.

    A float `mask` is added to the scores. A query does not see a key where a float `mask` is negative
    infinity, where a bool one is false, or with `causal` where the key's index is above its own. Such a
    key and its value do not reach that query's result, even if they hold NaN. A query that sees no key
    gives zeros.

    - (C1) Query, key and value have rank 2 to 9 and one float dtype.
    - (C2) The two sizes E are equal, and so are the two sizes S.
    - (C3) The batch axes broadcast.
    - (C4) `mask` is bool or float, and broadcasts to (batch..., L, S).
    - (C5) `scale` is finite.

    ```mlir
    %y = weft.attention %q, %k, %v mask = %m causal
        : (tensor<2x5x8xf32>, tensor<2x7x8xf32>, tensor<2x7x4xf32>, tensor<2x1x7xi1>) -> tensor<2x5x4xf32>
    ```
  }];
  let arguments = (ins Weft_Plain:$query, Weft_Plain:$key, Weft_Plain:$value,
      Optional<Weft_Plain>:$mask, UnitAttr:$causal, OptionalAttr<F64Attr>:$scale);
  let assemblyFormat = [{
    $query `,` $key `,` $value (`mask` `=` $mask^)?
    oilist(`causal` $causal | `scale` `=` custom<Number>($scale))
  }] # types;
}

#endif
