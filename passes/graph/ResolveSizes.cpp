#include "passes/Passes.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_RESOLVESIZES
#include "passes/Passes.h.inc"

namespace {
struct ResolveSizes : impl::ResolveSizesBase<ResolveSizes> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (failed(verifySignature(graph)))
      return signalPassFailure();
    auto ops = llvm::to_vector(graph.getOps<TensorOp>());
    Shapes shapes(graph, Shapes::Checks::Emit);
    if (failed(shapes.status()))
      return signalPassFailure();

    Builder &builder = *shapes.builder();
    for (TensorOp op : ops) {
      builder.setInsertionPoint(op);
      for (OpOperand &operand : op->getOpOperands())
        if (operand.get().getType().isIndex())
          operand.set(shapes.index(operand.get()).value(builder));
      Value result = op->getResult(0);
      result.setType(
          tensorType(shapes.of(result), getElementTypeOrSelf(result), isMasked(result.getType())));
    }
    graph.setType(builder.getFunctionType(graph.getArgumentTypes(),
                                          graph.front().getTerminator()->getOperandTypes()));
  }
};
} // namespace

} // namespace weft::ir
