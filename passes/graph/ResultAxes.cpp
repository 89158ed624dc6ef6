#include "passes/graph/ResultAxes.h"

using namespace mlir;

namespace weft::ir {

// Fusion saw to it that every way from the anchor to the root permutes the axes alike.
SmallVector<int64_t> resultAxesOf(KernelOp kernel, Shapes &shapes) {
  Value value = kernel.anchor(shapes)->getResult(0);
  SmallVector<int64_t> axes = Order::rowMajor(cast<ShapedType>(value.getType()).getRank()).axes;
  while (value != kernel.root()) {
    OpOperand &use = *value.use_begin();
    Footprint footprint = cast<MapOp>(use.getOwner()).footprint(use, shapes);
    for (int64_t &axis : axes)
      axis = axis < 0 ? axis : footprint.axes.value()[axis];
    value = use.getOwner()->getResult(0);
  }
  return axes;
}

} // namespace weft::ir
