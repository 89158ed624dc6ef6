// A depthwise conv does so little with each element that to fetch it is most of the work. If only
// it reads another conv's result, that result need never leave the cache.

#include "dialects/weft/Convs.h"
#include "passes/Passes.h"
#include "passes/fusion/ConvRows.h"
#include "passes/graph/ResultAxes.h"
#include "passes/graph/ZeroPads.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PAIRCONVS
#include "passes/Passes.h.inc"

/// The halo is computed twice, which costs more than it saves with more terms in each sum, or with
/// a window that reaches further.
static constexpr int64_t maxTerms = 256, maxReach = 7;

static bool hasSmallWindow(PackedConvOp conv, Shapes &shapes) {
  PackedFilterShape filter(conv, shapes);
  return llvm::all_of(llvm::zip_equal(filter.kernel, conv.getStrides(), conv.getDilations()),
                      [](auto axis) {
                        auto [taps, stride, dilation] = axis;
                        return within(dilatedSize(taps, dilation), stride, maxReach).isTrue();
                      });
}

static Index termsOf(PackedConvOp conv, Shapes &shapes) {
  PackedFilterShape filter(conv, shapes);
  return filter.inputs * product(filter.kernel);
}

namespace {
struct Pair {
  KernelOp first;
  /// For each axis of the convs, the axis of the first's result that runs with it.
  SmallVector<int64_t> rows;
};
} // namespace

/// The kernel whose result, but for a zero pad, is the input of `conv` and of nothing else.
static std::optional<Pair> sourceOf(PackedConvOp conv) {
  Value tensor = conv.getInput();
  if (auto pad = tensor.getDefiningOp<PadOp>();
      pad && isSpatialZeroPad(pad, conv) && tensor.hasOneUse())
    tensor = pad.getInput();
  SmallVector<int64_t> rows = Order::rowMajor(conv.getType().getRank()).axes;
  for (TransposeOp transpose;
       tensor.hasOneUse() && (transpose = tensor.getDefiningOp<TransposeOp>());
       tensor = transpose.getInput())
    for (int64_t &axis : rows)
      axis = transpose.positiveAxes()[axis];
  auto kernel = tensor.getDefiningOp<KernelOp>();
  return kernel && tensor.hasOneUse() ? std::optional(Pair{kernel, rows}) : std::nullopt;
}

static std::optional<Pair> pairFor(KernelOp kernel, Shapes &shapes) {
  PackedConvOp second = groupableConv(kernel, shapes);
  if (!second || second.getLanes() != ConvLanes::Groups || second.getNeeded() ||
      kernel.getGroup() || !hasSmallWindow(second, shapes))
    return std::nullopt;
  std::optional<Pair> pair = sourceOf(second);
  PackedConvOp first = pair ? groupableConv(pair->first, shapes) : PackedConvOp();
  // A check must see the pixels that a stride steps over.
  if (!first || first.getLanes() != ConvLanes::Channels || first.getTransformed() ||
      first.channelAxis() != 1 || pair->first.getGroup() ||
      !pair->first.getBody()->getOps<CheckOp>().empty() ||
      pair->first.getType().getElementType() != second.getType().getElementType() ||
      first.getType().getRank() != second.getType().getRank() ||
      !(termsOf(first, shapes) <= maxTerms).isTrue())
    return std::nullopt;
  for (auto [own, theirs] : llvm::zip_equal(resultAxesOf(pair->first, shapes), pair->rows))
    if (own != theirs && !(own < 0 && shapes.of(pair->first)[theirs].is(1)))
      return std::nullopt;
  return pair;
}

static void pairAll(func::FuncOp graph, Shapes &shapes) {
  auto kernels = llvm::to_vector(graph.getOps<KernelOp>());
  uint64_t groups = 0;
  for (KernelOp kernel : kernels)
    groups = std::max(groups, kernel.getGroup().value_or(0) + 1);
  for (KernelOp kernel : kernels) {
    std::optional<Pair> pair = pairFor(kernel, shapes);
    if (!pair)
      continue;
    pair->first->moveBefore(kernel);
    pair->first.setRows(ArrayRef(pair->rows));
    pair->first.setGroup(groups);
    kernel.setRows(ArrayRef(resultAxesOf(kernel, shapes)));
    kernel.setGroup(groups++);
  }
}

namespace {
struct PairConvs : impl::PairConvsBase<PairConvs> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    auto stopAtDepthwise = [](PackedConvOp conv) {
      return conv.getLanes() == ConvLanes::Groups ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (graph.walk(stopAtDepthwise).wasInterrupted() &&
        failed(rewriteGraph(graph, [&](Shapes &shapes) { pairAll(graph, shapes); })))
      signalPassFailure();
  }
};
} // namespace

} // namespace weft::ir
