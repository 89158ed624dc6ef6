// sum_to, index_select and index_sum.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/ScatteredSums.h"
#include "compiler/reference/Slices.h"

using namespace mlir;

namespace weft::reference {

Tensor run(ir::SumToOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes()), axes;
  for (int64_t axis = 0, added = x.rank() - std::ssize(sizes); axis < x.rank(); ++axis)
    if (axis < added || sizes[axis - added] == 1)
      axes.push_back(axis);
  Arithmetic math(x.dtype());
  Tensor sums = reduceSlices(x, axes, /*keepdim=*/true, x.dtype(), [&](const Slice &slice) {
    auto sumOf = [&](Element (*part)(const Element &)) {
      return math.finish(math.sum(math.parts(slice.values, x.dtype(), part)));
    };
    return under(isMasked(op.getInput()) ? slice.holds(1) : Validity::Valid,
                 joinParts(sumOf(realPart), isComplex(x.dtype()) ? sumOf(imagPart) : Element()));
  });
  int64_t offset = 0;
  return Tensor::generate(x.dtype(), {sizes.begin(), sizes.end()},
                          [&](const Index &) { return sums[offset++]; });
}

/// What `compute` gives if the indices are known and are below `size`. The result has `shape`.
static Tensor withIndices(Operation *op, const Tensor &indices, int64_t size, const Shape &shape,
                          function_ref<Tensor()> compute) {
  bool isKnown = true, isInRange = true;
  for (int64_t offset = 0; offset < indices.count(); ++offset) {
    Element index = indices[offset];
    isKnown &= index.bound == 0;
    isInRange &= index.bound != 0 || (index.integer >= 0 && index.integer < size);
  }
  if (isKnown && isInRange)
    return compute();
  Element unknown = isMasked(op->getResult(0)) ? anything : under(Validity::Valid, anything);
  Tensor result = Tensor::generate(resultDType(op), shape, [&](const Index &) { return unknown; });
  if (!isInRange)
    result.fault = faultOf(op, "an index is out of range", {&indices, &result});
  return result;
}

Tensor run(ir::IndexSelectOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &indices = frame[op.getIndices()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  Shape shape = x.shape();
  shape[axis] = indices.count();
  return withIndices(op, indices, x.size(axis), shape, [&] {
    return Tensor::generate(x.dtype(), shape, [&](Index index) {
      index[axis] = static_cast<int64_t>(indices[index[axis]].integer);
      return x.at(index);
    });
  });
}

Tensor run(ir::IndexSumOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &indices = frame[op.getIndices()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  Shape shape = x.shape();
  shape[axis] = frame.list(op.getStaticSizes(), op.getSizes()).front();
  return withIndices(op, indices, shape[axis], shape, [&] {
    Element zero = under(isMasked(op.getInput()) ? Validity::Masked : Validity::Valid, {});
    ScatteredSums totals(x.dtype(), shape, zero, /*inOrder=*/!frame.leeway.gpu);
    forEachIndex(x.shape(), [&](Index index) {
      Element term = x.at(index);
      index[axis] = static_cast<int64_t>(indices[index[axis]].integer);
      totals.add(totals.sums.offsetOf(index), term);
    });
    return totals.result();
  });
}

} // namespace weft::reference
