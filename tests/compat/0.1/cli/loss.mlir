!x = tensor<2x3xf32>

func.func @loss(%x: !x {weft.name = "x"}, %w: !x {weft.name = "w"})
    -> (tensor<f32> {weft.name = "loss"}) {
  %product = weft.mul %x, %w : (!x, !x) -> !x
  %loss = weft.sum %product : (!x) -> tensor<f32>
  return %loss : tensor<f32>
}
