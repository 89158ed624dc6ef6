#include "dialects/weft/ParameterEdits.h"
#include "passes/Passes.h"
#include "passes/graph/Orders.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_ASSIGNLAYOUTS
#include "passes/Passes.h.inc"

namespace {
struct AssignLayouts : impl::AssignLayoutsBase<AssignLayouts> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (failed(verifySignature(graph)))
      return signalPassFailure();
    Orders orders(graph);
    ParameterEdits edits(graph);
    Operation *end = graph.front().getTerminator();
    for (auto [output, value] : llvm::zip_equal(edits.outputs, end->getOperands())) {
      if (output.get(layoutAttribute))
        continue;
      Order order = orders.of(value);
      int64_t rank = std::ssize(order.axes);
      if (!order.isRequested || order.axes != Order::channelsLast(rank).axes)
        order = Order::rowMajor(rank);
      output.set(layoutAttribute, LayoutAttr::get(&getContext(), order.axes, Packing::Dense));
    }
    edits.apply();
  }
};
} // namespace

} // namespace weft::ir
