#include "passes/Passes.h"
#include "passes/fusion/FusionPlan.h"
#include "passes/graph/Orders.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_FUSE
#include "passes/Passes.h.inc"

/// An output needs a kernel to write it, even where it is an input, a constant or another output.
static void copySharedOutputs(func::FuncOp graph) {
  Operation *end = graph.front().getTerminator();
  OpBuilder builder(end);
  DenseSet<Value> seen;
  for (OpOperand &output : end->getOpOperands()) {
    Value value = output.get();
    if (isa_and_nonnull<MapOp, AnchorOp>(value.getDefiningOp()) && seen.insert(value).second)
      continue;
    Location location = partOf("copy", end->getLoc());
    auto copy = ToOp::create(builder, location, TypeRange(value.getType()), ValueRange(value));
    copy.setCopy(true);
    output.set(copy);
  }
}

static LayoutAttr layoutFor(Value stored, func::FuncOp graph, const Orders &orders) {
  Order order = orders.of(stored);
  for (OpOperand &use : stored.getUses()) {
    if (!isa<func::ReturnOp>(use.getOwner()))
      continue;
    if (auto layout =
            graph.getResultAttrOfType<LayoutAttr>(use.getOperandNumber(), layoutAttribute))
      return layout;
    order = Order::rowMajor(std::ssize(order.axes));
  }
  return LayoutAttr::get(graph.getContext(), order.axes, Packing::Dense);
}

namespace {
struct Fuse : impl::FuseBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (failed(verifySignature(graph)))
      return signalPassFailure();
    copySharedOutputs(graph);
    if (failed(rewriteGraph(graph, [&](Shapes &shapes) { fuse(graph, shapes); })))
      signalPassFailure();
  }

  void fuse(func::FuncOp graph, Shapes &shapes) {
    Orders orders(graph);

    // The original ops are left unused, and go with `shapes`.
    DenseMap<Value, Value> stored;
    for (const PlannedKernel &planned : planFusion(graph, shapes, enabled)) {
      Value root = planned.ops.back()->getResult(0);
      OpBuilder builder(planned.ops.back());
      auto kernel =
          KernelOp::create(builder, root.getLoc(), root.getType(), layoutFor(root, graph, orders),
                           planned.reason, planned.isConstant, HomeAttr(), IntegerAttr(),
                           IntegerAttr(), DenseI64ArrayAttr(), IntegerAttr());
      builder.createBlock(&kernel.getRegion());
      IRMapping mapping;
      for (Operation *op : planned.ops) {
        for (Value operand : op->getOperands())
          if (Value result = stored.lookup(operand))
            mapping.map(operand, result);
        if (llvm::is_contained(planned.madeElsewhere, op))
          mapping.map(op->getResult(0), mapping.lookupOrDefault(op->getOperand(0)));
        else
          builder.clone(*op, mapping);
      }
      YieldOp::create(builder, root.getLoc(), mapping.lookup(root));
      stored[root] = kernel;
    }
    for (OpOperand &output : graph.front().getTerminator()->getOpOperands())
      output.set(stored.lookup(output.get()));
  }
};
} // namespace

} // namespace weft::ir
