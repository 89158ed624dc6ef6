// The ops from which a graph is built. docs/ops.md gives each one's exact contract.
//
// All operands of an op belong to one Graph. A negative axis counts from the end. weft/Graph.h says
// how mistakes are reported.
#pragma once

#include "weft/Graph.h"

#include <array>
#include <complex>
#include <optional>
#include <variant>

namespace weft {

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

/// A Tensor or a number. It notes the caller, which an operator cannot do by itself.
///
/// As in PyTorch, a number changes the result's dtype only if it is of a higher category (bool,
/// integer, float, complex) than the tensors beside it.
struct Operand {
  Operand(Tensor tensor, Caller caller = Caller::current())
      : value(std::move(tensor)), caller(caller) {}
  template <std::same_as<bool> T>
  Operand(T number, Caller caller = Caller::current()) : value(number), caller(caller) {}
  template <std::signed_integral T>
  Operand(T number, Caller caller = Caller::current()) : value(int64_t{number}), caller(caller) {}
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  Operand(T number, Caller caller = Caller::current()) : value(uint64_t{number}), caller(caller) {}
  template <std::floating_point T>
  Operand(T number, Caller caller = Caller::current())
      : value(static_cast<double>(number)), caller(caller) {}
  template <std::floating_point T>
  Operand(std::complex<T> number, Caller caller = Caller::current())
      : value(std::complex<double>(number)), caller(caller) {}

  std::variant<Tensor, bool, int64_t, uint64_t, double, std::complex<double>> value;
  Caller caller;
};

namespace detail {
/// Builds the dialect's op of that name.
WEFT_EXPORT Tensor elementwise(std::string_view op, std::initializer_list<Operand> operands);
} // namespace detail

inline Tensor add(const Operand &x, const Operand &y) { return detail::elementwise("add", {x, y}); }
inline Tensor sub(const Operand &x, const Operand &y) { return detail::elementwise("sub", {x, y}); }
inline Tensor mul(const Operand &x, const Operand &y) { return detail::elementwise("mul", {x, y}); }
/// Never truncates: integers give f32.
inline Tensor div(const Operand &x, const Operand &y) { return detail::elementwise("div", {x, y}); }
inline Tensor neg(const Operand &x) { return detail::elementwise("neg", {x}); }
inline Tensor abs(const Operand &x) { return detail::elementwise("abs", {x}); }
inline Tensor maximum(const Operand &x, const Operand &y) {
  return detail::elementwise("maximum", {x, y});
}
inline Tensor minimum(const Operand &x, const Operand &y) {
  return detail::elementwise("minimum", {x, y});
}
inline Tensor eq(const Operand &x, const Operand &y) { return detail::elementwise("eq", {x, y}); }
inline Tensor ne(const Operand &x, const Operand &y) { return detail::elementwise("ne", {x, y}); }
inline Tensor lt(const Operand &x, const Operand &y) { return detail::elementwise("lt", {x, y}); }
inline Tensor le(const Operand &x, const Operand &y) { return detail::elementwise("le", {x, y}); }
inline Tensor gt(const Operand &x, const Operand &y) { return detail::elementwise("gt", {x, y}); }
inline Tensor ge(const Operand &x, const Operand &y) { return detail::elementwise("ge", {x, y}); }
inline Tensor clamp(const Operand &x, const Operand &min, const Operand &max) {
  return detail::elementwise("clamp", {x, min, max});
}
inline Tensor where(const Tensor &condition, const Operand &x, const Operand &y) {
  return detail::elementwise("where", {{condition, x.caller}, x, y});
}

inline Tensor operator+(const Operand &x, const Operand &y) { return add(x, y); }
inline Tensor operator-(const Operand &x, const Operand &y) { return sub(x, y); }
inline Tensor operator*(const Operand &x, const Operand &y) { return mul(x, y); }
inline Tensor operator/(const Operand &x, const Operand &y) { return div(x, y); }
inline Tensor operator-(const Operand &x) { return neg(x); }
inline Tensor operator==(const Operand &x, const Operand &y) { return eq(x, y); }
inline Tensor operator!=(const Operand &x, const Operand &y) { return ne(x, y); }
inline Tensor operator<(const Operand &x, const Operand &y) { return lt(x, y); }
inline Tensor operator<=(const Operand &x, const Operand &y) { return le(x, y); }
inline Tensor operator>(const Operand &x, const Operand &y) { return gt(x, y); }
inline Tensor operator>=(const Operand &x, const Operand &y) { return ge(x, y); }

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

/// A Size or an integer, and the caller.
struct SizeOperand {
  template <std::convertible_to<Size> T>
  SizeOperand(const T &value, Caller caller = Caller::current()) : value(value), caller(caller) {}

  Size value;
  Caller caller;
};

WEFT_EXPORT Size operator+(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size operator-(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size operator*(const SizeOperand &a, const SizeOperand &b);
inline Size operator-(const SizeOperand &a) { return SizeOperand(0, a.caller) - a; }
/// The divisor must be positive.
WEFT_EXPORT Size floorDiv(const SizeOperand &a, const SizeOperand &b);
/// The divisor must be positive.
WEFT_EXPORT Size ceilDiv(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size maximum(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size minimum(const SizeOperand &a, const SizeOperand &b);

/// One element of an i32 or i64 input whose shape is static, so that each call can choose it.
WEFT_EXPORT Size sizeAt(const Tensor &input, const std::vector<int64_t> &position,
                        Caller caller = Caller::current());
/// The same for an f32 or f64 input.
WEFT_EXPORT Scale scaleAt(const Tensor &input, const std::vector<int64_t> &position,
                          Caller caller = Caller::current());

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

enum class MemoryFormat { Preserve, Contiguous, ChannelsLast };

struct Device {
  /// "cpu" or "cpu:0".
  explicit Device(std::string name) : name(std::move(name)) {}
  std::string name;
};

struct ToOptions {
  bool nonBlocking = false;
  bool copy = false;
  MemoryFormat memoryFormat = MemoryFormat::Preserve;
};

/// Each form gives `x` itself if the dtype stays, and neither a copy nor a format is asked for.
WEFT_EXPORT Tensor to(const Tensor &x, DType dtype, const ToOptions &options = {},
                      Caller caller = Caller::current());
/// With no dtype, keeps that of `x`.
WEFT_EXPORT Tensor to(const Tensor &x, const Device &device, std::optional<DType> dtype = {},
                      const ToOptions &options = {}, Caller caller = Caller::current());
/// Takes the device and dtype of `other`.
WEFT_EXPORT Tensor to(const Tensor &x, const Tensor &other, const ToOptions &options = {},
                      Caller caller = Caller::current());

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// One size may be the number -1, which stands for what is left.
WEFT_EXPORT Tensor reshape(const Tensor &x, const List<Size> &shape,
                           Caller caller = Caller::current());

/// Axis `i` of the result is axis `axes[i]` of `x`.
WEFT_EXPORT Tensor permute(const Tensor &x, const std::vector<int64_t> &axes,
                           Caller caller = Caller::current());

/// Swaps two axes.
WEFT_EXPORT Tensor transpose(const Tensor &x, int64_t first, int64_t second,
                             Caller caller = Caller::current());

/// Python's `start:stop:step`, in which an end that is left out means "all the way".
struct SliceOptions {
  std::optional<Size> start = {};
  std::optional<Size> stop = {};
  int64_t step = 1;
};

WEFT_EXPORT Tensor slice(const Tensor &x, int64_t axis, const SliceOptions &options,
                         Caller caller = Caller::current());

WEFT_EXPORT Tensor concat(const std::vector<Tensor> &tensors, int64_t axis = 0,
                          Caller caller = Caller::current());

enum class PadMode { Constant, Reflect, Symmetric, Replicate, Wrap };

struct PadOptions {
  PadMode mode = PadMode::Constant;
  /// For `Constant`: a number or a tensor of rank 0, converted as by `to`. 0 if left out.
  std::optional<Operand> value = {};
};

/// `low` and `high` have one entry for each axis, first axis first. A negative amount crops.
WEFT_EXPORT Tensor pad(const Tensor &x, const List<Size> &low, const List<Size> &high,
                       const PadOptions &options = {}, Caller caller = Caller::current());

//===----------------------------------------------------------------------===//
// Sampling
//===----------------------------------------------------------------------===//

enum class SampleMode { Bilinear, Nearest, Bicubic };
enum class SamplePadding { Zeros, Border, Reflection, Wrap };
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
};

/// `image` (N, C, H, W) with `grid` (N, Ho, Wo, 2), or (N, C, D, H, W) with (N, Do, Ho, Wo, 3).
WEFT_EXPORT Tensor gridSample(const Tensor &image, const Tensor &grid,
                              const GridSampleOptions &options = {},
                              Caller caller = Caller::current());

struct AffineGridOptions {
  bool alignCorners = false;
};

/// `theta` (N, 2, 3) with `sizes` {H, W}, or (N, 3, 4) with {D, H, W}.
WEFT_EXPORT Tensor affineGrid(const Tensor &theta, const List<Size> &sizes,
                              const AffineGridOptions &options = {},
                              Caller caller = Caller::current());

enum class ResizeMode { Nearest, Bilinear };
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
  /// Give sizes or scales, one for each of the axes.
  List<Size> sizes = {};
  List<Scale> scales = {};
  ResizeMode mode = ResizeMode::Nearest;
  CoordinateMode coordinates = CoordinateMode::HalfPixel;
  /// For `Nearest`.
  Rounding rounding = Rounding::RoundPreferFloor;
  /// For `TfCropAndResize`: each axis's start, then each axis's end, and what lies outside.
  std::vector<double> roi = {};
  std::optional<double> fill = {};
};

WEFT_EXPORT Tensor resize(const Tensor &x, const std::vector<int64_t> &axes,
                          const ResizeOptions &options, Caller caller = Caller::current());

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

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
};

/// In 1 to 3 dimensions. For padding other than zeros, put a `pad` before it: the two fuse.
WEFT_EXPORT Tensor conv(const Tensor &x, const Tensor &filter, const ConvOptions &options = {},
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
