// grid_sample and affine_grid.
#include "compiler/reference/Interpreter.h"
#include "compiler/reference/Stencil.h"

#include <functional>

using namespace mlir;
using weft::ir::GridKind;
using weft::ir::SampleMode;
using weft::ir::SamplePadding;

namespace weft::reference {

namespace {
/// `Real` is the type in which coordinates are computed.
template <typename Real>
class Sampler {
public:
  Sampler(ir::GridSampleOp op, const Frame &frame)
      : image(frame[op.getInput()]), grid(frame[op.getGrid()]), dtype(resultDType(op)),
        precision(dtype == DType::F64 ? DType::F64 : DType::F32), mode(op.getMode()),
        padding(op.getPadding()), kind(op.getGridKind()), alignCorners(op.getAlignCorners()),
        fill(fromNumber(precision, numberOr(op.getFill(), 0)).real),
        hasMask(isMasked(op.getResult())) {}

  Tensor run() const {
    Shape points(grid.shape().begin(), grid.shape().end() - 1), shape = points;
    shape.insert(shape.begin() + 1, image.size(1));
    Tensor result(dtype, shape);
    if (result.count() == 0)
      return result;
    forEachIndex(points, [&](const Index &point) {
      Reach reach = reachOf(point);
      Index index = point;
      index.insert(index.begin() + 1, 0);
      for (int64_t &c = index[1]; c < image.size(1); ++c)
        result.set(result.offsetOf(index),
                   sample(reach, point[0] * image.stride(0) + c * image.stride(1)));
    });
    return result;
  }

private:
  /// The numbered steps are those of the op's description.
  Real coordinate(Real g, int64_t i, int64_t size) const {
    const Real n = static_cast<Real>(size), last = static_cast<Real>(size - 1), half = 0.5;
    bool reflects = padding == SamplePadding::Reflection;
    if (kind == GridKind::Flow) // 1
      g = g + static_cast<Real>(i);
    if (std::isnan(g) || (std::isinf(g) && (reflects || padding == SamplePadding::Wrap))) // 2
      g = -1;
    if (kind == GridKind::Normalized && reflects) { // 3
      g = g - 4 * std::nearbyint(g / 4);
      g = g > 1 ? 2 - g : g < -1 ? -2 - g : g;
    }
    Real x = g;
    if (kind == GridKind::Normalized && !std::isinf(g)) // 4
      x = alignCorners ? (g + 1) * (last / 2) : (g + 1) * (n / 2) - half;
    x = std::clamp<Real>(x, -0x1p30, 0x1p30);       // 5
    if (kind != GridKind::Normalized && reflects) { // 6
      x = x - 2 * n * std::nearbyint(x / (2 * n));
      x = x < -half ? -1 - x : x > n - half ? (2 * n - 1) - x : x;
    }
    if ((reflects || padding == SamplePadding::Border) && mode != SampleMode::Bicubic) // 7
      x = std::clamp<Real>(x, 0, last);
    return x;
  }

  ir::PadMode tapPadding() const {
    if (padding == SamplePadding::Wrap)
      return ir::PadMode::Wrap;
    if (padding == SamplePadding::Zeros || padding == SamplePadding::Masked ||
        mode != SampleMode::Bicubic)
      return ir::PadMode::Constant;
    if (padding == SamplePadding::Border)
      return ir::PadMode::Replicate;
    return alignCorners && kind == GridKind::Normalized ? ir::PadMode::Reflect
                                                        : ir::PadMode::Symmetric;
  }

  /// Keys' kernel at distance `d`. Its polynomials cancel terms of up to 12, which costs that many
  /// roundoffs whatever the weight's size; at a whole distance they are exact.
  Factor cubic(double d, bool isWhole) const {
    constexpr double a = -0.75;
    double weight = d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
    return {weight, isWhole ? 0 : 16 * roundoff(precision)};
  }

  Stencil tapsAlong(int64_t axis, double g, int64_t i) const {
    int64_t n = image.size(axis);
    Stencil taps;
    Real x = coordinate(static_cast<Real>(g), i, n), floor = std::floor(x);
    double t = x - floor;
    auto add = [&](Real origin, int64_t step, Factor weight) {
      int64_t pixel = extend(tapPadding(), static_cast<int64_t>(origin) + step, n);
      bool hasWeight =
          mode == SampleMode::Nearest || (t != 0 && t != 1) || t == static_cast<double>(step);
      taps.push_back({pixel * image.stride(axis), weight, pixel >= 0 && pixel < n, hasWeight});
    };
    if (mode == SampleMode::Nearest) {
      add(std::nearbyint(x), 0, 1);
    } else if (mode == SampleMode::Bilinear) {
      // With an f64 grid, t may be rounded to the image's precision before it is taken from 1.
      bool narrows = std::is_same_v<Real, double> && precision == DType::F32 && t != 0;
      add(floor, 0, {1 - t, narrows ? roundoff(precision) : 0});
      add(floor, 1, t);
    } else {
      for (int64_t step = -1; step <= 2; ++step)
        add(floor, step, cubic(std::abs(t - static_cast<double>(step)), t == 0));
    }
    return taps;
  }

  /// What one point of the grid reads.
  struct Reach {
    Stencil stencil = {Tap()};
    /// Where the grid is inexact: the stencils at the corners of the box in which the point lies.
    std::vector<Stencil> corners;
    /// False if the box is so large that its corners miss some of the pixels in it.
    bool isDecided = true;
    /// Of the point's coordinates.
    Validity validity = Validity::Valid;
  };

  Reach reachOf(const Index &point) const {
    Reach reach;
    Index index = point;
    index.push_back(0);
    for (int64_t axis = image.rank() - 1; axis >= 2; --axis, ++index.back()) {
      Element g = grid.at(index);
      reach.validity = std::min(reach.validity, g.validity);
      int64_t i = point[axis - 1];
      double pixels = kind == GridKind::Normalized ? static_cast<double>(image.size(axis)) / 2 : 1;
      reach.isDecided &= g.bound * pixels < 0.5;
      if (g.bound != 0 && reach.corners.empty())
        reach.corners = {reach.stencil};
      std::vector<Stencil> corners;
      for (const Stencil &corner : reach.corners)
        for (double end : {g.real - g.bound, g.real + g.bound})
          corners.push_back(outerProduct(corner, tapsAlong(axis, end, i)));
      reach.corners = std::move(corners);
      reach.stencil = outerProduct(reach.stencil, tapsAlong(axis, g.real, i));
    }
    return reach;
  }

  Element interpolate(const Stencil &stencil, int64_t base) const {
    if (mode == SampleMode::Nearest)
      return stencil[0].isInside ? convert(image[base + stencil[0].offset], image.dtype(), dtype)
                                 : fromNumber(dtype, fill);
    int roundings = roundingsPerTap(image.rank() - 2);
    WeightedSum sum = weigh(stencil, image, base), missing;
    missing.add(1, 1);
    bool drops = false, surelyDrops = false;
    for (const Tap &tap : stencil) {
      if (tap.isInside)
        missing.add(tap.weight, -1);
      drops |= !tap.isInside && std::abs(tap.weight.value) + tap.weight.bound > 0;
      surelyDrops |= !tap.isInside && std::abs(tap.weight.value) > tap.weight.bound;
    }
    if (drops && fill != 0)
      sum.add(missing.result(DType::F64, precision, roundings),
              {fill, surelyDrops || std::isfinite(fill) ? 0 : undecided});
    return sum.result(dtype, precision, roundings);
  }

  Validity validityOfTaps(const Stencil &stencil, int64_t base) const {
    Validity dropped = padding == SamplePadding::Masked ? Validity::Masked : Validity::Valid;
    Validity all = Validity::Valid;
    for (const Tap &tap : stencil)
      if (tap.hasWeight)
        all = std::min(all, tap.isInside ? image[base + tap.offset].validity : dropped);
    return all;
  }

  Validity validityOfTaps(const Reach &reach, int64_t base) const {
    if (!reach.isDecided)
      return Validity::Either;
    Validity own = validityOfTaps(reach.stencil, base);
    auto isSameTap = [](const Tap &a, const Tap &b) {
      return a.offset == b.offset && a.hasWeight == b.hasWeight;
    };
    // Between two corners that are masked, a point may lie on a valid pixel and read it alone.
    for (const Stencil &corner : reach.corners)
      if (validityOfTaps(corner, base) != own ||
          (own == Validity::Masked && !llvm::equal(corner, reach.stencil, isSameTap)))
        return Validity::Either;
    return own;
  }

  Element sample(const Reach &reach, int64_t base) const {
    Element result = interpolate(reach.stencil, base);
    // Between the corners an interpolant may bend, or cross into the next pixel.
    double margin = mode == SampleMode::Nearest ? 1 : 2;
    for (const Stencil &corner : reach.corners) {
      Element other = interpolate(corner, base);
      result.bound = std::max(result.bound, margin * (distance(result, other) + other.bound));
    }
    if (!reach.isDecided)
      result.bound = undecided;
    return under(hasMask ? std::min(reach.validity, validityOfTaps(reach, base)) : Validity::Valid,
                 result);
  }

  const Tensor &image, &grid;
  DType dtype, precision;
  SampleMode mode;
  SamplePadding padding;
  GridKind kind;
  bool alignCorners;
  double fill;
  bool hasMask;
};
} // namespace

Tensor run(ir::GridSampleOp op, const Frame &frame) {
  if (frame[op.getInput()].dtype() == DType::F64 || frame[op.getGrid()].dtype() == DType::F64)
    return Sampler<double>(op, frame).run();
  return Sampler<float>(op, frame).run();
}

Tensor run(ir::AffineGridOp op, const Frame &frame) {
  const Tensor &theta = frame[op.getTheta()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes());
  int64_t rank = std::ssize(sizes);
  bool alignCorners = op.getAlignCorners();
  DType precision = theta.dtype() == DType::F64 ? DType::F64 : DType::F32;
  auto rounded = [&](auto formula, const Element &x, const Element &y) {
    return evaluate(formula, precision, precision, x, y);
  };
  auto position = [&](int64_t i, int64_t n) {
    int64_t divisor = alignCorners ? std::max<int64_t>(n - 1, 1) : n;
    return rounded(std::divides(), fromNumber(precision, Integer(2 * i + 1 - n)),
                   fromNumber(precision, Integer(divisor)));
  };

  Shape shape = {theta.size(0)};
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  shape.push_back(rank);
  return Tensor::generate(theta.dtype(), shape, [&](const Index &index) {
    auto t = [&](int64_t column) { return theta.at({index[0], index.back(), column}); };
    Element sum = t(rank);
    for (int64_t axis = 0; axis < rank; ++axis) {
      Element term =
          rounded(std::multiplies(), t(rank - 1 - axis), position(index[1 + axis], sizes[axis]));
      sum = rounded(std::plus(), term, sum);
    }
    return convert(sum, precision, theta.dtype());
  });
}

} // namespace weft::reference
