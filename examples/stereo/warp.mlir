// Warps the right photo of a stereo pair onto the left one, draws the edges of the result, and
// measures how far it is from the left photo. Pixels that cannot be warped are masked throughout.
!photo = tensor<500x741x3xui8>
!image = tensor<1x3x500x741xf32>
!warp = !weft.masked<1x3x500x741xf32>
!pixels = !weft.masked<500x741x3xf32>

func.func @stereo(
    %left: !photo {weft.name = "left"},
    %right: !photo {weft.name = "right"},
    %disparity: tensor<500x741xf32> {weft.name = "disparity"})
    -> (!weft.masked<500x741x3xui8> {weft.name = "warped"},
        !weft.masked<500x741xui8> {weft.name = "edges"},
        !weft.masked<f32> {weft.name = "error_before"},
        !weft.masked<f32> {weft.name = "error_after"}) {
  %floats = weft.to %right : (!photo) -> tensor<500x741x3xf32>
  %batch = weft.reshape %floats to [1, 500, 741, 3]
      : (tensor<500x741x3xf32>) -> tensor<1x500x741x3xf32>
  %image = weft.transpose %batch [0, 3, 1, 2] : (tensor<1x500x741x3xf32>) -> !image

  // The disparity is infinite where it was not measured.
  %infinity = weft.constant dense<0x7F800000> : tensor<f32>
  %known = weft.lt %disparity, %infinity : (tensor<500x741xf32>, tensor<f32>) -> tensor<500x741xi1>
  %measured = weft.masked_tensor %disparity, %known
      : (tensor<500x741xf32>, tensor<500x741xi1>) -> !weft.masked<500x741xf32>

  // What the left camera sees at x, the right one sees at x - disparity, in the same row. A sample
  // is masked where the disparity is, and where it leaves the right photo.
  %column = weft.reshape %measured to [1, 500, 741, 1]
      : (!weft.masked<500x741xf32>) -> !weft.masked<1x500x741x1xf32>
  %dx = weft.neg %column : (!weft.masked<1x500x741x1xf32>) -> !weft.masked<1x500x741x1xf32>
  %flow = weft.pad %dx low = [0, 0, 0, 0] high = [0, 0, 0, 1]
      : (!weft.masked<1x500x741x1xf32>) -> !weft.masked<1x500x741x2xf32>
  %warp = weft.grid_sample %image, %flow padding = masked grid_kind = flow
      : (!image, !weft.masked<1x500x741x2xf32>) -> !warp
  %interleaved = weft.transpose %warp [0, 2, 3, 1] : (!warp) -> !weft.masked<1x500x741x3xf32>
  %pixels = weft.reshape %interleaved to [500, 741, 3] : (!weft.masked<1x500x741x3xf32>) -> !pixels

  // A conversion to u8 saturates and truncates, so adding a half rounds.
  %half = weft.constant dense<0.5> : tensor<f32>
  %rounded = weft.add %pixels, %half : (!pixels, tensor<f32>) -> !pixels
  %warped = weft.to %rounded : (!pixels) -> !weft.masked<500x741x3xui8>

  // The photometric error: the mean distance from the left photo, over the valid pixels alone.
  %valid = weft.get_mask %pixels : (!pixels) -> tensor<500x741x3xi1>
  %unmoved = weft.masked_tensor %floats, %valid
      : (tensor<500x741x3xf32>, tensor<500x741x3xi1>) -> !pixels
  %offset_before = weft.sub %unmoved, %left : (!pixels, !photo) -> !pixels
  %distance_before = weft.abs %offset_before : (!pixels) -> !pixels
  %error_before = weft.mean %distance_before : (!pixels) -> !weft.masked<f32>
  %offset_after = weft.sub %pixels, %left : (!pixels, !photo) -> !pixels
  %distance_after = weft.abs %offset_after : (!pixels) -> !pixels
  %error_after = weft.mean %distance_after : (!pixels) -> !weft.masked<f32>

  // Sobel's two filters on the brightness. Work on constants alone is done once, not on each call.
  %sobel = weft.constant dense<[[[[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]]],
                                [[[-1.0, -2.0, -1.0], [0.0, 0.0, 0.0], [1.0, 2.0, 1.0]]]]>
      : tensor<2x1x3x3xf32>
  %brightness = weft.constant dense<[[[0.299]], [[0.587]], [[0.114]]]> : tensor<3x1x1xf32>
  %filter = weft.mul %sobel, %brightness
      : (tensor<2x1x3x3xf32>, tensor<3x1x1xf32>) -> tensor<2x3x3x3xf32>

  // Zero padding would draw a frame around the picture. Reflection has no edge there.
  %padded = weft.pad %warp low = [0, 0, 1, 1] high = [0, 0, 1, 1] mode = reflect
      : (!warp) -> !weft.masked<1x3x502x743xf32>
  // A partial convolution would count a masked tap as black, and outline each hole. A NaN in its
  // place masks every result that it touches.
  %nan = weft.constant dense<0x7FC00000> : tensor<f32>
  %marked = weft.to_tensor %padded, %nan
      : (!weft.masked<1x3x502x743xf32>, tensor<f32>) -> tensor<1x3x502x743xf32>
  %slopes = weft.conv %marked, %filter
      : (tensor<1x3x502x743xf32>, tensor<2x3x3x3xf32>) -> tensor<1x2x500x741xf32>
  %steep = weft.abs %slopes : (tensor<1x2x500x741xf32>) -> tensor<1x2x500x741xf32>
  %strength = weft.mean %steep axes = [0, 1] : (tensor<1x2x500x741xf32>) -> tensor<500x741xf32>
  %whole = weft.from_nans %strength : (tensor<500x741xf32>) -> !weft.masked<500x741xf32>
  %edges = weft.to %whole : (!weft.masked<500x741xf32>) -> !weft.masked<500x741xui8>

  return %warped, %edges, %error_before, %error_after
      : !weft.masked<500x741x3xui8>, !weft.masked<500x741xui8>, !weft.masked<f32>, !weft.masked<f32>
}
