// Warps the right photo of a stereo pair onto the left one, and draws the edges of the result.
func.func @stereo(
    %right: tensor<500x741x3xui8> {weft.name = "right"},
    %disparity: tensor<500x741xf32> {weft.name = "disparity"})
    -> (tensor<500x741x3xui8> {weft.name = "warped"}, tensor<500x741xui8> {weft.name = "edges"}) {
  %floats = weft.to %right : (tensor<500x741x3xui8>) -> tensor<500x741x3xf32>
  %batch = weft.reshape %floats to [1, 500, 741, 3]
      : (tensor<500x741x3xf32>) -> tensor<1x500x741x3xf32>
  %image = weft.transpose %batch [0, 3, 1, 2]
      : (tensor<1x500x741x3xf32>) -> tensor<1x3x500x741xf32>

  // What the left camera sees at x, the right one sees at x - disparity, in the same row.
  %column = weft.reshape %disparity to [1, 500, 741, 1]
      : (tensor<500x741xf32>) -> tensor<1x500x741x1xf32>
  %dx = weft.neg %column : (tensor<1x500x741x1xf32>) -> tensor<1x500x741x1xf32>
  %flow = weft.pad %dx low = [0, 0, 0, 0] high = [0, 0, 0, 1]
      : (tensor<1x500x741x1xf32>) -> tensor<1x500x741x2xf32>
  %warp = weft.grid_sample %image, %flow padding = border grid_kind = flow
      : (tensor<1x3x500x741xf32>, tensor<1x500x741x2xf32>) -> tensor<1x3x500x741xf32>

  // Sobel's two filters on the brightness. Work on constants alone is done once, not on each call.
  %sobel = weft.constant dense<[[[[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]]],
                                [[[-1.0, -2.0, -1.0], [0.0, 0.0, 0.0], [1.0, 2.0, 1.0]]]]>
      : tensor<2x1x3x3xf32>
  %brightness = weft.constant dense<[[[0.299]], [[0.587]], [[0.114]]]> : tensor<3x1x1xf32>
  %filter = weft.mul %sobel, %brightness
      : (tensor<2x1x3x3xf32>, tensor<3x1x1xf32>) -> tensor<2x3x3x3xf32>

  // Zero padding would draw a frame around the picture. Reflection has no edge there.
  %padded = weft.pad %warp low = [0, 0, 1, 1] high = [0, 0, 1, 1] mode = reflect
      : (tensor<1x3x500x741xf32>) -> tensor<1x3x502x743xf32>
  %slopes = weft.conv %padded, %filter
      : (tensor<1x3x502x743xf32>, tensor<2x3x3x3xf32>) -> tensor<1x2x500x741xf32>
  %steep = weft.abs %slopes : (tensor<1x2x500x741xf32>) -> tensor<1x2x500x741xf32>
  %across = weft.slice %steep axes = [1] starts = [0] stops = [1]
      : (tensor<1x2x500x741xf32>) -> tensor<1x1x500x741xf32>
  %down = weft.slice %steep axes = [1] starts = [1] stops = [2]
      : (tensor<1x2x500x741xf32>) -> tensor<1x1x500x741xf32>
  %half = weft.constant dense<0.5> : tensor<f32>
  %both = weft.add %across, %down
      : (tensor<1x1x500x741xf32>, tensor<1x1x500x741xf32>) -> tensor<1x1x500x741xf32>
  %strength = weft.mul %both, %half
      : (tensor<1x1x500x741xf32>, tensor<f32>) -> tensor<1x1x500x741xf32>
  %plane = weft.reshape %strength to [500, 741] : (tensor<1x1x500x741xf32>) -> tensor<500x741xf32>
  %edges = weft.to %plane : (tensor<500x741xf32>) -> tensor<500x741xui8>

  // A conversion to u8 saturates and truncates, so adding a half rounds.
  %rounded = weft.add %warp, %half
      : (tensor<1x3x500x741xf32>, tensor<f32>) -> tensor<1x3x500x741xf32>
  %pixels = weft.transpose %rounded [0, 2, 3, 1]
      : (tensor<1x3x500x741xf32>) -> tensor<1x500x741x3xf32>
  %single = weft.reshape %pixels to [500, 741, 3]
      : (tensor<1x500x741x3xf32>) -> tensor<500x741x3xf32>
  %warped = weft.to %single : (tensor<500x741x3xf32>) -> tensor<500x741x3xui8>
  return %warped, %edges : tensor<500x741x3xui8>, tensor<500x741xui8>
}
