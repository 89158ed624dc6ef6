// Reading an image between its pixels.
#pragma once

#include "weft/Graph.h"

namespace weft {

enum class SampleMode { Bilinear, Nearest, Bicubic };
/// `Masked` masks each result that needs a pixel outside the image.
enum class SamplePadding { Zeros, Border, Reflection, Wrap, Masked };
enum class GridKind {
  Normalized, ///< From -1 to 1.
  Pixels,     ///< 0 is the first pixel's centre.
  Flow,       ///< Pixels, added to the output's index.
};

struct GridSampleOptions {
  SampleMode mode = SampleMode::Bilinear;
  SamplePadding padding = SamplePadding::Zeros;
  bool alignCorners = false;
  GridKind gridKind = GridKind::Normalized;
  /// What `Zeros` pads with. 0 if left out.
  std::optional<double> fill = {};
  /// If given, the result is the samples' derivative by the grid, of this order in x, y and z.
  std::vector<int64_t> derivative = {};
};

/// `image` (N, C, H, W) with `grid` (N, Ho, Wo, 2), or (N, C, D, H, W) with (N, Do, Ho, Wo, 3).
WEFT_EXPORT Tensor gridSample(const Tensor &image, const Tensor &grid,
                              const GridSampleOptions &options = {},
                              Caller caller = Caller::current());

/// The gradient of `gridSample`, with the same options, for an image whose spatial sizes are
/// `sizes`. No operand may be masked.
WEFT_EXPORT Tensor gridSampleGrad(const Tensor &dy, const Tensor &grid, const List<Size> &sizes,
                                  const GridSampleOptions &options = {},
                                  Caller caller = Caller::current());

struct AffineGridOptions {
  bool alignCorners = false;
};

/// `theta` (N, 2, 3) with `sizes` {H, W}, or (N, 3, 4) with {D, H, W}.
WEFT_EXPORT Tensor affineGrid(const Tensor &theta, const List<Size> &sizes,
                              const AffineGridOptions &options = {},
                              Caller caller = Caller::current());

enum class ResizeMode { Nearest, Bilinear, Bicubic };
/// As ONNX's Resize has them.
enum class CoordinateMode {
  HalfPixel,
  HalfPixelSymmetric,
  PytorchHalfPixel,
  AlignCorners,
  Asymmetric,
  TfCropAndResize,
};
enum class Rounding { RoundPreferFloor, RoundPreferCeil, Floor, Ceil };

struct ResizeOptions {
  /// Give sizes or scales, one for each of the axes. With both, the scales place the samples.
  List<Size> sizes = {};
  List<Scale> scales = {};
  ResizeMode mode = ResizeMode::Nearest;
  CoordinateMode coordinates = CoordinateMode::HalfPixel;
  /// For `Nearest`.
  Rounding rounding = Rounding::RoundPreferFloor;
  /// For `TfCropAndResize`: each axis's start, then each axis's end, and what lies outside.
  std::vector<double> roi = {};
  std::optional<double> fill = {};
  /// For `Bicubic`: the kernel's parameter. -0.75 if left out.
  std::optional<double> cubicA = {};
  /// Taps outside the input are dropped, and the weights of the others scaled to sum to 1.
  bool excludeOutside = false;
  /// Widens the kernel where an axis shrinks, so that every input element counts.
  bool antialias = false;
};

WEFT_EXPORT Tensor resize(const Tensor &x, const std::vector<int64_t> &axes,
                          const ResizeOptions &options, Caller caller = Caller::current());

/// The gradient of `resize`, with the same axes and options, for an input that has the sizes `from`
/// along those axes.
WEFT_EXPORT Tensor resizeGrad(const Tensor &dy, const List<Size> &from,
                              const std::vector<int64_t> &axes, const ResizeOptions &options,
                              Caller caller = Caller::current());

} // namespace weft
