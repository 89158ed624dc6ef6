#include "passes/Passes.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_RESOLVESIZES
#include "passes/Passes.h.inc"

namespace {
struct ResolveSizes : impl::ResolveSizesBase<ResolveSizes> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (failed(rewriteGraph(
            graph, [&](Shapes &shapes) { resolve(graph, shapes); }, Shapes::Checks::Emit)))
      signalPassFailure();
  }

  static void resolve(func::FuncOp graph, Shapes &shapes) {
    Builder &builder = *shapes.builder();
    for (TensorOp op : llvm::to_vector(graph.getOps<TensorOp>())) {
      builder.setInsertionPoint(op);
      for (OpOperand &operand : op->getOpOperands())
        if (operand.get().getType().isIndex())
          operand.set(shapes.index(operand.get()).value(builder));
      Value result = op->getResult(0);
      result.setType(
          tensorType(shapes.of(result), getElementTypeOrSelf(result), isMasked(result.getType())));
    }
  }
};
} // namespace

} // namespace weft::ir
