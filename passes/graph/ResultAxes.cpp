#include "passes/graph/ResultAxes.h"

using namespace mlir;

namespace weft::ir {

/// For a use that fusion found to take each element once. Sizes that were one value then may have
/// been computed apart since, in which case the axes that are not 1 still go with each other in
/// order.
static SmallVector<int64_t> alignedAxes(OpOperand &use, Shapes &shapes) {
  if (auto axes = cast<MapOp>(use.getOwner()).footprint(use, shapes).axes)
    return *axes;
  Indices from = shapes.of(use.get()), to = shapes.of(use.getOwner()->getResult(0));
  SmallVector<int64_t> axes;
  int64_t next = 0;
  for (Index size : from) {
    while (!size.is(1) && to[next].is(1))
      ++next;
    axes.push_back(size.is(1) ? -1 : next++);
  }
  return axes;
}

// Fusion saw to it that every way from the anchor to the root permutes the axes alike.
SmallVector<int64_t> resultAxesOf(KernelOp kernel, Shapes &shapes) {
  Value value = kernel.anchor(shapes)->getResult(0);
  SmallVector<int64_t> axes = Order::rowMajor(cast<ShapedType>(value.getType()).getRank()).axes;
  while (value != kernel.root()) {
    OpOperand &use = *value.use_begin();
    SmallVector<int64_t> moved = alignedAxes(use, shapes);
    for (int64_t &axis : axes)
      axis = axis < 0 ? axis : moved[axis];
    value = use.getOwner()->getResult(0);
  }
  return axes;
}

} // namespace weft::ir
