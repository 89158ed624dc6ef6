// Reductions, masks and indexing.
!x = tensor<2x4xf32>
!m = !weft.masked<2x4xf32>
!r = !weft.masked<2x1xf32>

func.func @reductions(
    %x: !x {weft.name = "x"}, %m: !m {weft.name = "m"},
    %valid: tensor<4xi1> {weft.name = "valid"}, %lengths: tensor<2xi64> {weft.name = "lengths"},
    %coo: tensor<2x3xi64> {weft.name = "coo"}, %starts: tensor<3xi32> {weft.name = "starts"},
    %at: tensor<3xi32> {weft.name = "at"}, %values: tensor<3xf32> {weft.name = "values"},
    %places: tensor<2x2xi64> {weft.name = "places"}, %sent: tensor<2x2xf32> {weft.name = "sent"})
    -> (!weft.masked<20x1xf32> {weft.name = "floats"}, tensor<2x1xi64> {weft.name = "argmin"},
        tensor<2x1xi64> {weft.name = "argmax"}, tensor<2x1xi1> {weft.name = "all"},
        tensor<2x1xi1> {weft.name = "any"}, tensor<f32> {weft.name = "total"},
        tensor<1x1xf32> {weft.name = "matrix_norm"}, !m {weft.name = "cumsum"},
        tensor<i1> {weft.name = "equal"}, tensor<4xf32> {weft.name = "sum_to"},
        !m {weft.name = "masked"}, !m {weft.name = "numbers"}, !m {weft.name = "ragged"},
        !m {weft.name = "from_coo"}, !m {weft.name = "from_csr"}, !x {weft.name = "data"},
        tensor<2x4xi1> {weft.name = "mask"}, !x {weft.name = "filled"},
        tensor<2x3xf32> {weft.name = "selected"}, tensor<4xf32> {weft.name = "index_sum"},
        tensor<2x2xf32> {weft.name = "gathered"}, !x {weft.name = "scatter_none"},
        !x {weft.name = "scatter_sum"}, !x {weft.name = "scatter_prod"},
        !x {weft.name = "scatter_amax"}, !x {weft.name = "scatter_amin"},
        tensor<2x2xi64> {weft.name = "largest"}, tensor<2x3xi64> {weft.name = "smallest"}) {
  %sum = weft.sum %m axes = [1] keepdim : (!m) -> !r
  %prod = weft.prod %m axes = [1] keepdim : (!m) -> !r
  %mean = weft.mean %m axes = [1] keepdim : (!m) -> !r
  %amin = weft.amin %m axes = [1] keepdim : (!m) -> !r
  %amax = weft.amax %m axes = [1] keepdim : (!m) -> !r
  %median = weft.median %m axes = [1] keepdim : (!m) -> !r
  %logsumexp = weft.logsumexp %m axes = [1] keepdim : (!m) -> !r
  %var = weft.var %m axes = [1] keepdim correction = 0 : (!m) -> !r
  %std = weft.std %m axes = [1] keepdim correction = 0.5 : (!m) -> !r
  %norm = weft.norm %m axes = [1] keepdim ord = inf : (!m) -> !r
  %floats = weft.concat %sum, %prod, %mean, %amin, %amax, %median, %logsumexp, %var, %std, %norm
      axis = 0
      : (!r, !r, !r, !r, !r, !r, !r, !r, !r, !r) -> !weft.masked<20x1xf32>

  %argmin = weft.argmin %x axes = [1] keepdim : (!x) -> tensor<2x1xi64>
  %argmax = weft.argmax %x axes = [1] keepdim : (!x) -> tensor<2x1xi64>
  %all = weft.all %x axes = [1] keepdim : (!x) -> tensor<2x1xi1>
  %any = weft.any %x axes = [1] keepdim : (!x) -> tensor<2x1xi1>
  %total = weft.sum %x : (!x) -> tensor<f32>
  %matrix_norm = weft.matrix_norm %x axes = [0, 1] keepdim ord = 1 : (!x) -> tensor<1x1xf32>
  %cumsum = weft.cumsum %m axis = -1 : (!m) -> !m
  %equal = weft.equal %x, %m : (!x, !m) -> tensor<i1>
  %sum_to = weft.sum_to %x sizes = [4] : (!x) -> tensor<4xf32>

  %masked = weft.masked_tensor %x, %valid : (!x, tensor<4xi1>) -> !m
  %logs = weft.log %x : (!x) -> !x
  %numbers = weft.from_nans %logs : (!x) -> !m
  %ragged = weft.from_lengths %x, %lengths axis = 1 : (!x, tensor<2xi64>) -> !m
  %from_coo = weft.from_coo %coo, %values sizes = [2, 4] : (tensor<2x3xi64>, tensor<3xf32>) -> !m
  %from_csr = weft.from_csr %starts, %at, %values sizes = [2, 4]
      : (tensor<3xi32>, tensor<3xi32>, tensor<3xf32>) -> !m
  %data = weft.get_data %m : (!m) -> !x
  %mask = weft.get_mask %m : (!m) -> tensor<2x4xi1>
  %filled = weft.to_tensor %m, %total : (!m, tensor<f32>) -> !x

  %selected = weft.index_select %x, %at axis = 1 : (!x, tensor<3xi32>) -> tensor<2x3xf32>
  %index_sum = weft.index_sum %values, %at axis = 0 sizes = [4]
      : (tensor<3xf32>, tensor<3xi32>) -> tensor<4xf32>
  %gathered = weft.gather %x, %places axis = 1 : (!x, tensor<2x2xi64>) -> tensor<2x2xf32>
  %scatter_none = weft.scatter %x, %places, %sent axis = 1 reduce = none
      : (!x, tensor<2x2xi64>, tensor<2x2xf32>) -> !x
  %scatter_sum = weft.scatter %x, %places, %sent axis = 1 reduce = sum
      : (!x, tensor<2x2xi64>, tensor<2x2xf32>) -> !x
  %scatter_prod = weft.scatter %x, %places, %sent axis = 1 reduce = prod
      : (!x, tensor<2x2xi64>, tensor<2x2xf32>) -> !x
  %scatter_amax = weft.scatter %x, %places, %sent axis = 1 reduce = amax
      : (!x, tensor<2x2xi64>, tensor<2x2xf32>) -> !x
  %scatter_amin = weft.scatter %x, %places, %sent axis = 1 reduce = amin
      : (!x, tensor<2x2xi64>, tensor<2x2xf32>) -> !x
  %largest = weft.topk_indices %x axis = -1 k = [2] : (!x) -> tensor<2x2xi64>
  %smallest = weft.topk_indices %m axis = 1 k = [3] smallest : (!m) -> tensor<2x3xi64>

  return %floats, %argmin, %argmax, %all, %any, %total, %matrix_norm, %cumsum, %equal, %sum_to,
      %masked, %numbers, %ragged, %from_coo, %from_csr, %data, %mask, %filled, %selected,
      %index_sum, %gathered, %scatter_none, %scatter_sum, %scatter_prod, %scatter_amax,
      %scatter_amin, %largest, %smallest
      : !weft.masked<20x1xf32>, tensor<2x1xi64>, tensor<2x1xi64>, tensor<2x1xi1>, tensor<2x1xi1>,
        tensor<f32>, tensor<1x1xf32>, !m, tensor<i1>, tensor<4xf32>, !m, !m, !m, !m, !m, !x,
        tensor<2x4xi1>, !x, tensor<2x3xf32>, tensor<4xf32>, tensor<2x2xf32>, !x, !x, !x, !x, !x,
        tensor<2x2xi64>, tensor<2x3xi64>
}
