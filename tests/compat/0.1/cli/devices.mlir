!x = tensor<2x3xf32>

func.func @devices(%x: !x {weft.device = "cpu"}) -> (!x {weft.device = "cuda:1"}) {
  %first = weft.to %x device = "cuda" non_blocking : (!x) -> !x
  %negated = weft.neg %first : (!x) -> !x
  %second = weft.to %negated device = "cuda:1" : (!x) -> !x
  return %second : !x
}
