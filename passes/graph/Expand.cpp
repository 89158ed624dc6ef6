// The passes that replace ops by their own expansions. No op is known by name.

#include "passes/Passes.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_SPLITMASKEDPARAMETERS
#define GEN_PASS_DEF_PROPAGATEMASKS
#define GEN_PASS_DEF_DECOMPOSE
#include "passes/Passes.h.inc"

static LogicalResult expandWhere(func::FuncOp graph, bool isPrecise,
                                 function_ref<bool(Operation *)> applies) {
  auto chosen = llvm::filter_to_vector(graph.getOps<ExpandOp>(), applies);
  if (chosen.empty())
    return success();
  return rewriteGraph(graph, [&](Shapes &shapes) {
    Expander ops(shapes);
    ops.isPrecise = isPrecise;
    for (ExpandOp op : chosen) {
      ops.moveTo(op);
      ops.replaceWith(op.expand(ops));
      if (failed(shapes.status()))
        return;
    }
  });
}

static bool hasMask(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isMasked) || isMasked(op->getResult(0).getType());
}

namespace {
struct SplitMaskedParameters : impl::SplitMaskedParametersBase<SplitMaskedParameters> {
  void runOnOperation() override {
    if (failed(verifySignature(getOperation())))
      return signalPassFailure();
    splitMaskedParameters(getOperation());
  }
};

struct PropagateMasks : impl::PropagateMasksBase<PropagateMasks> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(verifySignature(getOperation())))
      return signalPassFailure();
    splitMaskedParameters(getOperation());
    if (failed(expandWhere(getOperation(), precise, hasMask)))
      signalPassFailure();
  }
};

struct Decompose : impl::DecomposeBase<Decompose> {
  using Base::Base;

  void runOnOperation() override {
    auto isComposite = [](Operation *op) {
      return (!isa<MapOp, AnchorOp>(op) || cast<ExpandOp>(op).isComposite()) && !hasMask(op);
    };
    if (failed(verifySignature(getOperation())) ||
        failed(expandWhere(getOperation(), precise, isComposite)))
      signalPassFailure();
  }
};
} // namespace

} // namespace weft::ir
