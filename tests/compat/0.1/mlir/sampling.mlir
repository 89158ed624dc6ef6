// Sampling, resizing and their adjoints.
!x = tensor<1x1x3x4xf32>
!g = tensor<1x1x3x2xf32>

func.func @sampling(
    %x: !x {weft.name = "x"}, %grid: !g {weft.name = "grid"},
    %theta: tensor<1x2x3xf32> {weft.name = "theta"}, %dy: tensor<1x1x1x3xf32> {weft.name = "dy"},
    %row: tensor<1x5xf32> {weft.name = "row"}, %zoom: tensor<1xf32> {weft.name = "zoom"},
    %width: tensor<1xi64> {weft.name = "width"})
    -> (tensor<1x1x1x3xf32> {weft.name = "plain"}, tensor<1x1x1x3xf32> {weft.name = "filled"},
        tensor<1x1x1x3xf32> {weft.name = "nearest"}, tensor<1x1x1x3xf32> {weft.name = "bicubic"},
        tensor<1x1x1x3xf32> {weft.name = "slope"},
        !weft.masked<1x1x1x3xf32> {weft.name = "inside"},
        tensor<1x1x3x4xf32> {weft.name = "splat"}, tensor<1x2x2x2xf32> {weft.name = "affine"},
        tensor<1x1x3x2xf32> {weft.name = "corners"}, tensor<1x?xf32> {weft.name = "resized"},
        tensor<1x?xf32> {weft.name = "zoomed"}, tensor<1x?xf32> {weft.name = "doubled"},
        tensor<1x7xf32> {weft.name = "up"}, tensor<1x9xf32> {weft.name = "tie_down"},
        tensor<1x9xf32> {weft.name = "tie_up"}, tensor<1x7xf32> {weft.name = "cubic"},
        tensor<1x3xf32> {weft.name = "smooth"}, tensor<1x4xf32> {weft.name = "cropped"},
        tensor<1x3xf32> {weft.name = "back"}, tensor<1x8xf32> {weft.name = "spread"}) {
  %plain = weft.grid_sample %x, %grid : (!x, !g) -> tensor<1x1x1x3xf32>
  %filled = weft.grid_sample %x, %grid mode = bilinear padding = zeros grid_kind = normalized
      fill = 0.5 align_corners
      : (!x, !g) -> tensor<1x1x1x3xf32>
  %nearest = weft.grid_sample %x, %grid mode = nearest padding = border grid_kind = pixels
      : (!x, !g) -> tensor<1x1x1x3xf32>
  %bicubic = weft.grid_sample %x, %grid mode = bicubic padding = reflection
      : (!x, !g) -> tensor<1x1x1x3xf32>
  %slope = weft.grid_sample %x, %grid padding = wrap grid_kind = flow derivative = [1, 0]
      : (!x, !g) -> tensor<1x1x1x3xf32>
  %inside = weft.grid_sample %x, %grid padding = masked : (!x, !g) -> !weft.masked<1x1x1x3xf32>
  %splat = weft.grid_sample_grad %dy, %grid sizes = [3, 4] mode = bilinear padding = border
      grid_kind = normalized align_corners derivative = [0, 1]
      : (tensor<1x1x1x3xf32>, !g) -> tensor<1x1x3x4xf32>
  %affine = weft.affine_grid %theta sizes = [2, 2] : (tensor<1x2x3xf32>) -> tensor<1x2x2x2xf32>
  %corners = weft.affine_grid %theta sizes = [1, 3] align_corners
      : (tensor<1x2x3xf32>) -> tensor<1x1x3x2xf32>

  %n = weft.item %width[0] : tensor<1xi64> -> index
  %scale = weft.item %zoom[0] : tensor<1xf32> -> f64
  %twice = arith.constant 2.0 : f64
  %resized = weft.resize %row axes = [1] sizes = [%n] : (tensor<1x5xf32>, index) -> tensor<1x?xf32>
  %zoomed = weft.resize %row axes = [1] scales = [%scale] mode = bilinear
      coordinates = half_pixel_symmetric
      : (tensor<1x5xf32>, f64) -> tensor<1x?xf32>
  %doubled = weft.resize %row axes = [1] scales = [%twice] mode = nearest coordinates = asymmetric
      rounding = floor
      : (tensor<1x5xf32>, f64) -> tensor<1x?xf32>
  %up = weft.resize %row axes = [1] sizes = [7] coordinates = asymmetric rounding = ceil
      : (tensor<1x5xf32>) -> tensor<1x7xf32>
  %tie_down = weft.resize %row axes = [1] sizes = [9] coordinates = align_corners
      rounding = round_prefer_floor
      : (tensor<1x5xf32>) -> tensor<1x9xf32>
  %tie_up = weft.resize %row axes = [1] sizes = [9] coordinates = align_corners
      rounding = round_prefer_ceil
      : (tensor<1x5xf32>) -> tensor<1x9xf32>
  %cubic = weft.resize %row axes = [1] scales = [1.5] mode = bicubic
      coordinates = pytorch_half_pixel
      : (tensor<1x5xf32>) -> tensor<1x7xf32>
  %smooth = weft.resize %row axes = [1] sizes = [3] mode = bicubic coordinates = half_pixel
      cubic_a = -0.5 exclude_outside antialias
      : (tensor<1x5xf32>) -> tensor<1x3xf32>
  %cropped = weft.resize %row axes = [1] sizes = [4] mode = bilinear
      coordinates = tf_crop_and_resize roi = [0.25, 1.25] fill = 9.0
      : (tensor<1x5xf32>) -> tensor<1x4xf32>
  %back = weft.resize_grad %row from = [3] axes = [1] scales = [1.75] mode = nearest
      coordinates = asymmetric rounding = floor
      : (tensor<1x5xf32>) -> tensor<1x3xf32>
  %spread = weft.resize_grad %row from = [8] axes = [1] sizes = [5] mode = bicubic
      coordinates = tf_crop_and_resize roi = [0.125, 0.875] cubic_a = -0.5 exclude_outside antialias
      : (tensor<1x5xf32>) -> tensor<1x8xf32>

  return %plain, %filled, %nearest, %bicubic, %slope, %inside, %splat, %affine, %corners, %resized,
      %zoomed, %doubled, %up, %tie_down, %tie_up, %cubic, %smooth, %cropped, %back, %spread
      : tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>, tensor<1x1x1x3xf32>,
        tensor<1x1x1x3xf32>, !weft.masked<1x1x1x3xf32>, tensor<1x1x3x4xf32>, tensor<1x2x2x2xf32>,
        tensor<1x1x3x2xf32>, tensor<1x?xf32>, tensor<1x?xf32>, tensor<1x?xf32>, tensor<1x7xf32>,
        tensor<1x9xf32>, tensor<1x9xf32>, tensor<1x7xf32>, tensor<1x3xf32>, tensor<1x4xf32>,
        tensor<1x3xf32>, tensor<1x8xf32>
}
