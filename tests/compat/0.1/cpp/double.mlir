func.func @double(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = weft.add %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
