// The ops that scale each slice by statistics of its own.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/Slices.h"

using namespace mlir;

namespace weft::reference {

static Tensor softmax(const Tensor &x, int64_t axis, bool isLog) {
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

/// Along `axis` and all later axes. An element's weight and bias change every `period` offsets.
template <typename Op>
static Tensor normalize(Op op, const Frame &frame, int64_t axis, int64_t period) {
  const Tensor &x = frame[op.getInput()];
  Arithmetic math(x.dtype());
  Element eps = fromNumber(math.precision, numberOr(op.getEps(), 1e-5));
  auto parameter = [&](Value given, int64_t offset) {
    const Tensor &all = frame[given];
    Element own = all[offset / period % all.count()];
    return convert(own, all.dtype(), math.precision);
  };
  Index axes = llvm::to_vector<12>(llvm::seq(axis, x.rank()));
  return mapSlices(x, axes, x.dtype(), [&](const Slice &slice) {
    if (!slice.isDecided())
      return std::vector(slice.size(), anything);
    Element mean = math.mean(slice.values), count = {.real = static_cast<double>(slice.size())};
    Element deviation = math.sqrt(math.add(math.div(math.spread(slice.values), count), eps));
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

Tensor run(ir::LayerNormOp op, const Frame &frame) {
  int64_t rank = frame[op.getInput()].rank();
  return normalize(op, frame, fromFront(static_cast<int64_t>(op.getAxis()), rank), 1);
}

Tensor run(ir::InstanceNormOp op, const Frame &frame) {
  return normalize(op, frame, 2, frame[op.getInput()].stride(1));
}

} // namespace weft::reference
