// The internal ops over sliding windows: windows, window_reduce, unpool and correlate.

#include "dialects/weft/Convs.h"

using namespace mlir;

namespace weft::ir {

Expr windowsOf(Expr image, ArrayRef<Index> counts, ArrayRef<Index> kernel,
               ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations) {
  Expander &ops = image.ops();
  SmallVector<Value> sizes = valuesOf(ops.builder, counts);
  sizes.append(valuesOf(ops.builder, kernel));
  return ops.make<WindowsOp>(image.dtype(), image.value(), sizes, strides, dilations);
}

/// The first two of the tensor's sizes, and then `sizes`.
static FailureOr<Indices> imageShape(Operation *op, ValueRange sizes, size_t sizesPerAxis,
                                     ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations,
                                     ShapeRule &rule) {
  Indices shape = rule.shapes.of(op->getOperand(0));
  if (shape.size() != strides.size() + 2 || dilations.size() != strides.size() ||
      sizes.size() != sizesPerAxis * strides.size())
    return op->emitOpError("needs an image, sizes, strides and dilations of one spatial rank");
  shape.truncate(2);
  for (Value size : sizes)
    shape.push_back(rule.shapes.index(size));
  return shape;
}

FailureOr<Inferred> WindowsOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = imageShape(*this, getSizes(), 2, getStrides(), getDilations(), rule);
  if (failed(shape))
    return failure();
  return Inferred{getInput().getType().getElementType(), *shape};
}

// With the taps outermost, the lanes of a reduction over them hold neighbouring windows.
Order WindowsOp::preferredOrder(OrderOf orderOf) {
  Order order = orderOf(getInput());
  auto taps = llvm::seq(getInput().getType().getRank(), getType().getRank());
  order.axes.insert(order.axes.begin(), taps.begin(), taps.end());
  return order;
}

Scalar WindowsOp::element(ElementSource &source, ArrayRef<Index> at) {
  size_t rank = getStrides().size();
  Indices index(at.drop_back(rank));
  for (size_t axis : llvm::seq(rank))
    index[axis + 2] =
        index[axis + 2] * getStrides()[axis] + at[axis + 2 + rank] * getDilations()[axis];
  return source.element(getInput(), index);
}

Footprint WindowsOp::footprint(OpOperand &, Shapes &shapes) {
  return Footprint::spread(1, shapes.of(getInput()), shapes.of(getResult()));
}

FailureOr<Inferred> WindowReduceOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = imageShape(*this, getSizes(), 1, getStrides(), getDilations(), rule);
  if (failed(shape) || getWindow().size() != getStrides().size())
    return emitOpError("needs a window for each spatial axis");
  return Inferred{getInput().getType().getElementType(), *shape};
}

Order WindowReduceOp::preferredOrder(OrderOf orderOf) { return orderOf(getInput()); }

AnchorRead WindowReduceOp::readOf(OpOperand &) { return AnchorRead::Staged; }

FailureOr<Inferred> UnpoolOp::infer(ShapeRule &rule) {
  if (failed(imageShape(*this, getSizes().drop_front(std::min<size_t>(getSizes().size(), 2)), 1,
                        getStrides(), getDilations(), rule)))
    return failure();
  return Inferred{
      getDy().getType().getElementType(),
      llvm::map_to_vector<5>(getSizes(), [&](Value size) { return rule.shapes.index(size); })};
}

Order UnpoolOp::preferredOrder(OrderOf orderOf) {
  return orderOf(getInput() ? getInput() : getDy());
}

AnchorRead UnpoolOp::readOf(OpOperand &) { return AnchorRead::Staged; }

FailureOr<Inferred> CorrelateOp::infer(ShapeRule &rule) {
  FailureOr<Indices> shape = imageShape(*this, getKernel(), 1, getStrides(), getDilations(), rule);
  if (failed(shape) || getDy().getType().getRank() != std::ssize(*shape) ||
      getGroupsAttr().getInt() < 1)
    return emitOpError("needs operands of one rank, and a group");
  (*shape)[0] = rule.shapes.of(getDy())[1];
  (*shape)[1] = (*shape)[1] / getGroupsAttr().getInt();
  shape->insert(shape->begin(), rule.shapes.index(getParts()));
  return Inferred{arithmeticType(getInput().getType().getElementType()), *shape};
}

Order CorrelateOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

AnchorRead CorrelateOp::readOf(OpOperand &) { return AnchorRead::Staged; }

} // namespace weft::ir
