// The ops that scale each slice by statistics of its own.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/Slices.h"

using namespace mlir;

namespace weft::reference {

Tensor softmax(const Tensor &x, int64_t axis, bool isLog) {
  Arithmetic math(x.dtype());
  return mapSlices(x, axis, x.dtype(), [&](const Slice &slice) {
    if (slice.size() == 0 || !slice.isDecided())
      return std::vector(slice.size(), anything);
    // The result is the same for any shift, so the shift's own error does not count.
    Element top = {.real = ranked(x.dtype(), slice.values, slice.size() - 1).real};
    std::vector<Element> shifted, powers, results;
    for (const Element &value : slice.values) {
      shifted.push_back(math.sub(value, top));
      powers.push_back(math.exp(shifted.back()));
    }
    Element total = math.sum(powers), logTotal = math.log(total);
    for (auto [exponent, power] : llvm::zip(shifted, powers))
      results.push_back(math.finish(isLog ? math.sub(exponent, logTotal) : math.div(power, total)));
    return results;
  });
}

Tensor run(ir::SoftmaxOp op, const Frame &frame) {
  return softmax(frame[op.getInput()], static_cast<int64_t>(op.getAxis()), /*isLog=*/false);
}

Tensor run(ir::LogSoftmaxOp op, const Frame &frame) {
  return softmax(frame[op.getInput()], static_cast<int64_t>(op.getAxis()), /*isLog=*/true);
}

/// The parameters repeat.
static Element entryAt(const Tensor &parameters, int64_t number, const Arithmetic &math) {
  return convert(parameters[number % parameters.count()], parameters.dtype(), math.precision);
}

static Element sumOfSquares(ArrayRef<Element> values, const Arithmetic &math) {
  return math.sum(llvm::map_to_vector(values, [&](const Element &x) { return math.mul(x, x); }));
}

/// Along `axis` and all later axes. An element's weight and bias change every `period` offsets.
template <typename Op>
static Tensor normalize(Op op, const Frame &frame, const Tensor &x, int64_t axis, int64_t period) {
  Arithmetic math(x.dtype());
  Element eps = fromNumber(math.precision, numberOr(op.getEps(), 1e-5));
  auto parameter = [&](Value given, int64_t offset) {
    return entryAt(frame[given], offset / period, math);
  };
  Index axes = llvm::to_vector<12>(llvm::seq(axis, x.rank()));
  return mapSlices(x, axes, x.dtype(), [&](const Slice &slice) {
    if (!slice.isDecided())
      return std::vector(slice.size(), anything);
    bool centers = !isa<ir::RmsNormOp>(op);
    Element mean = centers ? math.mean(slice.values) : Element();
    Element squares = centers ? math.spread(slice.values) : sumOfSquares(slice.values, math);
    Element count = {.real = static_cast<double>(slice.size())};
    Element deviation = math.sqrt(math.add(math.div(squares, count), eps));
    std::vector<Element> results;
    for (auto [value, offset] : llvm::zip(slice.values, slice.offsets)) {
      Element y = math.div(math.sub(value, mean), deviation);
      if (op.getWeight())
        y = math.mul(y, parameter(op.getWeight(), offset));
      if (op.getBias())
        y = math.add(y, parameter(op.getBias(), offset));
      results.push_back(math.finish(y));
    }
    return results;
  });
}

template <typename Op>
static Tensor normalizeLastAxes(Op op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  return normalize(op, frame, x, fromFront(static_cast<int64_t>(op.getAxis()), x.rank()), 1);
}

Tensor run(ir::LayerNormOp op, const Frame &frame) { return normalizeLastAxes(op, frame); }
Tensor run(ir::RmsNormOp op, const Frame &frame) { return normalizeLastAxes(op, frame); }

Tensor run(ir::InstanceNormOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  return normalize(op, frame, x, 2, x.stride(1));
}

static Tensor withShape(const Tensor &x, const Shape &shape) {
  int64_t offset = 0;
  return Tensor::generate(x.dtype(), shape, [&](const Index &) { return x[offset++]; });
}

Tensor run(ir::GroupNormOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  if (x.count() == 0)
    return x;
  int64_t rows = x.size(0) * static_cast<int64_t>(op.getGroups());
  return withShape(normalize(op, frame, withShape(x, {rows, x.count() / rows}), 1, x.stride(1)),
                   x.shape());
}

Tensor run(ir::BatchNormOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Arithmetic math(x.dtype());
  Element eps = fromNumber(math.precision, numberOr(op.getEps(), 1e-5));
  return Tensor::generate(x.dtype(), x.shape(), [&](const Index &index) {
    auto entry = [&](Value given, double otherwise = 0) {
      return given ? entryAt(frame[given], index[1], math) : Element{.real = otherwise};
    };
    Element value = x.at(index), mean = entry(op.getMean()), bias = entry(op.getBias());
    Element variance = math.add(entry(op.getVariance()), eps);
    Element deviation =
        variance.real + variance.bound < 0 ? Element{.real = NAN} : math.sqrt(variance);
    Element factor = math.div(entry(op.getWeight(), 1), deviation);
    Element y = math.add(math.mul(math.sub(value, mean), factor), bias);
    // Folded into a conv, the value and the mean are each scaled before they cancel.
    double size =
        (std::abs(value.real) + std::abs(mean.real)) * std::abs(factor.real) + std::abs(bias.real);
    if (std::isfinite(size))
      y.bound += 4 * roundoff(math.precision) * size;
    return under(value.validity, math.finish(y));
  });
}

} // namespace weft::reference
