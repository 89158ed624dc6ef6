// The gradient of pad: the middle of the gradient, plus its thin edges, folded in.

#include "dialects/weft/Convs.h"
#include "dialects/weft/Gradient.h"

using namespace mlir;

namespace weft::ir {

/// `length` elements of `g` from `start` on, which are all inside it. A transposed convolution
/// computes just those, so that the whole of `g` is never stored.
static Expr windowOf(Expr g, int64_t axis, Index start, Index length) {
  Expander &ops = g.ops();
  if (auto masked = g.value().getDefiningOp<MaskedTensorOp>()) {
    Expr mask = ops.of(masked.getMask()).broadcastTo(g.shape());
    return under(windowOf(ops.of(masked.getData()), axis, start, length),
                 mask.slice(axis, start, start + length));
  }
  auto conv = g.value().getDefiningOp<ConvTransposeOp>();
  int64_t spatial = conv ? axis - firstSpatialAxis(conv.getFormat()) : -1;
  if (spatial < 0 || spatial >= g.rank() - 2)
    return g.slice(axis, start, start + length);
  Indices sizes = ops.shapes.mixed(conv.getStaticSizes(), conv.getSizes());
  Indices lows = ops.shapes.mixed(conv.getStaticLow(), conv.getLow());
  sizes[spatial] = length;
  lows[spatial] = lows[spatial] + start;
  return convAdjoint<ConvTransposeOp>(conv, ops.of(conv.getInput()), ops.of(conv.getFilter()),
                                      sizes, lows);
}

namespace {
struct Unpadder {
  Unpadder(PadOp pad, Expander &ops)
      : pad(pad), ops(ops), sizes(ops.shapes.of(pad.getInput())),
        lows(ops.shapes.mixed(pad.getStaticLow(), pad.getLow())),
        highs(ops.shapes.mixed(pad.getStaticHigh(), pad.getHigh())) {}

  bool crops(int64_t axis) const { return !((lows[axis] >= 0) & (highs[axis] >= 0)).isTrue(); }

  /// For each element along the padded axis, the index that it came from.
  Expr sources(int64_t axis) {
    MixedList low(ops.builder, lows[axis]), high(ops.builder, highs[axis]);
    Expr indices = ops.iota(ops.builder.getI64Type(), 1, 0, sizes[axis]);
    return ops.make<PadOp>(indices.dtype(), indices.value(), Value(), low.values, high.values,
                           low.numbers, high.numbers, pad.getMode());
  }

  /// An edge comes from the few elements at one end of the axis.
  Expr foldEdge(Expr g, int64_t axis, bool isLow, bool isThin) {
    Index size = sizes[axis], amount = isLow ? lows[axis] : highs[axis];
    if ((amount <= 0).isTrue())
      return {};
    Index padded = g.shape()[axis], length = clamp(amount, 0, padded);
    Index start = isLow ? 0 : padded - length;
    Expr edge = isThin ? g.slice(axis, start, start + length) : windowOf(g, axis, start, length);
    bool wraps = pad.getMode() == PadMode::Wrap;
    Index reach = wraps && crops(axis) ? size : min(max(amount, 0) + 1, size);
    Index first = isLow == wraps ? size - reach : 0;
    Expr indices = sources(axis).slice(0, start, start + length) - ops.size(first);
    return placed(indexSum(isThin ? edge : unpad(edge, axis + 1, true), indices, axis, reach), axis,
                  first, size);
  }

  /// Undoes the padding of the axes from `axis` on. What `isThin` is not worth cutting up further,
  /// and goes one axis at a time.
  Expr unpad(Expr g, int64_t axis, bool isThin) {
    if (axis == g.rank())
      return g;
    if (lows[axis].is(0) && highs[axis].is(0))
      return unpad(g, axis + 1, isThin);
    Expr middle = isThin || crops(axis) ? placed(g, axis, 0 - lows[axis], sizes[axis])
                                        : windowOf(g, axis, lows[axis], sizes[axis]);
    Expr sum = isThin ? middle : unpad(middle, axis + 1, false);
    if (pad.getMode() != PadMode::Constant && pad.getMode() != PadMode::Masked)
      for (bool isLow : {true, false})
        sum = unite(sum, foldEdge(g, axis, isLow, isThin));
    return isThin ? unpad(sum, axis + 1, true) : sum;
  }

  PadOp pad;
  Expander &ops;
  Indices sizes, lows, highs;
};
} // namespace

Expr PadOp::gradient(OpOperand &operand, Expr g) {
  Unpadder unpadder(*this, g.ops());
  if (operand == getInputMutable())
    return unpadder.unpad(g, 0, /*isThin=*/false);
  Expr isInside =
      g.ops().truth(true).broadcastTo(unpadder.sizes).pad(unpadder.lows, unpadder.highs);
  return sumTo(under(g, ~isInside), {});
}

} // namespace weft::ir
