#include "compiler/reference/Interpreter.h"
#include "compiler/reference/Stencil.h"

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

static SmallVector<Axis> resizedAxes(ir::ResizeOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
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

template <typename Real>
static Tensor resize(ir::ResizeOp op, const Frame &frame) {
  const Tensor &image = frame[op.getInput()];
  DType dtype = image.dtype(), precision = sizeof(Real) == 8 ? DType::F64 : DType::F32;
  SmallVector<Axis> axes = resizedAxes(op, frame);
  CoordinateMode mode = op.getCoordinates();
  Rounding rounding = op.getRounding();
  bool isNearest = op.getMode() == ir::ResizeMode::Nearest;
  Element fill = fromNumber(dtype, op.getFill() ? op.getFill()->convertToDouble() : 0.0);

  Shape shape = image.shape();
  for (const Axis &axis : axes)
    shape[axis.axis] = axis.m;
  return Tensor::generate(dtype, shape, [&](Index index) {
    Stencil stencil = {Tap()};
    for (const Axis &axis : axes) {
      Real last = Real(axis.n - 1);
      Real x = coordinate(mode, isNearest, axis, Real(std::exchange(index[axis.axis], 0)));
      if (mode == CoordinateMode::TfCropAndResize && !(x >= 0 && x <= last))
        return fill;
      x = x > 0 ? std::min(x, last) : 0;
      auto tap = [&](Real origin, int64_t step, double weight) {
        int64_t pixel = std::min(static_cast<int64_t>(origin) + step, axis.n - 1);
        return Tap{pixel * image.stride(axis.axis), weight};
      };
      Real floor = std::floor(x);
      double t = x - floor;
      stencil = outerProduct(stencil, isNearest ? Stencil{tap(nearestPixel(rounding, x), 0, 1)}
                                                : Stencil{tap(floor, 0, 1 - t), tap(floor, 1, t)});
    }
    int64_t base = image.offsetOf(index);
    if (isNearest)
      return image[base + stencil[0].offset];
    return weigh(stencil, image, base).result(dtype, precision, roundingsPerTap(std::ssize(axes)));
  });
}

Tensor run(ir::ResizeOp op, const Frame &frame) {
  DType dtype = frame[op.getInput()].dtype();
  bool isWideInteger = isInteger(dtype) && bytesOf(dtype) >= 4;
  if (dtype == DType::F64 || (isWideInteger && op.getMode() == ir::ResizeMode::Bilinear))
    return resize<double>(op, frame);
  return resize<float>(op, frame);
}

} // namespace weft::reference
