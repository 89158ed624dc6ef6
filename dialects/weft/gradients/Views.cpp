// The gradients of the ops that move elements, and of those that put masks on and take them off.

#include "dialects/weft/Gradient.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

static Indices shapeOf(OpOperand &operand, Expr g) { return g.ops().shapes.of(operand.get()); }

static Expr indicesUpTo(Expander &ops, Index size) {
  return ops.iota(ops.builder.getI64Type(), 1, 0, size);
}

Expr ToOp::gradient(OpOperand &, Expr g) { return g; }
Expr ReshapeOp::gradient(OpOperand &operand, Expr g) { return g.reshape(shapeOf(operand, g)); }
Expr BroadcastToOp::gradient(OpOperand &operand, Expr g) { return sumTo(g, shapeOf(operand, g)); }
Expr SumToOp::gradient(OpOperand &operand, Expr g) { return g.broadcastTo(shapeOf(operand, g)); }

Expr TransposeOp::gradient(OpOperand &, Expr g) {
  return g.transpose(invertPermutationVector(positiveAxes()));
}

Expr ConcatOp::gradient(OpOperand &operand, Expr g) {
  Indices &starts = g.ops().operandStarts[*this];
  if (starts.empty()) {
    starts.push_back(0);
    for (Value input : getInputs())
      starts.push_back(starts.back() + g.ops().shapes.of(input)[positiveAxis()]);
  }
  unsigned number = operand.getOperandNumber();
  return g.slice(positiveAxis(), starts[number], starts[number + 1]);
}

Expr SliceOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Indices shape = shapeOf(operand, g);
  Indices starts = ops.shapes.mixed(getStaticStarts(), getStarts());
  Indices stops = ops.shapes.mixed(getStaticStops(), getStops());
  for (auto [number, given] : llvm::enumerate(getAxes())) {
    int64_t axis = positiveAxis(given, g.rank()), step = getSteps() ? (*getSteps())[number] : 1;
    Index size = shape[axis];
    std::optional<int64_t> start = starts[number].constant();
    if (!start || std::abs(step) != 1) {
      g = indexSum(g, indicesUpTo(ops, size).slice(0, starts[number], stops[number], step), axis,
                   size);
      continue;
    }
    // The first index for a step of 1, and one after it for a step of -1.
    int64_t edge = std::clamp(*start, -maxSize - 1, maxSize) + (step < 0 ? 1 : 0);
    Index bound = *start < 0 ? max(size + edge, 0) : min(edge, size);
    g = step > 0 ? placed(g, axis, bound, size)
                 : placed(flip(g, axis), axis, bound - g.shape()[axis], size);
  }
  return g;
}

// A gradient is always under the mask of its own tensor, which is all that these need.
Expr MaskedTensorOp::gradient(OpOperand &, Expr g) { return g; }
Expr FromNansOp::gradient(OpOperand &, Expr g) { return g; }
Expr FromLengthsOp::gradient(OpOperand &, Expr g) { return g; }
Expr GetDataOp::gradient(OpOperand &, Expr g) { return g; }

Expr ToTensorOp::gradient(OpOperand &operand, Expr g) {
  if (operand == getInputMutable())
    return g;
  return sumTo(under(g, ~maskOf(g.ops().of(getInput()))), shapeOf(operand, g));
}

/// The entries of `g` at `places`, which count through its first `sparseRank` axes.
static Expr entriesAt(Expr g, Expr places, int64_t sparseRank) {
  Indices shape = g.shape(), flat = {product(ArrayRef(shape).take_front(sparseRank))};
  llvm::append_range(flat, llvm::drop_begin(shape, sparseRank));
  return indexSelect(g.reshape(flat), places, 0);
}

Expr FromCooOp::gradient(OpOperand &, Expr g) {
  Expander &ops = g.ops();
  int64_t sparseRank = getIndices().getType().getDimSize(0);
  Expr indices = ops.of(getIndices()).to(ops.builder.getI64Type());
  Expr places = rowMajorPosition(Order::rowMajor(sparseRank).axes, g.shape(), [&](int64_t axis) {
    return indices.slice(0, axis, axis + 1).squeeze(0);
  });
  return entriesAt(g, places, sparseRank);
}

Expr FromCsrOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Type i64 = ops.builder.getI64Type();
  Index entries = shapeOf(operand, g)[0];
  Expr starts = ops.of(getRowStarts()).to(i64);
  Expr marks = indexSum(starts.like(1).broadcastTo(starts.shape()), starts, 0, entries + 1);
  Expr rows = ops.make<CumsumOp>(i64, marks.slice(0, 0, entries).value(), 0) - 1;
  return entriesAt(g, rows * ops.size(g.shape()[1]) + ops.of(getColumns()).to(i64), 2);
}

} // namespace weft::ir
