!x = !weft.masked<?x3xf32>
!y = !weft.masked<?x2xf32>

func.func @model(%x: !x {weft.name = "x", weft.sizes = ["batch", ""]}) -> (!y {weft.name = "y"}) {
  %weights = weft.constant dense<[[1.0, 0.5], [2.0, -1.0], [3.0, 0.25]]> : tensor<3x2xf32>
  %y = weft.matmul %x, %weights : (!x, tensor<3x2xf32>) -> !y
  return %y : !y
}
