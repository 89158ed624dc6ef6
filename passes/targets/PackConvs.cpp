// Padding, formats, bias and rounding become maps around a bare convolution, and fuse back into it
// as any other map would.

#include "dialects/weft/Convs.h"
#include "dialects/weft/ops/Slices.h"
#include "passes/Passes.h"
#include "passes/cpu/conv/ConvPacking.h"
#include "passes/graph/Orders.h"
#include "passes/graph/Places.h"
#include "passes/nvvm/ConvTiles.h"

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

/// Gives a bare conv's sums, in some target's ops.
using Pack = function_ref<Expr(const BareConv &)>;

static Expr expand(ConvOp conv, Expander &ops, const Orders &orders, Pack pack) {
  BareConv bare{.result = ops.shapes.of(conv),
                .needed = neededOf(conv, conv.inputAxes(), ops),
                .groups = static_cast<int64_t>(conv.getGroups()),
                .isChannelsLast = orders.isChannelsLast(conv.getInput(), conv.inputAxes()[1])};
  applyPermutationToVector(bare.result, conv.inputAxes());
  for (int64_t axis : llvm::seq(conv.spatialRank())) {
    bare.strides.push_back(conv.stride(axis));
    bare.dilations.push_back(conv.dilation(axis));
  }
  bare.filter = ops.of(conv.getFilter()).transpose(conv.filterAxes());
  bare.input = padded(conv, ops.of(conv.getInput()).transpose(conv.inputAxes()), bare.kernel());

  Expr sums = pack(bare);
  if (conv.getBias()) {
    Indices column(bare.result.size() - 1, 1);
    column[0] = bare.outputs();
    sums = sums + ops.of(conv.getBias()).reshape(column);
  }
  return sums.to(conv.getType().getElementType())
      .transpose(invertPermutationVector(conv.inputAxes()));
}

static SmallVector<int64_t> swappingLastTwo(int64_t rank) {
  SmallVector<int64_t> axes = Order::rowMajor(rank).axes;
  std::swap(axes[rank - 2], axes[rank - 1]);
  return axes;
}

/// With `axis` cut into `parts`, which become the first axis, and filled up with zeros.
static Expr inParts(Expr tensor, int64_t axis, Index parts) {
  Indices shape = tensor.shape(), highs(shape.size());
  Index length = ceilDiv(shape[axis], parts);
  highs[axis] = parts * length - shape[axis];
  shape[axis] = length;
  shape.insert(shape.begin() + axis, parts);
  SmallVector<int64_t> axes = Order::rowMajor(std::ssize(shape)).axes;
  std::rotate(axes.begin(), axes.begin() + axis, axes.begin() + axis + 1);
  return tensor.pad(Indices(highs.size()), highs).reshape(shape).transpose(axes);
}

/// A small result leaves most of a GPU idle. If its sums are long, this many parts of them are
/// computed apart, and then added.
static int64_t partsForGpu(ArrayRef<Index> result, Index depth) {
  constexpr int64_t sumsForAllBlocks = 1 << 20, leastDepth = 512, leastParts = 4, maxParts = 128;
  // The packed operand has an axis for the parts too.
  if (!product(result).constant() || result.size() + 4 > WEFT_MAX_RANK)
    return 1;
  int64_t parts = std::min({sumsForAllBlocks / max(product(result), 1).constant().value(),
                            depth.constant().value_or(INT64_MAX) / leastDepth, maxParts});
  return parts < leastParts ? 1 : static_cast<int64_t>(llvm::bit_floor<uint64_t>(parts));
}

/// For one tap in one dimension: the last batch axis becomes a second spatial one.
static Expr withBatchAsRows(BareConv conv, Pack pack) {
  SmallVector<int64_t> axes = Order::rowMajor(conv.input.rank() + 1).axes;
  std::swap(axes[conv.batch], axes[conv.batch + 1]);
  conv.input = conv.input.unsqueeze(conv.batch - 1).transpose(axes);
  conv.filter = conv.filter.unsqueeze(conv.filter.rank());
  conv.result.insert(conv.result.begin() + conv.batch - 1, 1);
  applyPermutationToVector(conv.result, axes);
  conv.strides = conv.dilations = {1, 1};
  return pack(conv).transpose(axes).squeeze(conv.batch - 1);
}

/// The rows of `x` are the pixels of an image, and each matrix of `y` is a filter with one tap.
static Expr expand(BatchMatmulOp product, Expander &ops, const Orders &orders, Place place,
                   Pack pack) {
  Indices result = ops.shapes.of(product);
  int64_t rank = std::max<int64_t>(std::ssize(result), 3);
  Value needed = neededOf(product, swappingLastTwo(rank), ops);
  Expr x = ops.of(product.getX()), y = ops.of(product.getY());
  auto swapped = [](Expr matrix) { return matrix.transpose(swappingLastTwo(matrix.rank())); };
  int64_t parts = place == host || needed ? 1 : partsForGpu(result, x.shape().back());
  if (parts > 1) {
    // A reshape says that its result is row-major, so it must see `x` as that lies.
    int64_t last = x.rank() - 1;
    x = orders.isChannelsLast(x.value(), last) ? inParts(x, last, parts)
                                               : swapped(inParts(swapped(x), last - 1, parts));
    y = inParts(y, last - 1, parts);
    rank = x.rank();
  }
  BareConv bare{.batch = rank - 2, .needed = needed, .strides = {1}, .dilations = {1}};
  bare.isChannelsLast = place == host && orders.isChannelsLast(x.value(), x.rank() - 1);
  bare.filter = swapped(y.withRank(rank)).unsqueeze(rank);
  bare.input = swapped(x.withRank(rank));
  bare.result = bare.input.shape();
  bare.result[rank - 2] = y.shape().back();
  // Short matrices that share their `y` then share its trips from memory too.
  bool joinsMatrices = place == host && !needed && rank < WEFT_MAX_RANK - 3 &&
                       bare.filter.shape()[rank - 3].is(1) && !bare.result[rank - 3].is(1);
  Expr sums = swapped(joinsMatrices ? withBatchAsRows(bare, pack) : pack(bare));
  if (parts > 1)
    sums = Slices({sums}, 0, Slices::Passes::One).reduce(Combiner::Add, sums);
  return sums.reshape(result);
}

/// For each part and group, a matrix product that sums over the points: its rows are the taps and
/// input channels, and its columns the output channels.
static Expr expand(CorrelateOp op, Expander &ops, Pack pack) {
  Indices result = ops.shapes.of(op);
  Expr dy = ops.of(op.getDy());
  Indices kernel(ArrayRef(result).drop_front(3)), given = dy.shape();
  int64_t rank = dy.rank(), groups = static_cast<int64_t>(op.getGroups());
  Index parts = result[0], outputs = result[1] / groups, inputs = result[2], taps = product(kernel);
  Index points = given[0] * product(ArrayRef(given).drop_front(2));
  auto channelsLast = [](Expr tensor) {
    return tensor.transpose(Order::channelsLast(tensor.rank()).axes);
  };

  Expr windows = windowsOf(ops.of(op.getInput()), ArrayRef(given).take_back(rank - 2), kernel,
                           op.getStrides(), op.getDilations());
  Expr rows = channelsLast(windows)
                  .reshape({points, taps, groups, inputs})
                  .transpose({0, 2, 1, 3})
                  .reshape({points, groups, taps * inputs});
  Expr columns = channelsLast(dy).reshape({points, groups, outputs});
  return pack({.input = inParts(rows, 0, parts).transpose({0, 2, 1, 3}),
               .filter = inParts(columns, 0, parts).transpose({0, 2, 3, 1}).unsqueeze(4),
               .batch = 2,
               .result = {parts, groups, outputs, taps * inputs},
               .strides = {1},
               .dilations = {1}})
      .reshape({parts, result[1], taps, inputs})
      .transpose(swappingLastTwo(4))
      .reshape(result);
}

namespace {
struct PackConvs : impl::PackConvsBase<PackConvs> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    FailureOr<CpuTarget> cpu = scheduleTarget(target, graph.getLoc());
    if (failed(cpu) ||
        failed(rewriteGraph(graph, [&](Shapes &shapes) { packAll(graph, shapes, *cpu); })))
      signalPassFailure();
  }

  void packAll(func::FuncOp graph, Shapes &shapes, const CpuTarget &cpu) {
    auto anchors = llvm::to_vector(graph.getOps<AnchorOp>());
    Orders orders(graph);
    Places places(graph);
    Expander ops(shapes);
    ConvChoices choices(tuned, trial, precise);
    // Backwards, so that each conv's input is still one that `orders` knows.
    for (AnchorOp anchor : llvm::reverse(anchors)) {
      ops.moveTo(anchor);
      Place place = places.of(anchor->getResult(0)).value_or(usualPlace(graph));
      auto pack = [&](const BareConv &conv) {
        return place == host ? packForCpu(conv, cpu, choices.of(conv))
                             : packForGpu(conv, place, tf32);
      };
      if (auto product = dyn_cast<BatchMatmulOp>(*anchor))
        ops.replaceWith({expand(product, ops, orders, place, pack)});
      else if (auto conv = dyn_cast<ConvOp>(*anchor))
        ops.replaceWith({expand(conv, ops, orders, pack)});
      else if (auto correlate = dyn_cast<CorrelateOp>(*anchor); correlate && place != host)
        ops.replaceWith({expand(correlate, ops, pack)});
    }
  }
};
} // namespace

} // namespace weft::ir
