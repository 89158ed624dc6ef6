// grid_sample, its gradient for the image, and affine_grid.
#include "compiler/reference/Stencil.h"
#include "compiler/reference/Sums.h"

#include <functional>
#include <map>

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
  template <typename Op>
  Sampler(Op op, const Frame &frame, const Tensor &image, double fill = 0)
      : image(image), grid(frame[op.getGrid()]), dtype(resultDType(op)),
        precision(dtype == DType::F64 ? DType::F64 : DType::F32), mode(op.getMode()),
        padding(op.getPadding()), kind(op.getGridKind()), alignCorners(op.getAlignCorners()),
        fill(fromNumber(precision, fill).real), hasMask(isMasked(op.getResult())),
        orders(op.getDerivative().value_or(Index(image.rank() - 2, 0))),
        isDerivative(llvm::any_of(orders, [](int64_t order) { return order > 0; })) {}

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

  /// Adds each element of `dy` at the taps that `run` reads for it.
  Tensor sendBack(const Tensor &dy) const {
    Sums dx(dtype, image.shape());
    std::vector<bool> isLost(image.size(0));
    forEachIndex(ArrayRef(grid.shape()).drop_back(), [&](const Index &point) {
      Reach reach = reachOf(point);
      if (!reach.isDecided)
        isLost[point[0]] = true;
      std::map<int64_t, double> doubts = doubtsAboutWeights(reach);
      Index index = point;
      index.insert(index.begin() + 1, 0);
      for (int64_t &c = index[1]; c < image.size(1); ++c) {
        int64_t base = point[0] * image.stride(0) + c * image.stride(1);
        Factor value = dy.at(index);
        for (const Tap &tap : reach.stencil)
          if (tap.isInside)
            dx[base + tap.offset].add(tap.weight, value);
        for (auto [offset, doubt] : doubts)
          dx[base + offset].addPerhaps(Factor(doubt) * value);
      }
    });
    for (int64_t offset = 0; offset < image.count(); ++offset)
      if (isLost[offset / image.stride(0)])
        dx[offset].addPerhaps(undecided);
    return dx.result(roundingsPerTap(image.rank() - 2));
  }

private:
  /// In pixels, and its derivative by the grid's value.
  struct Coordinate {
    Real x;
    double slope;
  };

  /// The numbered steps are those of the op's description.
  Coordinate coordinate(Real g, int64_t i, int64_t size) const {
    const Real n = static_cast<Real>(size), last = static_cast<Real>(size - 1), half = 0.5;
    bool reflects = padding == SamplePadding::Reflection;
    Real x = g;
    double slope = 1;
    auto mirror = [&](bool isBeyond, Real twiceTheEdge) {
      x = isBeyond ? twiceTheEdge - x : x;
      slope = isBeyond ? -slope : slope;
    };
    auto clamp = [&](Real low, Real high) {
      slope = low < x && x < high ? slope : 0;
      x = std::clamp(x, low, high);
    };
    if (kind == GridKind::Flow) // 1
      x = x + static_cast<Real>(i);
    if (std::isnan(x) || (std::isinf(x) && (reflects || padding == SamplePadding::Wrap))) { // 2
      x = -1;
      slope = 0;
    }
    if (kind == GridKind::Normalized && reflects) { // 3
      x = x - 4 * std::nearbyint(x / 4);
      mirror(x > 1, 2);
      mirror(x < -1, -2);
    }
    if (kind == GridKind::Normalized && !std::isinf(x)) { // 4
      x = alignCorners ? (x + 1) * (last / 2) : (x + 1) * (n / 2) - half;
      slope *= (alignCorners ? last : n) / 2;
    }
    clamp(-0x1p30, 0x1p30);                         // 5
    if (kind != GridKind::Normalized && reflects) { // 6
      x = x - 2 * n * std::nearbyint(x / (2 * n));
      mirror(x < -half, -1);
      mirror(x > n - half, 2 * n - 1);
    }
    if ((reflects || padding == SamplePadding::Border) && mode != SampleMode::Bicubic) // 7
      clamp(0, last);
    return {x, slope};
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

  static constexpr double a = -0.75;

  /// Keys' kernel at distance `d`. Its polynomials cancel terms of up to 12, which costs that many
  /// roundoffs whatever the weight's size; at a whole distance they are exact.
  Factor cubic(double d, bool isWhole) const {
    double weight = d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
    return {weight, isWhole ? 0 : 16 * roundoff(precision)};
  }

  /// The derivative by the grid of the weight of the tap `step` pixels after `floor(x)`.
  Factor derivative(int64_t order, int64_t step, double t, double slope) const {
    double d = std::abs(t - static_cast<double>(step));
    double chain = std::pow(step > 0 ? -slope : slope, static_cast<double>(order));
    double error = std::abs(chain) * roundoff(precision);
    if (mode == SampleMode::Bilinear && order == 1)
      return {-chain, error};
    if (mode != SampleMode::Bicubic || order > 3)
      return 0;
    std::array near = {(3 * (a + 2) * d - 2 * (a + 3)) * d, 6 * (a + 2) * d - 2 * (a + 3),
                       6 * (a + 2)};
    std::array far = {a * (d - 2) * (3 * d - 4), a * (6 * d - 10), 6 * a};
    return {(step == 0 || step == 1 ? near : far)[order - 1] * chain, 32 * error};
  }

  Stencil tapsAlong(int64_t axis, double g, int64_t i) const {
    int64_t n = image.size(axis);
    Stencil taps;
    Coordinate at = coordinate(static_cast<Real>(g), i, n);
    Real x = at.x, floor = std::floor(x);
    int64_t order = orders[image.rank() - 1 - axis];
    double t = x - floor;
    auto add = [&](Real origin, int64_t step, Factor weight) {
      int64_t pixel = extend(tapPadding(), static_cast<int64_t>(origin) + step, n);
      bool hasWeight = mode == SampleMode::Nearest || order > 0 || (t != 0 && t != 1) ||
                       t == static_cast<double>(step);
      if (order > 0)
        weight = derivative(order, step, t, at.slope);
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

  /// Between the corners an interpolant may bend, or cross into the next pixel.
  double margin() const { return mode == SampleMode::Nearest ? 1 : 2; }

  /// Where the grid is inexact: for each pixel that may be read, how far off its weight may be.
  std::map<int64_t, double> doubtsAboutWeights(const Reach &reach) const {
    std::map<int64_t, double> doubts;
    for (const Stencil &corner : reach.corners) {
      std::map<int64_t, Factor> changes;
      for (auto [stencil, sign] : {std::pair(&corner, 1), std::pair(&reach.stencil, -1)})
        for (const Tap &tap : *stencil)
          if (tap.isInside) {
            changes[tap.offset].value += sign * tap.weight.value;
            changes[tap.offset].bound += tap.weight.bound;
          }
      for (auto [offset, change] : changes)
        doubts[offset] =
            std::max(doubts[offset], margin() * (std::abs(change.value) + change.bound));
    }
    return doubts;
  }

  Element interpolate(const Stencil &stencil, int64_t base) const {
    if (mode == SampleMode::Nearest && !isDerivative)
      return stencil[0].isInside ? convert(image[base + stencil[0].offset], image.dtype(), dtype)
                                 : fromNumber(dtype, fill);
    int roundings = roundingsPerTap(image.rank() - 2);
    WeightedSum sum = weigh(stencil, image, base), missing;
    missing.add(1, isDerivative ? 0 : 1);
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
    for (const Stencil &corner : reach.corners) {
      Element other = interpolate(corner, base);
      result.bound = std::max(result.bound, margin() * (distance(result, other) + other.bound));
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
  /// Of the derivative in x, y and z.
  Index orders;
  bool isDerivative;
};
} // namespace

Tensor run(ir::GridSampleOp op, const Frame &frame) {
  const Tensor &image = frame[op.getInput()];
  double fill = numberOr(op.getFill(), 0);
  if (image.dtype() == DType::F64 || frame[op.getGrid()].dtype() == DType::F64)
    return Sampler<double>(op, frame, image, fill).run();
  return Sampler<float>(op, frame, image, fill).run();
}

Tensor run(ir::GridSampleGradOp op, const Frame &frame) {
  const Tensor &dy = frame[op.getDy()];
  Shape shape = {dy.size(0), dy.size(1)};
  llvm::append_range(shape, frame.list(op.getStaticSizes(), op.getSizes()));
  Tensor image(dy.dtype(), shape);
  if (image.count() == 0)
    return image;
  if (dy.dtype() == DType::F64 || frame[op.getGrid()].dtype() == DType::F64)
    return Sampler<double>(op, frame, image).sendBack(dy);
  return Sampler<float>(op, frame, image).sendBack(dy);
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
