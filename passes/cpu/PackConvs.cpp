// Padding, formats, bias and rounding become maps around a bare convolution, and fuse back into it
// as any other map would.

#include "passes/Passes.h"
#include "passes/cpu/ConvSchedule.h"
#include "passes/graph/Orders.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PACKCONVS
#include "passes/Passes.h.inc"

static Expr padded(ConvOp conv, Expr input, ArrayRef<Index> kernel) {
  Indices shape = input.shape(), lows(2), highs(2);
  for (auto [axis, size] : llvm::enumerate(kernel)) {
    auto [low, high] =
        conv.pads(input.ops().shapes, static_cast<int64_t>(axis), shape[axis + 2], size);
    lows.push_back(low);
    highs.push_back(high);
  }
  return input.pad(lows, highs);
}

/// Where the anchor's result is needed, with its axes permuted, or null for everywhere.
static Value neededOf(Operation *anchor, ArrayRef<int64_t> axes, Expander &ops) {
  auto hint = anchor->hasOneUse() ? dyn_cast<OnlyWhereOp>(*anchor->user_begin()) : nullptr;
  if (!hint)
    return {};
  // Only here are both at hand.
  ops.builder.setInsertionPoint(hint);
  hint.replaceAllUsesWith(hint.getInput());
  return ops.of(hint.getNeeded()).withRank(std::ssize(axes)).transpose(axes).value();
}

static Expr expand(ConvOp conv, Expander &ops, bool isChannelsLast, const CpuTarget &target) {
  Type dtype = conv.getType().getElementType(), sumType = arithmeticType(dtype);
  Value needed = neededOf(conv, conv.inputAxes(), ops);
  Indices result = ops.shapes.of(conv);
  applyPermutationToVector(result, conv.inputAxes());

  Expr filter = ops.of(conv.getFilter()).transpose(conv.filterAxes());
  Indices filterShape = filter.shape();
  Expr input = padded(conv, ops.of(conv.getInput()).transpose(conv.inputAxes()),
                      ArrayRef(filterShape).drop_front(2));

  auto groups = static_cast<int64_t>(conv.getGroups());
  bool isDepthwise = isChannelsLast && groups > 4 && result[1].is(groups) && filterShape[1].is(1);
  // With one channel in each lane, the groups are as the output channels of a single group.
  groups = isDepthwise ? 1 : groups;
  RegisterTile tile =
      RegisterTile::choose(result[1] / groups, result.back(), isDepthwise, sumType, target);
  Expr packed = ops.make<PackFilterOp>(sumType, filter.value(), groups, tile.block());

  SmallVector<int64_t> strides, dilations;
  for (int64_t axis : llvm::seq(conv.spatialRank())) {
    strides.push_back(conv.stride(axis));
    dilations.push_back(conv.dilation(axis));
  }
  // The declared type may know sizes that were checked, not computed.
  Expr sums = ops.of(PackedConvOp::create(ops.builder, tensorType(result, sumType), input.value(),
                                          packed.value(), result[1].value(ops.builder), needed,
                                          strides, dilations, tile.kind));
  if (conv.getBias()) {
    Indices column(result.size() - 1, 1);
    column[0] = result[1];
    sums = sums + ops.of(conv.getBias()).reshape(column);
  }
  return sums.to(dtype).transpose(invertPermutationVector(conv.inputAxes()));
}

/// The rows of `x` are the pixels of an image, and each matrix of `y` is a filter with one tap.
static Expr expand(BatchMatmulOp product, Expander &ops, const CpuTarget &target) {
  Type sumType = product.getType().getElementType();
  Expr x = ops.of(product.getX()), y = ops.of(product.getY());
  int64_t rank = std::max<int64_t>(x.rank(), 3);
  SmallVector<int64_t> swap = Order::rowMajor(rank).axes;
  std::swap(swap[rank - 2], swap[rank - 1]);
  Value needed = neededOf(product, swap, ops);
  Index columns = y.shape().back();
  RegisterTile tile = RegisterTile::choose(columns, x.shape().end()[-2], false, sumType, target);
  Expr packed = ops.make<PackFilterOp>(
      sumType, y.withRank(rank).transpose(swap).unsqueeze(rank).value(), 1, tile.block(), rank - 2);
  std::array<int64_t, 1> one = {1};
  Expr sums =
      ops.make<PackedConvOp>(sumType, x.withRank(rank).transpose(swap).value(), packed.value(),
                             columns.value(ops.builder), needed, one, one, tile.kind);
  return sums.transpose(swap).reshape(ops.shapes.of(product));
}

namespace {
struct PackConvs : impl::PackConvsBase<PackConvs> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    auto anchors = llvm::to_vector(graph.getOps<AnchorOp>());
    FailureOr<CpuTarget> cpu = scheduleTarget(target, graph.getLoc());
    if (failed(cpu) || failed(verifySignature(graph)))
      return signalPassFailure();
    Shapes shapes(graph);
    if (failed(shapes.status()))
      return signalPassFailure();
    Orders orders(graph);
    Expander ops(shapes);
    // Backwards, so that each conv's input is still one that `orders` knows.
    for (AnchorOp anchor : llvm::reverse(anchors)) {
      ops.moveTo(anchor);
      if (auto product = dyn_cast<BatchMatmulOp>(*anchor)) {
        ops.replaceWith({expand(product, ops, *cpu)});
      } else if (auto conv = dyn_cast<ConvOp>(*anchor)) {
        bool isChannelsLast = orders.isChannelsLast(conv.getInput(), conv.inputAxes()[1]);
        ops.replaceWith({expand(conv, ops, isChannelsLast, *cpu)});
      }
    }
    graph.setType(ops.builder.getFunctionType(graph.getArgumentTypes(),
                                              graph.front().getTerminator()->getOperandTypes()));
  }
};
} // namespace

} // namespace weft::ir
