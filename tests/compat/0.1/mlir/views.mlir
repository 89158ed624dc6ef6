// Views, pads, arithmetic on sizes, and the attributes of parameters.
!x = tensor<2x?xf32>

func.func @views(
    %x: !x {weft.name = "x", weft.sizes = ["", "N"]},
    %y: !x {weft.name = "y", weft.sizes = ["", "N"], weft.layout = #weft.layout<[1, 0]>},
    %row: tensor<3xf32> {weft.name = "row", weft.layout = #weft.layout<[0], strided>},
    %image: tensor<1x2x2x2xf32> {weft.name = "image", weft.layout = #weft.layout<[0, 2, 3, 1], pitched>},
    %pads: tensor<2xi32> {weft.name = "pads", weft.device = "cpu", weft.layout = #weft.layout<[0], dense>})
    -> (tensor<i64> {weft.name = "count"}, tensor<2x?xi32> {weft.name = "iota"},
        tensor<?x?xf32> {weft.name = "reshaped"},
        tensor<?x2xf32> {weft.name = "transposed", weft.layout = #weft.layout<[1, 0]>},
        tensor<2x?xf32> {weft.name = "sliced"}, tensor<?x3xf32> {weft.name = "repeated"},
        tensor<4x?xf32> {weft.name = "joined", weft.device = "cpu"},
        tensor<?xf32> {weft.name = "constant"}, tensor<7xf32> {weft.name = "reflect"},
        tensor<7xf32> {weft.name = "symmetric"}, tensor<7xf32> {weft.name = "replicate"},
        tensor<7xf32> {weft.name = "wrap"}, !weft.masked<7xf32> {weft.name = "masked"},
        tensor<1x2x2x2xf32> {weft.name = "copied"}, tensor<1x2x2x2xf64> {weft.name = "planes"},
        tensor<1x2x2x2xf32> {weft.name = "pixels"}) {
  %n = weft.size %x, 1 : !x
  %left = weft.item %pads[0] : tensor<2xi32> -> index
  %two = arith.constant 2 : index
  %more = arith.addi %n, %two : index
  %fewer = arith.subi %n, %left : index
  %area = arith.muli %more, %fewer : index
  %down = arith.floordivsi %area, %n : index
  %up = arith.ceildivsi %area, %n : index
  %least = arith.minsi %down, %up : index
  %most = arith.maxsi %down, %up : index
  %checked = weft.within %least, %two, %most "the count" : (index, index, index) -> index
  %count = weft.from_size %checked : (index) -> tensor<i64>
  %iota = weft.iota sizes = [2, %most] axis = 1 : (index) -> tensor<2x?xi32>

  %reshaped = weft.reshape %x to [%n, -1] : (!x, index) -> tensor<?x?xf32>
  %transposed = weft.transpose %y [1, 0] : (!x) -> tensor<?x2xf32>
  %sliced = weft.slice %x axes = [0, 1] starts = [-1, %left] stops = [-3, %n] steps = [-1, 1]
      : (!x, index, index) -> tensor<2x?xf32>
  %repeated = weft.broadcast_to %row sizes = [%fewer, -1]
      : (tensor<3xf32>, index) -> tensor<?x3xf32>
  %joined = weft.concat %x, %y axis = 0 : (!x, !x) -> tensor<4x?xf32>

  %nine = weft.constant dense<9.0> : tensor<f32>
  %constant = weft.pad %row, %nine low = [%left] high = [-1] mode = constant
      : (tensor<3xf32>, tensor<f32>, index) -> tensor<?xf32>
  %reflect = weft.pad %row low = [2] high = [2] mode = reflect : (tensor<3xf32>) -> tensor<7xf32>
  %symmetric = weft.pad %row low = [2] high = [2] mode = symmetric
      : (tensor<3xf32>) -> tensor<7xf32>
  %replicate = weft.pad %row low = [2] high = [2] mode = replicate
      : (tensor<3xf32>) -> tensor<7xf32>
  %wrap = weft.pad %row low = [2] high = [2] mode = wrap : (tensor<3xf32>) -> tensor<7xf32>
  %masked = weft.pad %row low = [2] high = [2] mode = masked
      : (tensor<3xf32>) -> !weft.masked<7xf32>

  %copied = weft.to %image memory_format = preserve device = "default" copy
      : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %planes = weft.to %image memory_format = contiguous device = "cpu" non_blocking
      : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf64>
  %pixels = weft.to %planes memory_format = channels_last device = "cpu:0"
      : (tensor<1x2x2x2xf64>) -> tensor<1x2x2x2xf32>

  return %count, %iota, %reshaped, %transposed, %sliced, %repeated, %joined, %constant, %reflect,
      %symmetric, %replicate, %wrap, %masked, %copied, %planes, %pixels
      : tensor<i64>, tensor<2x?xi32>, tensor<?x?xf32>, tensor<?x2xf32>, tensor<2x?xf32>,
        tensor<?x3xf32>, tensor<4x?xf32>, tensor<?xf32>, tensor<7xf32>, tensor<7xf32>,
        tensor<7xf32>, tensor<7xf32>, !weft.masked<7xf32>, tensor<1x2x2x2xf32>,
        tensor<1x2x2x2xf64>, tensor<1x2x2x2xf32>
}
