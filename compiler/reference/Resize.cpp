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
      axis.m = static_cast<int64_t>(std::floor(static_cast<double>(axis.n) * scale));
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

/// What the result at `index` reads, with offsets from the image's start. Empty if it is filled.
template <typename Real, typename Op>
static Stencil stencilAt(Op op, ArrayRef<Axis> axes, const Tensor &image, Index index) {
  CoordinateMode mode = op.getCoordinates();
  bool isNearest = op.getMode() == ir::ResizeMode::Nearest;
  Stencil stencil = {Tap()};
  for (const Axis &axis : axes) {
    Real last = Real(axis.n - 1);
    Real x = coordinate(mode, isNearest, axis, Real(std::exchange(index[axis.axis], 0)));
    if (mode == CoordinateMode::TfCropAndResize && !(x >= 0 && x <= last))
      return {};
    x = x > 0 ? std::min(x, last) : 0;
    auto tap = [&](Real origin, int64_t step, double weight) {
      int64_t pixel = std::min(static_cast<int64_t>(origin) + step, axis.n - 1);
      return Tap{pixel * image.stride(axis.axis), weight};
    };
    Real floor = std::floor(x);
    double t = x - floor;
    stencil =
        outerProduct(stencil, isNearest ? Stencil{tap(nearestPixel(op.getRounding(), x), 0, 1)}
                                        : Stencil{tap(floor, 0, 1 - t), tap(floor, 1, t)});
  }
  return outerProduct(stencil, {Tap{image.offsetOf(index)}});
}

Tensor run(ir::ResizeOp op, const Frame &frame) {
  const Tensor &image = frame[op.getInput()];
  DType dtype = image.dtype();
  bool isNearest = op.getMode() == ir::ResizeMode::Nearest;
  bool isWide = dtype == DType::F64 || (isInteger(dtype) && bytesOf(dtype) >= 4 && !isNearest);
  SmallVector<Axis> axes = resizedAxes(op, frame, image);
  Element fill = fromNumber(dtype, numberOr(op.getFill(), 0));

  Shape shape = image.shape();
  for (const Axis &axis : axes)
    shape[axis.axis] = axis.m;
  return Tensor::generate(dtype, shape, [&](const Index &index) {
    Stencil stencil = isWide ? stencilAt<double>(op, axes, image, index)
                             : stencilAt<float>(op, axes, image, index);
    if (stencil.empty())
      return fill;
    if (isNearest)
      return image[stencil[0].offset];
    return weigh(stencil, image, 0)
        .result(dtype, isWide ? DType::F64 : DType::F32, roundingsPerTap(std::ssize(axes)));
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
    for (const Tap &tap : dy.dtype() == DType::F64 ? stencilAt<double>(op, axes, dx.zeros, index)
                                                   : stencilAt<float>(op, axes, dx.zeros, index))
      dx[tap.offset].add(tap.weight, dy.at(index));
  });
  return dx.result(roundingsPerTap(std::ssize(axes)));
}

} // namespace weft::reference
