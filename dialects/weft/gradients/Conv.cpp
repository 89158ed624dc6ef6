// The gradients of conv, conv_transpose and conv_filter_grad: each is made of the other two.

#include "dialects/weft/Convs.h"
#include "dialects/weft/Gradient.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

static Indices spatialSizes(Expr image, ConvFormat format) {
  Indices shape = image.shape();
  return Indices(ArrayRef(shape).slice(firstSpatialAxis(format), shape.size() - 2));
}

static Indices kernelSizes(Expr filter, ConvFormat format) {
  Indices shape = filter.shape();
  return Indices(ArrayRef(shape).slice(format == ConvFormat::NCHW ? 2 : 0, shape.size() - 2));
}

/// The `conv` with the attributes of `op` and these low pads that has `outputs` along each axis.
template <typename Op>
static Expr convolve(Op op, Expr input, Expr filter, ArrayRef<Index> lows,
                     ArrayRef<Index> outputs) {
  Indices sizes = spatialSizes(input, op.getFormat()), kernel = kernelSizes(filter, op.getFormat());
  Indices before(input.rank()), after(input.rank());
  for (auto [axis, low] : llvm::enumerate(lows)) {
    // No conv has an empty result, so one that should is cut down afterwards.
    Index covered = spanOf(max(outputs[axis], 1), kernel[axis], entryOr(op.getStrides(), axis, 1),
                           entryOr(op.getDilations(), axis, 1));
    before[axis + firstSpatialAxis(op.getFormat())] = low;
    after[axis + firstSpatialAxis(op.getFormat())] = covered - sizes[axis] - low;
  }
  Expr result = plainConv(input.pad(before, after), filter, op.getStrides(), op.getDilations(),
                          op.getGroups(), op.getFormat());
  for (auto [axis, size] : llvm::enumerate(outputs))
    result = result.slice(static_cast<int64_t>(axis) + firstSpatialAxis(op.getFormat()), 0, size);
  return result;
}

/// Where a valid element of `g` has a tap.
static Expr reachOf(ConvOp conv, Expr g, Expr filter, ArrayRef<Index> sizes, ArrayRef<Index> lows) {
  Expr mask = maskOf(g);
  Indices shape = filter.shape();
  // With one group, all channels reach all others.
  if (conv.getGroups() == 1) {
    mask = reduceAlong("any", mask, conv.inputAxes()[1]);
    shape[conv.filterAxes()[0]] = shape[conv.filterAxes()[1]] = 1;
  }
  Expr counts = mask.to(g.ops().builder.getF32Type());
  return convAdjoint<ConvTransposeOp>(conv, counts, counts.like(1).broadcastTo(shape), sizes,
                                      lows) > 0;
}

/// All taps over the valid ones, for each result.
static Expr rescaleOf(ConvOp conv, Expr input, Expr filter, ArrayRef<Index> lows, Expr g) {
  Expr valid = maskOf(input).to(arithmeticType(g.dtype()));
  Indices shape = filter.shape();
  Expr counts = convolve(conv, valid, valid.like(1).broadcastTo(shape), lows,
                         spatialSizes(g, conv.getFormat()));
  shape[conv.filterAxes()[0]] = 1;
  return (g.ops().size(product(shape)).to(counts.dtype()) / counts).to(g.dtype());
}

Expr ConvOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Expr input = ops.of(getInput()), filter = ops.of(getFilter());
  if (operand.getOperandNumber() == 2) {
    Indices column(g.rank(), 1);
    column[inputAxes()[1]] = g.shape()[inputAxes()[1]];
    return sumTo(g, column).reshape(ops.shapes.of(getBias()));
  }
  Indices sizes = spatialSizes(input, getFormat()), kernel = kernelSizes(filter, getFormat()), lows;
  for (int64_t axis : llvm::seq(spatialRank()))
    lows.push_back(pads(ops.shapes, axis, sizes[axis], kernel[axis]).first);
  if (getRescale())
    g = g * rescaleOf(*this, input, filter, lows, g);
  if (!g.isMasked())
    return operand == getInputMutable()
               ? convAdjoint<ConvTransposeOp>(*this, g, filter, sizes, lows)
               : convAdjoint<ConvFilterGradOp>(*this, input, g, kernel, lows);

  // A NaN that only masked results saw must not meet their zeros.
  Expr reach = reachOf(*this, g, filter, sizes, lows);
  SmallVector<int64_t> others = inputAxes();
  others.erase(others.begin() + 1);
  Indices column(g.rank(), 1);
  column[filterAxes()[0]] = g.shape()[inputAxes()[1]];
  Expr channels = reduceAlong("any", maskOf(g), others).reshape(column);
  if (operand == getInputMutable())
    return under(convAdjoint<ConvTransposeOp>(*this, dataOf(g), dataOf(under(filter, channels)),
                                              sizes, lows),
                 reach);
  return under(
      convAdjoint<ConvFilterGradOp>(*this, dataOf(under(input, reach)), dataOf(g), kernel, lows),
      channels);
}

/// The gradient for one operand of a bilinear op. `forOperand(number, g, other)` gives it for plain
/// tensors. What only masked elements of `g` meet does not reach it.
static Expr bilinearGradient(OpOperand &operand, Expr g,
                             function_ref<Expr(unsigned, Expr, Expr)> forOperand) {
  unsigned own = operand.getOperandNumber();
  auto operandAt = [&](unsigned number) {
    return g.ops().of(operand.getOwner()->getOperand(number));
  };
  if (!g.isMasked())
    return forOperand(own, g, operandAt(1 - own));
  auto reach = [&](unsigned number) {
    Expr ones = g.like(1).broadcastTo(operandAt(1 - number).shape());
    return forOperand(number, maskOf(g).to(g.dtype()), ones) > 0;
  };
  return under(forOperand(own, dataOf(g), dataOf(under(operandAt(1 - own), reach(1 - own)))),
               reach(own));
}

Expr ConvTransposeOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Indices lows = ops.shapes.mixed(getStaticLow(), getLow());
  return bilinearGradient(operand, g, [&](unsigned number, Expr plain, Expr other) {
    if (number == 0)
      return convolve(*this, plain, other, lows, spatialSizes(ops.of(getInput()), getFormat()));
    return convAdjoint<ConvFilterGradOp>(*this, plain, other,
                                         kernelSizes(ops.of(getFilter()), getFormat()), lows);
  });
}

Expr ConvFilterGradOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Indices lows = ops.shapes.mixed(getStaticLow(), getLow());
  return bilinearGradient(operand, g, [&](unsigned number, Expr plain, Expr other) {
    if (number == 0)
      return convAdjoint<ConvTransposeOp>(*this, other, plain,
                                          spatialSizes(ops.of(getInput()), getFormat()), lows);
    return convolve(*this, other, plain, lows, spatialSizes(ops.of(getDy()), getFormat()));
  });
}

} // namespace weft::ir
