// The pools and their gradients.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Formats.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/Slices.h"
#include "compiler/reference/Sums.h"

using namespace mlir;

namespace weft::reference {

namespace {
/// The places of its elements count through their plane.
struct Window : Slice {
  /// How many of its taps lie in the padding.
  int64_t padding = 0;
};

class Pool {
public:
  template <typename Op>
  Pool(Op op, const Frame &frame)
      : format(op.getFormat()), x(toNchw(format, frame[op.getInput()])), dtype(resultDType(op)),
        hasMask(isMasked(op.getResult())), taps(op.getWindow()), shape(x.shape()) {
    for (size_t i = 0; i < taps.size(); ++i) {
      Axis axis = {entryOf(op.getStrides(), i, taps[i]), entryOf(op.getDilations(), i, 1),
                   entryOf(op.getLow(), i, 0), entryOf(op.getHigh(), i, 0)};
      int64_t n = shape[2 + i], reach = (taps[i] - 1) * axis.dilation + 1;
      int64_t room = axis.low + n + axis.high - reach + (op.getCeilMode() ? axis.stride - 1 : 0);
      int64_t last = room / axis.stride;
      shape[2 + i] = op.getCeilMode() && last * axis.stride - axis.low >= n ? last : last + 1;
      axes.push_back(axis);
    }
  }

  /// Holds `formula` of each window. If the result is masked, so is a window with no element.
  Tensor map(function_ref<Element(const Window &)> formula) const {
    return fromNchw(format, Tensor::generate(dtype, shape, [&](const Index &index) {
                      Window window = windowAt(index);
                      Element result = formula(window);
                      return under(hasMask ? std::min(window.holds(1), result.validity)
                                           : Validity::Valid,
                                   result);
                    }));
  }

  /// Sums what `send` makes of each window and its element of `dy`.
  Tensor sendBack(Value dy, const Frame &frame,
                  function_ref<void(const Window &, const Element &, Sums &)> send) const {
    Tensor gradient = toNchw(format, frame[dy]);
    Sums sums(dtype, x.shape());
    std::vector<Validity> reached(x.count(), isMasked(dy) ? Validity::Masked : Validity::Valid);
    forEachIndex(shape, [&](const Index &index) {
      Element own = gradient.at(index);
      if (own.validity == Validity::Masked)
        return;
      Window window = windowAt(index);
      send(window, orZero(own), sums);
      for (int64_t offset : window.offsets)
        reached[offset] = std::max(reached[offset], own.validity);
    });
    Tensor result = sums.result(/*roundings=*/0);
    for (int64_t offset = 0; offset < x.count(); ++offset)
      result.set(offset, under(std::min(x[offset].validity, reached[offset]), result[offset]));
    return fromNchw(format, result);
  }

  /// Which of the window's values may win. That is one at most, unless some are inexact.
  Index contenders(const Window &window) const {
    auto beats = [](const Element &a, const Element &b) {
      return !std::isnan(b.real) && (std::isnan(a.real) || precedes(b, a));
    };
    // Of the values that are surely there: the one that wins when each is as small as it can be.
    int64_t best = -1;
    Element least;
    for (auto [i, value] : llvm::enumerate(window.values)) {
      Element low = endOfBound(x.dtype(), value, -1);
      if (value.validity == Validity::Valid && value.bound != undecided &&
          (best < 0 || beats(low, least)))
        std::tie(best, least) = std::pair(static_cast<int64_t>(i), low);
    }
    Index all;
    for (int64_t i = 0; i < window.size(); ++i) {
      Element high = endOfBound(x.dtype(), window.values[i], 1);
      if (best < 0 || window.values[i].bound == undecided ||
          (i <= best ? !beats(least, high) : beats(high, least)))
        all.push_back(i);
    }
    return all;
  }

  /// `pick` of the winner's number in the window, or `otherwise` if there is none.
  Element atWinner(const Window &window, function_ref<Element(int64_t)> pick,
                   const Element &otherwise) const {
    Index all = contenders(window);
    Element result = all.empty() ? otherwise : pick(all.front());
    for (int64_t i : all) {
      Element other = pick(i);
      result.bound = std::max(result.bound, distance(result, other) + other.bound);
      result.validity = other.validity == result.validity ? other.validity : Validity::Either;
    }
    return result;
  }

  const ir::ConvFormat format;
  /// (N, C, spatial...).
  const Tensor x;
  const DType dtype;

private:
  struct Axis {
    int64_t stride, dilation, low, high;
  };

  Window windowAt(const Index &index) const {
    Window window;
    int64_t plane = index[0] * x.stride(0) + index[1] * x.stride(1);
    forEachIndex(taps, [&](const Index &tap) {
      int64_t place = 0;
      bool isInside = true;
      for (auto [number, axis] : llvm::enumerate(axes)) {
        int64_t n = x.shape()[2 + number];
        int64_t i = index[2 + number] * axis.stride + tap[number] * axis.dilation - axis.low;
        if (i >= n + axis.high)
          return;
        isInside &= i >= 0 && i < n;
        place = isInside ? place * n + i : 0;
      }
      if (isInside)
        window.add(x[plane + place], place, plane + place);
      else
        ++window.padding;
    });
    return window;
  }

  bool hasMask;
  ArrayRef<int64_t> taps;
  /// That of the pool's result.
  Shape shape;
  SmallVector<Axis> axes;
};
} // namespace

Tensor run(ir::MaxPoolOp op, const Frame &frame) {
  Pool pool(op, frame);
  return pool.map([&](const Window &window) {
    if (window.size() == 0)
      return fromNumber(pool.dtype, pool.dtype == DType::Bool ? 0.0 : -INFINITY);
    auto value = [&](int64_t i) { return under(Validity::Valid, window.values[i]); };
    return ofEitherSign(pool.dtype, pool.atWinner(window, value, {}));
  });
}

Tensor run(ir::MaxPoolIndicesOp op, const Frame &frame) {
  Pool pool(op, frame);
  return pool.map([&](const Window &window) {
    auto place = [&](int64_t i) { return fromNumber(DType::I64, Integer(window.places[i])); };
    return pool.atWinner(window, place, fromNumber(DType::I64, Integer(-1)));
  });
}

Tensor run(ir::MaxPoolTakeOp op, const Frame &frame) {
  Pool pool(op, frame);
  Tensor values = toNchw(pool.format, frame[op.getValues()]);
  return pool.map([&](const Window &window) {
    auto value = [&](int64_t i) { return values[window.offsets[i]]; };
    return ofEitherSign(pool.dtype, pool.atWinner(window, value, {}));
  });
}

Tensor run(ir::MaxpoolGradOp op, const Frame &frame) {
  Pool pool(op, frame);
  return pool.sendBack(op.getDy(), frame, [&](const Window &window, const Element &dy, Sums &dx) {
    Index all = pool.contenders(window);
    for (int64_t i : all)
      if (all.size() == 1)
        dx[window.offsets[i]].add(1, dy);
      else
        dx[window.offsets[i]].addPerhaps(dy);
  });
}

static Element divisorOf(const Window &window, bool excludesPadding) {
  return {.real = static_cast<double>(window.size() + (excludesPadding ? 0 : window.padding)),
          .bound = static_cast<double>(window.doubts)};
}

Tensor run(ir::AvgPoolOp op, const Frame &frame) {
  Pool pool(op, frame);
  Arithmetic math(pool.dtype);
  return pool.map([&](const Window &window) {
    Element divisor = divisorOf(window, op.getExcludePadding());
    return math.finish(math.div(math.sum(window.values), divisor));
  });
}

Tensor run(ir::AvgpoolGradOp op, const Frame &frame) {
  Pool pool(op, frame);
  Arithmetic math(pool.dtype);
  return pool.sendBack(op.getDy(), frame, [&](const Window &window, const Element &dy, Sums &dx) {
    Element share = math.div(dy, divisorOf(window, op.getExcludePadding()));
    for (int64_t offset : window.offsets)
      dx[offset].add(1, share);
  });
}

} // namespace weft::reference
