func.func @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = weft.neg %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
