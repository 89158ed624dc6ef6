// resize and its gradient.
#include "compiler/reference/Stencil.h"
#include "compiler/reference/Sums.h"

using namespace mlir;
using weft::ir::CoordinateMode;
using weft::ir::Rounding;

namespace weft::reference {

namespace {
/// The names are those of the op's description.
struct Axis {
  int64_t axis, n, m;
  double r, a = 0, b = 0;
};
} // namespace

template <typename Op>
static SmallVector<Axis> resizedAxes(Op op, const Frame &frame, const Tensor &x) {
  Index sizes = frame.list(op.getStaticSizes().value_or(ArrayRef<int64_t>()), op.getSizes());
  auto nextScale = op.getScales().begin();
  SmallVector<Axis> axes;
  for (auto [i, named] : llvm::enumerate(op.getAxes())) {
    Axis axis{.axis = fromFront(named, x.rank())};
    axis.n = x.size(axis.axis);
    if (op.getStaticScales()) {
      double scale = (*op.getStaticScales())[i];
      if (std::isnan(scale))
        scale = frame.scales.at(*nextScale++);
      axis.m = sizes.empty() ? static_cast<int64_t>(std::floor(static_cast<double>(axis.n) * scale))
                             : sizes[i];
      axis.r = 1 / scale;
    } else {
      axis.m = sizes[i];
      axis.r = static_cast<double>(axis.n) / static_cast<double>(axis.m);
    }
    if (auto roi = op.getRoi()) {
      axis.a = (*roi)[i];
      axis.b = (*roi)[op.getAxes().size() + i];
    }
    axes.push_back(axis);
  }
  return axes;
}

template <typename Real>
static Real coordinate(CoordinateMode mode, bool isNearest, const Axis &axis, Real i) {
  const double n = static_cast<double>(axis.n), m = static_cast<double>(axis.m);
  const double a = axis.a, b = axis.b;
  const Real r = Real(axis.r), half = 0.5;
  switch (mode) {
  case CoordinateMode::HalfPixel:
    return (i + half) * r - half;
  case CoordinateMode::HalfPixelSymmetric:
    return ((i + half) * r - half) + Real((n - m * axis.r) / 2);
  case CoordinateMode::PytorchHalfPixel:
    return m == 1 ? 0 : (i + half) * r - half;
  case CoordinateMode::AlignCorners:
    return isNearest ? (i * Real(n - 1)) / Real(std::max(m - 1, 1.0))
                     : i * Real((n - 1) / std::max(m - 1, 1.0));
  case CoordinateMode::Asymmetric:
    return i * r;
  case CoordinateMode::TfCropAndResize:
    return m == 1 ? Real((a + b) * (n - 1) / 2)
                  : Real(a * (n - 1)) + (i * Real((b - a) * (n - 1))) / Real(m - 1);
  }
  llvm_unreachable("the verifier knows every mode");
}

template <typename Real>
static Real nearestPixel(Rounding rounding, Real x) {
  switch (rounding) {
  case Rounding::RoundPreferFloor:
    return std::ceil(x - Real(0.5));
  case Rounding::RoundPreferCeil:
    return std::floor(x + Real(0.5));
  case Rounding::Floor:
    return std::floor(x);
  case Rounding::Ceil:
    return std::ceil(x);
  }
  llvm_unreachable("the verifier knows every rounding");
}

static double cubicWeight(double d, double a) {
  return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
}

static void divideBySum(Stencil &taps, DType precision) {
  Factor sum;
  for (const Tap &tap : taps) {
    sum.value += tap.weight.value;
    sum.bound += tap.weight.bound + static_cast<double>(taps.size()) * roundoff(precision) *
                                        std::abs(tap.weight.value);
  }
  double least = std::abs(sum.value) - sum.bound;
  Factor inverse(1 / sum.value, least > 0 ? 1 / least - 1 / std::abs(sum.value) : undecided);
  for (Tap &tap : taps)
    tap.weight = tap.weight * inverse;
}

/// The pixels around `x` that `bilinear` or `bicubic` weighs, `stride` elements apart.
template <typename Op>
static Stencil kernelAround(Op op, const Axis &axis, double x, int64_t stride, DType precision) {
  bool isCubic = op.getMode() == ir::ResizeMode::Bicubic;
  double a = numberOr(op.getCubicA(), -0.75), reach = isCubic ? 2 : 1;
  double stretch = op.getAntialias() ? std::max(axis.r, 1.0) : 1;
  auto floor = static_cast<int64_t>(std::floor(x)),
       half = static_cast<int64_t>(std::ceil(reach * stretch));
  // The polynomial cancels, and so does a distance that was stretched.
  double error = isCubic || op.getAntialias() ? 16 * (1 + std::abs(a)) * roundoff(precision) : 0;
  Stencil taps;
  for (int64_t j = floor + 1 - half; j <= floor + half; ++j) {
    double d = std::abs(static_cast<double>(j) - x) / stretch;
    double linear = j > floor && stretch == 1 ? x - static_cast<double>(floor) : 1 - d;
    double weight = isCubic ? cubicWeight(d, a) : linear;
    bool isDropped = (op.getAntialias() && (d >= reach || (isCubic && weight == 0))) ||
                     (op.getExcludeOutside() && (j < 0 || j >= axis.n));
    if (!isDropped)
      taps.push_back({std::clamp<int64_t>(j, 0, axis.n - 1) * stride, {weight, error}});
  }
  if (op.getAntialias() || op.getExcludeOutside())
    divideBySum(taps, precision);
  return taps;
}

/// What the result at `index` reads, with offsets from the image's start. Nothing if it is filled.
template <typename Real, typename Op>
static std::optional<Stencil> stencilIn(Op op, ArrayRef<Axis> axes, const Tensor &image,
                                        Index index) {
  CoordinateMode mode = op.getCoordinates();
  bool isNearest = op.getMode() == ir::ResizeMode::Nearest;
  DType precision = std::is_same_v<Real, double> ? DType::F64 : DType::F32;
  int margin = op.getAntialias() || op.getMode() == ir::ResizeMode::Bicubic ? 1 : 0;
  Stencil stencil = {Tap()};
  for (const Axis &axis : axes) {
    Real first = Real(-margin), last = Real(axis.n - 1);
    Real x = coordinate(mode, isNearest, axis, Real(std::exchange(index[axis.axis], 0)));
    if (mode == CoordinateMode::TfCropAndResize && !(x >= 0 && x <= last))
      return std::nullopt;
    x = x > first ? std::min(x, Real(axis.n - 1 + margin)) : first;
    int64_t stride = image.stride(axis.axis);
    int64_t nearest = std::min(static_cast<int64_t>(nearestPixel(op.getRounding(), x)), axis.n - 1);
    stencil = outerProduct(stencil, isNearest ? Stencil{Tap{nearest * stride}}
                                              : kernelAround(op, axis, x, stride, precision));
  }
  return outerProduct(stencil, {Tap{image.offsetOf(index)}});
}

/// Whether the sums are in `f64`.
template <typename Op>
static bool isWide(Op op, DType dtype) {
  return dtype == DType::F64 ||
         (isInteger(dtype) && bytesOf(dtype) >= 4 && op.getMode() != ir::ResizeMode::Nearest);
}

template <typename Op>
static std::optional<Stencil> stencilAt(Op op, ArrayRef<Axis> axes, const Tensor &image,
                                        const Index &index) {
  return isWide(op, image.dtype()) || op.getAntialias() ? stencilIn<double>(op, axes, image, index)
                                                        : stencilIn<float>(op, axes, image, index);
}

Tensor run(ir::ResizeOp op, const Frame &frame) {
  const Tensor &image = frame[op.getInput()];
  DType dtype = image.dtype();
  SmallVector<Axis> axes = resizedAxes(op, frame, image);
  Element fill = fromNumber(dtype, numberOr(op.getFill(), 0));

  Shape shape = image.shape();
  for (const Axis &axis : axes)
    shape[axis.axis] = axis.m;
  return Tensor::generate(dtype, shape, [&](const Index &index) {
    std::optional<Stencil> stencil = stencilAt(op, axes, image, index);
    if (!stencil)
      return fill;
    if (op.getMode() == ir::ResizeMode::Nearest)
      return image[stencil->front().offset];
    return weigh(*stencil, image, 0)
        .result(dtype, isWide(op, dtype) ? DType::F64 : DType::F32,
                roundingsPerTap(std::ssize(axes)));
  });
}

Tensor run(ir::ResizeGradOp op, const Frame &frame) {
  const Tensor &dy = frame[op.getDy()];
  Shape shape = dy.shape();
  Index sizes = frame.list(op.getStaticFrom(), op.getFrom());
  for (auto [axis, size] : llvm::zip_equal(op.getAxes(), sizes))
    shape[fromFront(axis, dy.rank())] = size;
  Sums dx(dy.dtype(), shape);
  SmallVector<Axis> axes = resizedAxes(op, frame, dx.zeros);
  forEachIndex(dy.shape(), [&](const Index &index) {
    for (const Tap &tap : stencilAt(op, axes, dx.zeros, index).value_or(Stencil()))
      dx[tap.offset].add(tap.weight, dy.at(index));
  });
  return dx.result(roundingsPerTap(std::ssize(axes)));
}

} // namespace weft::reference
