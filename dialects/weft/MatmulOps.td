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

#endif
