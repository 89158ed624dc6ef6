!x = !weft.masked<2x3xf32>

func.func @masked(%x: !x {weft.name = "x"}) -> (!x {weft.name = "y"}) {
  %y = weft.neg %x : (!x) -> !x
  return %y : !x
}
