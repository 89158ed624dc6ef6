// Convolutions, pools, matrix products and norms.
!x = tensor<1x2x6xf32>
!last = tensor<1x6x2xf32>

func.func @layers(
    %x: !x {weft.name = "x"}, %m: !weft.masked<1x2x6xf32> {weft.name = "m"},
    %last: !last {weft.name = "last"}, %w: tensor<2x2x3xf32> {weft.name = "w"},
    %w_last: tensor<2x1x2xf32> {weft.name = "w_last"}, %c: tensor<2xf32> {weft.name = "c"},
    %v: tensor<2xf32> {weft.name = "v"}, %s: tensor<6xf32> {weft.name = "s"},
    %k: tensor<1x3x6xf32> {weft.name = "k"}, %seen: tensor<2x3xi1> {weft.name = "seen"})
    -> (tensor<1x2x3xf32> {weft.name = "conv"}, !last {weft.name = "same"},
        !weft.masked<1x2x4xf32> {weft.name = "partial"},
        tensor<1x11x2xf32> {weft.name = "conv_dx"}, tensor<2x1x2xf32> {weft.name = "conv_dw"},
        tensor<1x4x2xf32> {weft.name = "max"}, tensor<1x4x2xi64> {weft.name = "winners"},
        tensor<1x4x2xf32> {weft.name = "taken"}, tensor<1x6x2xf32> {weft.name = "max_dx"},
        tensor<1x4x2xf32> {weft.name = "average"}, tensor<1x6x2xf32> {weft.name = "average_dx"},
        !weft.masked<1x2x3xf32> {weft.name = "halved"},
        !weft.masked<1x2xf32> {weft.name = "product"}, tensor<1x2x3xf32> {weft.name = "scores"},
        tensor<1x2x6xf32> {weft.name = "attended"},
        !weft.masked<1x2x6xf32> {weft.name = "softmax"}, !x {weft.name = "log_softmax"},
        !x {weft.name = "layer_norm"}, !x {weft.name = "rms_norm"},
        !x {weft.name = "instance_norm"}, !x {weft.name = "group_norm"},
        !x {weft.name = "batch_norm"}) {
  %conv = weft.conv %x, %w, %c low = [1] high = [2] strides = [2] dilations = [2] format = nchw
      : (!x, tensor<2x2x3xf32>, tensor<2xf32>) -> tensor<1x2x3xf32>
  %same = weft.conv %last, %w_last padding = same groups = 2 format = nhwc
      : (!last, tensor<2x1x2xf32>) -> !last
  %partial = weft.conv %m, %w padding = valid rescale
      : (!weft.masked<1x2x6xf32>, tensor<2x2x3xf32>) -> !weft.masked<1x2x4xf32>
  %conv_dx = weft.conv_transpose %last, %w_last sizes = [11] low = [1] strides = [2] dilations = [2]
      groups = 2 format = nhwc
      : (!last, tensor<2x1x2xf32>) -> tensor<1x11x2xf32>
  %dy = weft.slice %last axes = [1] starts = [0] stops = [3] : (!last) -> tensor<1x3x2xf32>
  %conv_dw = weft.conv_filter_grad %last, %dy sizes = [2] low = [1] strides = [2] dilations = [2]
      groups = 2 format = nhwc
      : (!last, tensor<1x3x2xf32>) -> tensor<2x1x2xf32>

  %max = weft.max_pool %last window = [2] strides = [2] low = [1] high = [1] dilations = [2]
      ceil_mode format = nhwc
      : (!last) -> tensor<1x4x2xf32>
  %winners = weft.max_pool_indices %last window = [2] strides = [2] low = [1] high = [1]
      dilations = [2] ceil_mode format = nhwc
      : (!last) -> tensor<1x4x2xi64>
  %taken = weft.max_pool_take %last, %same window = [2] strides = [2] low = [1] high = [1]
      dilations = [2] ceil_mode format = nhwc
      : (!last, !last) -> tensor<1x4x2xf32>
  %max_dx = weft.maxpool_grad %last, %max window = [2] strides = [2] low = [1] high = [1]
      dilations = [2] ceil_mode format = nhwc
      : (!last, tensor<1x4x2xf32>) -> tensor<1x6x2xf32>
  %average = weft.avg_pool %last window = [2] strides = [2] low = [1] high = [1] dilations = [2]
      ceil_mode format = nhwc exclude_padding
      : (!last) -> tensor<1x4x2xf32>
  %average_dx = weft.avgpool_grad %last, %max window = [2] strides = [2] low = [1] high = [1]
      dilations = [2] ceil_mode format = nhwc exclude_padding
      : (!last, tensor<1x4x2xf32>) -> tensor<1x6x2xf32>
  %halved = weft.avg_pool %m window = [2] : (!weft.masked<1x2x6xf32>) -> !weft.masked<1x2x3xf32>

  %product = weft.matmul %m, %s : (!weft.masked<1x2x6xf32>, tensor<6xf32>) -> !weft.masked<1x2xf32>
  %scores = weft.einsum "bij,bkj->bik" %x, %k : (!x, tensor<1x3x6xf32>) -> tensor<1x2x3xf32>
  %attended = weft.attention %x, %k, %k mask = %seen causal scale = 0.5
      : (!x, tensor<1x3x6xf32>, tensor<1x3x6xf32>, tensor<2x3xi1>) -> tensor<1x2x6xf32>

  %softmax = weft.softmax %m axis = -1 : (!weft.masked<1x2x6xf32>) -> !weft.masked<1x2x6xf32>
  %log_softmax = weft.log_softmax %x axis = 1 : (!x) -> !x
  %layer_norm = weft.layer_norm %x weight = %s bias = %s axis = 2 eps = 1.0e-2
      : (!x, tensor<6xf32>, tensor<6xf32>) -> !x
  %rms_norm = weft.rms_norm %x weight = %s bias = %s axis = -1 eps = 1.0e-2
      : (!x, tensor<6xf32>, tensor<6xf32>) -> !x
  %instance_norm = weft.instance_norm %x weight = %v bias = %c eps = 1.0e-2
      : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  %group_norm = weft.group_norm %x groups = 1 weight = %v bias = %c eps = 1.0e-2
      : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  %batch_norm = weft.batch_norm %x mean = %c variance = %v weight = %v bias = %c eps = 1.0e-2
      : (!x, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> !x

  return %conv, %same, %partial, %conv_dx, %conv_dw, %max, %winners, %taken, %max_dx, %average,
      %average_dx, %halved, %product, %scores, %attended, %softmax, %log_softmax, %layer_norm,
      %rms_norm, %instance_norm, %group_norm, %batch_norm
      : tensor<1x2x3xf32>, !last, !weft.masked<1x2x4xf32>, tensor<1x11x2xf32>, tensor<2x1x2xf32>,
        tensor<1x4x2xf32>, tensor<1x4x2xi64>, tensor<1x4x2xf32>, tensor<1x6x2xf32>,
        tensor<1x4x2xf32>, tensor<1x6x2xf32>, !weft.masked<1x2x3xf32>, !weft.masked<1x2xf32>,
        tensor<1x2x3xf32>, tensor<1x2x6xf32>, !weft.masked<1x2x6xf32>, !x, !x, !x, !x, !x, !x
}
