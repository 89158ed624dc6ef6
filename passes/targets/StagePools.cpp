// A window of k by k elements is k by 1 and then 1 by k. That takes 2k steps in place of k squared,
// at the price of a trip through scratch. A GPU has threads enough to do without.

#include "passes/Passes.h"
#include "passes/graph/Places.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_STAGEPOOLS
#include "passes/Passes.h.inc"

/// A smaller window that shares no element with the next is as fast as a map, which fuses.
static constexpr int64_t mostTapsInMap = 4;
/// These bound the scratch, which holds whole windows.
static constexpr int64_t maxReach = 1 << 12, maxDilation = 8;

/// The window that `reduce` combines, if it takes all the taps of `windows` and nothing else.
static std::optional<SmallVector<int64_t>> windowOf(ReduceOp reduce, WindowsOp windows,
                                                    Shapes &shapes) {
  Indices from = shapes.of(windows), to = shapes.of(reduce);
  int64_t firstTap = std::ssize(windows.getStrides()) + 2;
  SmallVector<int64_t> window;
  for (int64_t axis : llvm::seq(firstTap, std::ssize(from))) {
    std::optional<int64_t> taps = from[axis].constant();
    if (!taps || *taps < 1 || !to[axis].is(1))
      return std::nullopt;
    window.push_back(*taps);
  }
  if (reduce.getNeeded() || reduce.getType().getElementType() != getElementTypeOrSelf(windows) ||
      llvm::any_of(reduce.getAxes(), [&](int64_t axis) { return axis < firstTap; }))
    return std::nullopt;
  return window;
}

static bool gainsByStaging(WindowsOp windows, ArrayRef<int64_t> window, Shapes &shapes) {
  Indices counts = shapes.of(windows);
  double reach = 1;
  bool overlaps = false, isAlone = true;
  for (auto [axis, taps, stride, dilation] :
       llvm::enumerate(window, windows.getStrides(), windows.getDilations())) {
    int64_t own = (taps - 1) * dilation + 1;
    // The gaps between windows would be staged too.
    if (stride > 2 * own || dilation > maxDilation)
      return false;
    reach *= static_cast<double>(own);
    overlaps |= stride < own;
    isAlone &= counts[axis + 2].is(1);
  }
  return !isAlone && reach <= maxReach && (overlaps || llvm::product_of(window) > mostTapsInMap);
}

namespace {
struct StagePools : impl::StagePoolsBase<StagePools> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (graph.getOps<WindowsOp>().empty())
      return;
    if (failed(rewriteGraph(graph, [&](Shapes &shapes) { stage(graph, shapes); })))
      signalPassFailure();
  }

  static void stage(func::FuncOp graph, Shapes &shapes) {
    Places places(graph);
    Expander ops(shapes);
    for (ReduceOp reduce : llvm::to_vector(graph.getOps<ReduceOp>())) {
      auto windows = reduce.getInput().getDefiningOp<WindowsOp>();
      if (!windows || places.of(reduce).value_or(usualPlace(graph)) != host)
        continue;
      std::optional<SmallVector<int64_t>> window = windowOf(reduce, windows, shapes);
      if (!window || !gainsByStaging(windows, *window, shapes))
        continue;
      ops.moveTo(reduce);
      Expr pooled = ops.make<WindowReduceOp>(reduce.getType().getElementType(),
                                             reduce.getCombiner(), windows.getInput(),
                                             windows.getSizes().take_front(window->size()), *window,
                                             windows.getStrides(), windows.getDilations());
      ops.replaceWith({pooled.reshape(shapes.of(reduce))});
    }
  }
};
} // namespace

} // namespace weft::ir
