// conv and its two gradients.
#include "compiler/reference/Formats.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/Sums.h"

using namespace mlir;

namespace weft::reference {

namespace {
/// How the kernel moves along one spatial axis.
struct Window {
  int64_t stride, dilation, low, outputs;
};
} // namespace

static SmallVector<Window> windowsOf(ir::ConvOp op, const Frame &frame, const Tensor &x,
                                     const Tensor &filter) {
  Index none(x.rank() - 2, 0);
  Index low = frame.list(op.getStaticLow().value_or(none), op.getLow());
  Index high = frame.list(op.getStaticHigh().value_or(none), op.getHigh());
  SmallVector<Window> windows;
  for (int64_t axis = 0; axis < x.rank() - 2; ++axis) {
    int64_t stride = entryOf(op.getStrides(), axis, 1);
    int64_t dilation = entryOf(op.getDilations(), axis, 1);
    int64_t n = x.size(2 + axis), span = (filter.size(2 + axis) - 1) * dilation + 1;
    if (op.getPadding() == ir::ConvPadding::Same) {
      int64_t outputs = (n + stride - 1) / stride;
      int64_t zeros = std::max<int64_t>((outputs - 1) * stride + span - n, 0);
      windows.push_back({stride, dilation, zeros / 2, outputs});
    } else {
      windows.push_back(
          {stride, dilation, low[axis], (low[axis] + n + high[axis] - span) / stride + 1});
    }
  }
  return windows;
}

/// Within one channel, where each element of the kernel reads for one output position. Empty where
/// that is padding.
static SmallVector<std::optional<int64_t>> tapsAt(const Index &position, ArrayRef<Window> windows,
                                                  const Tensor &x, ArrayRef<int64_t> kernel) {
  SmallVector<std::optional<int64_t>> taps;
  forEachIndex(kernel, [&](const Index &k) {
    int64_t offset = 0;
    for (auto [axis, window] : llvm::enumerate(windows)) {
      int64_t i = position[axis] * window.stride + k[axis] * window.dilation - window.low;
      if (i < 0 || i >= x.size(2 + axis))
        return taps.push_back(std::nullopt);
      offset += i * x.stride(2 + axis);
    }
    taps.push_back(offset);
  });
  return taps;
}

/// Multiplies by all taps over the valid ones, of which there may be `doubts` more.
static void rescale(std::vector<Factor> &patch, int64_t valid, int64_t doubts) {
  auto ratio = [&](int64_t count) {
    return static_cast<double>(patch.size()) / static_cast<double>(std::max<int64_t>(count, 1));
  };
  for (Factor &pixel : patch) {
    if (!std::isfinite(pixel.value + pixel.bound))
      continue;
    pixel = pixel * Factor(ratio(valid), ratio(valid) - ratio(valid + doubts));
    pixel.bound = std::isfinite(pixel.value) ? pixel.bound : undecided;
  }
}

static double sizeOf(const Element &element) {
  double size = std::abs(element.real) + element.bound;
  return std::isfinite(size) ? size : 0;
}

/// For each element of (N, C, spatial...), the greatest finite magnitude within `reach` of it.
static std::vector<double> peaksOf(const Tensor &x, ArrayRef<int64_t> reach) {
  std::vector<double> peaks(x.count());
  for (int64_t offset = 0; offset < x.count(); ++offset)
    peaks[offset] = sizeOf(orZero(x[offset]));
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    std::vector<double> before = peaks;
    for (int64_t offset = 0; offset < x.count(); ++offset) {
      int64_t own = offset / x.stride(axis) % x.size(axis);
      for (int64_t i = std::max<int64_t>(own - reach[axis - 2], 0);
           i <= std::min(own + reach[axis - 2], x.size(axis) - 1); ++i)
        peaks[offset] = std::max(peaks[offset], before[offset + (i - own) * x.stride(axis)]);
    }
  }
  return peaks;
}

/// Winograd's algorithm rounds terms that belong to a result's neighbours, and cancel. This allows
/// each of `sums`, (N, O, spatial...), for that. `filter` is (O, C / groups, kernel...), or if
/// `isTransposed`, (C, O / groups, kernel...). `nearest` gives the index in `x`, along a spatial
/// axis, of a result's first tap.
static void allowForWinograd(const Tensor &x, const Tensor &filter, bool isTransposed,
                             std::optional<ArrayRef<int64_t>> dilations, Sums &sums,
                             function_ref<int64_t(int64_t axis, int64_t index)> nearest) {
  constexpr double roundings = 512;
  constexpr int64_t leastPairs = 48, tile = 4;
  const Tensor &y = sums.zeros;
  int64_t groups = (isTransposed ? y : x).size(1) / std::max<int64_t>(filter.size(1), 1);
  if (x.count() == 0 || y.count() == 0 || x.dtype() == DType::F64 || filter.stride(1) < 3 ||
      x.size(1) / groups * (y.size(1) / groups) < leastPairs)
    return;
  int64_t inputs = x.size(1) / groups, outputs = y.size(1) / groups;
  std::vector<double> weights(filter.count() / filter.stride(1));
  for (int64_t offset = 0; offset < filter.count(); ++offset)
    weights[offset / filter.stride(1)] += sizeOf(filter[offset]);
  Index reach;
  for (int64_t axis = 2; axis < x.rank(); ++axis)
    reach.push_back((filter.size(axis) + tile) * entryOf(dilations, axis - 2, 1));
  std::vector<double> peaks = peaksOf(x, reach);
  int64_t offset = 0;
  forEachIndex(y.shape(), [&](const Index &index) {
    int64_t pixel = index[0] * x.stride(0), first = index[1] / outputs * inputs;
    for (int64_t axis = 2; axis < x.rank(); ++axis)
      pixel +=
          std::clamp<int64_t>(nearest(axis - 2, index[axis]), 0, x.size(axis) - 1) * x.stride(axis);
    double size = 0;
    for (int64_t c = first; c < first + inputs; ++c)
      size +=
          peaks[pixel + c * x.stride(1)] *
          weights[isTransposed ? c * outputs + index[1] % outputs : index[1] * inputs + c - first];
    sums[offset++].addPerhaps(size * roundings * roundoff(DType::F32));
  });
}

/// `x` is (N, C, spatial...) and `filter` is (O, C / groups, kernel...).
static Tensor convolve(ir::ConvOp op, const Frame &frame, const Tensor &x, const Tensor &filter) {
  SmallVector<Window> windows = windowsOf(op, frame, x, filter);
  Shape shape = {x.size(0), filter.size(0)};
  for (const Window &window : windows)
    shape.push_back(window.outputs);
  Sums sums(x.dtype(), shape);
  Tensor result = sums.zeros;
  if (result.count() == 0)
    return result;
  if (frame.leeway.winograd && llvm::all_of(windows, [](const Window &window) {
        return window.dilation % window.stride == 0;
      }))
    allowForWinograd(x, filter, /*isTransposed=*/false, op.getDilations(), sums,
                     [&](int64_t axis, int64_t index) {
                       return index * windows[axis].stride - windows[axis].low;
                     });

  DType precision = x.dtype() == DType::F64 ? DType::F64 : DType::F32;
  const Tensor *bias = op.getBias() ? &frame[op.getBias()] : nullptr;
  auto groups = static_cast<int64_t>(op.getGroups());
  int64_t groupInputs = filter.size(1), groupOutputs = filter.size(0) / groups;
  bool isPlain = !isMasked(op.getInput()), rescales = op.getRescale();
  std::vector<Factor> weights, patch;
  for (int64_t offset = 0; offset < filter.count(); ++offset)
    weights.emplace_back(filter[offset]);

  int64_t place = 0;
  forEachIndex(ArrayRef(shape).drop_front(2), [&](const Index &position) {
    auto taps = tapsAt(position, windows, x, ArrayRef(filter.shape()).drop_front(2));
    for (int64_t n = 0; n < x.size(0); ++n)
      for (int64_t group = 0; group < groups; ++group) {
        patch.clear();
        int64_t valid = 0, doubts = 0;
        for (int64_t c = group * groupInputs; c < (group + 1) * groupInputs; ++c)
          for (std::optional<int64_t> tap : taps) {
            Element pixel =
                tap ? x[n * x.stride(0) + c * x.stride(1) + *tap] : under(Validity::Masked, {});
            patch.emplace_back(orZero(pixel));
            valid += pixel.validity == Validity::Valid;
            doubts += pixel.validity == Validity::Either;
          }
        Validity validity = isPlain || valid ? Validity::Valid
                            : doubts         ? Validity::Either
                                             : Validity::Masked;
        if (rescales)
          rescale(patch, valid, doubts);
        for (int64_t o = group * groupOutputs; o < (group + 1) * groupOutputs; ++o) {
          int64_t offset = n * result.stride(0) + o * result.stride(1) + place;
          WeightedSum &sum = sums[offset];
          if (rescales)
            sum.scaleDoubt(static_cast<double>(patch.size()) /
                           static_cast<double>(std::max<int64_t>(valid, 1)));
          if (bias)
            sum.add(1, (*bias)[o]);
          for (size_t k = 0; k < patch.size(); ++k)
            sum.add(weights[o * patch.size() + k], patch[k]);
          result.set(offset, under(validity, sum.result(x.dtype(), precision,
                                                        /*roundings=*/rescales ? 4 : 1)));
        }
      }
    ++place;
  });
  return result;
}

Tensor run(ir::ConvOp op, const Frame &frame) {
  ir::ConvFormat format = op.getFormat();
  return fromNchw(format, convolve(op, frame, toNchw(format, frame.factor(op.getInput())),
                                   toOihw(format, frame.factor(op.getFilter()))));
}

/// Visits each product of the convolution `y` of `x` and `filter`, with an offset into each of the
/// three. That into `x` is empty for padding.
template <typename Op, typename Visit>
static void forEachProduct(Op op, const Frame &frame, const Tensor &x, const Tensor &filter,
                           const Tensor &y, Visit visit) {
  if (y.count() == 0 || filter.count() == 0)
    return;
  SmallVector<Window> windows;
  for (auto [axis, low] : llvm::enumerate(frame.list(op.getStaticLow(), op.getLow())))
    windows.push_back({entryOf(op.getStrides(), axis, 1), entryOf(op.getDilations(), axis, 1), low,
                       y.shape()[2 + axis]});
  int64_t groupOutputs = filter.size(0) / static_cast<int64_t>(op.getGroups()), place = 0;
  forEachIndex(ArrayRef(y.shape()).drop_front(2), [&](const Index &position) {
    auto taps = tapsAt(position, windows, x, ArrayRef(filter.shape()).drop_front(2));
    for (int64_t n = 0; n < y.size(0); ++n)
      for (int64_t o = 0, weight = 0; o < y.size(1); ++o)
        for (int64_t i = 0; i < filter.size(1); ++i) {
          int64_t plane = n * x.stride(0) + (o / groupOutputs * filter.size(1) + i) * x.stride(1);
          for (std::optional<int64_t> tap : taps)
            visit(tap ? std::optional(plane + *tap) : std::nullopt, weight++,
                  n * y.stride(0) + o * y.stride(1) + place);
        }
    ++place;
  });
}

/// The two sizes, and then the op's own.
template <typename Op>
static Shape shapeOf(Op op, const Frame &frame, int64_t first, int64_t second) {
  Shape shape = {first, second};
  llvm::append_range(shape, frame.list(op.getStaticSizes(), op.getSizes()));
  return shape;
}

Tensor run(ir::ConvTransposeOp op, const Frame &frame) {
  Tensor dy = toNchw(op.getFormat(), frame.factor(op.getInput()));
  Tensor filter = toOihw(op.getFormat(), frame.factor(op.getFilter()));
  auto groups = static_cast<int64_t>(op.getGroups());
  Sums dx(dy.dtype(), shapeOf(op, frame, dy.size(0), filter.size(1) * groups));
  forEachProduct(op, frame, dx.zeros, filter, dy,
                 [&](std::optional<int64_t> pixel, int64_t weight, int64_t point) {
                   if (pixel)
                     dx[*pixel].add(filter[weight], dy[point]);
                 });
  // The results of each phase of the strides are a convolution of their own.
  if (Index lows = frame.list(op.getStaticLow(), op.getLow()); frame.leeway.winograd)
    allowForWinograd(dy, filter, /*isTransposed=*/true, op.getDilations(), dx,
                     [&](int64_t axis, int64_t index) {
                       return (index + lows[axis]) / entryOf(op.getStrides(), axis, 1);
                     });
  // Compiled code may multiply any tap by zeros that it puts around and between the elements.
  forEachIndex(filter.shape(), [&](const Index &index) {
    if (Element weight = filter.at(index); std::isfinite(weight.real + weight.bound))
      return;
    int64_t channel = index[0] / (filter.size(0) / groups) * filter.size(1) + index[1];
    for (int64_t n = 0, pixels = dx.zeros.stride(1); n < dy.size(0); ++n)
      for (int64_t pixel = 0; pixel < pixels; ++pixel)
        dx[n * dx.zeros.stride(0) + channel * pixels + pixel].addPerhaps(undecided);
  });
  return fromNchw(op.getFormat(), dx.result(/*roundings=*/1));
}

Tensor run(ir::ConvFilterGradOp op, const Frame &frame) {
  Tensor x = toNchw(op.getFormat(), frame.factor(op.getInput()));
  Tensor dy = toNchw(op.getFormat(), frame.factor(op.getDy()));
  auto groups = static_cast<int64_t>(op.getGroups());
  Sums dw(x.dtype(), shapeOf(op, frame, dy.size(1), x.size(1) / groups));
  forEachProduct(op, frame, x, dw.zeros, dy,
                 [&](std::optional<int64_t> pixel, int64_t weight, int64_t point) {
                   dw[weight].add(pixel ? Factor(x[*pixel]) : Factor(), dy[point]);
                 });
  return fromOihw(op.getFormat(), dw.result(/*roundings=*/1));
}

} // namespace weft::reference
