// Convolution.
#pragma once

#include "weft/ops/Views.h"

#include <array>

namespace weft {

enum class ConvPadding { Valid, Same };
/// Names the axes, and says nothing of their order in memory.
enum class ConvFormat {
  NCHW, ///< Input (N, C, spatial...), filter (O, C / groups, kernel...).
  NHWC, ///< Input (N, spatial..., C), filter (kernel..., C / groups, O).
};

/// Each list is empty, or has one entry for each spatial axis.
struct ConvOptions {
  std::optional<Tensor> bias = {};
  std::vector<int64_t> strides = {};
  /// The zeros before and after. Give both or neither.
  List<Size> low = {};
  List<Size> high = {};
  ConvPadding padding = ConvPadding::Valid;
  std::vector<int64_t> dilations = {};
  int64_t groups = 1;
  ConvFormat format = ConvFormat::NCHW;
  /// For a masked input: multiplies each sum by all its taps over the valid ones.
  bool rescale = false;
};

/// In 1 to 3 dimensions. For padding other than zeros, put a `pad` before it: the two fuse.
WEFT_EXPORT Tensor conv(const Tensor &x, const Tensor &filter, const ConvOptions &options = {},
                        Caller caller = Caller::current());

/// Each list is empty, or has one entry for each spatial axis.
struct ConvTransposeOptions {
  std::optional<Tensor> bias = {};
  std::vector<int64_t> strides = {};
  /// Taken off both ends of the result.
  List<Size> padding = {};
  /// Added to the end of the result. Each is less than its stride or its dilation.
  std::vector<int64_t> outputPadding = {};
  /// The result's spatial sizes, in place of `outputPadding`. They move only the end.
  List<Size> sizes = {};
  std::vector<int64_t> dilations = {};
  int64_t groups = 1;
  ConvFormat format = ConvFormat::NCHW;
};

/// As PyTorch's conv_transpose1d to 3d: the gradient of `conv` for its input. The filter is that of
/// the `conv`, so `x` has its O channels and the result its C. No operand may be masked.
WEFT_EXPORT Tensor convTranspose(const Tensor &x, const Tensor &filter,
                                 const ConvTransposeOptions &options = {},
                                 Caller caller = Caller::current());

/// As the `conv` had them. Its `high` follows from the size of `dy`.
struct ConvFilterGradOptions {
  std::vector<int64_t> strides = {};
  List<Size> low = {};
  std::vector<int64_t> dilations = {};
  int64_t groups = 1;
  ConvFormat format = ConvFormat::NCHW;
};

/// The gradient of `conv` for its filter, whose spatial sizes are `kernel`. No operand may be
/// masked.
WEFT_EXPORT Tensor convFilterGrad(const Tensor &x, const Tensor &dy, const List<Size> &kernel,
                                  const ConvFilterGradOptions &options = {},
                                  Caller caller = Caller::current());

/// TensorFlow's op, as `pad` and `conv`: an NHWC input, an HWIO filter, {before, after} for each of
/// the four axes, and strides {1, y, x, 1}.
WEFT_EXPORT Tensor fusedPadConv2d(const Tensor &input,
                                  const std::vector<std::array<Size, 2>> &paddings,
                                  const Tensor &filter, PadMode mode,
                                  const std::vector<int64_t> &strides, ConvPadding padding,
                                  Caller caller = Caller::current());

/// The same after a bilinear `resize` to `size`, which is {height, width}.
WEFT_EXPORT Tensor fusedResizeAndPadConv2d(const Tensor &input, const List<Size> &size,
                                           const std::vector<std::array<Size, 2>> &paddings,
                                           const Tensor &filter, PadMode mode,
                                           const std::vector<int64_t> &strides, ConvPadding padding,
                                           bool resizeAlignCorners = false,
                                           Caller caller = Caller::current());

} // namespace weft
