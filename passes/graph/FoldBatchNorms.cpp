// Moves a batch norm into the constants of the linear op before it. No constant is read here: the
// new ones are ops, which run once before the first call.

#include "dialects/weft/ops/Norms.h"
#include "passes/Passes.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_FOLDBATCHNORMS
#include "passes/Passes.h.inc"

/// The values that depend on no argument.
static DenseSet<Value> constantsOf(func::FuncOp graph) {
  DenseSet<Value> constants;
  for (Operation &op : graph.getOps())
    if (llvm::all_of(op.getOperands(), [&](Value own) { return constants.contains(own); }))
      constants.insert_range(op.getResults());
  return constants;
}

/// Whether `linear` is linear in its second operand, and that alone gives the result's axis 1.
static bool takesChannelsFromFilter(Operation *linear) {
  if (auto conv = dyn_cast<ConvOp>(linear))
    return conv.getFormat() == ConvFormat::NCHW;
  if (auto conv = dyn_cast<ConvTransposeOp>(linear))
    return conv.getFormat() == ConvFormat::NCHW;
  auto matmul = dyn_cast<MatmulOp>(linear);
  return matmul && matmul.getX().getType().getRank() == 2 && matmul.getY().getType().getRank() == 2;
}

/// The filter of `linear`, with each channel of the result times its `factor`.
static Expr scaledFilter(Operation *linear, Expr factor) {
  Expr filter = factor.ops().of(linear->getOperand(1));
  if (isa<MatmulOp>(linear))
    return filter * factor;
  Indices shape = filter.shape();
  if (isa<ConvOp>(linear)) {
    Indices column(shape.size(), 1);
    column[0] = shape[0];
    return filter * factor.reshape(column);
  }
  int64_t groups = static_cast<int64_t>(cast<ConvTransposeOp>(linear).getGroups());
  Index taps = product(ArrayRef(shape).drop_front(2));
  return (filter.reshape({groups, shape[0] / groups, shape[1], taps}) *
          factor.reshape({groups, 1, shape[1], 1}))
      .reshape(shape);
}

namespace {
/// A batch norm of `linear`'s result plus `addend`, which may be null.
struct Chain {
  BatchNormOp norm;
  Operation *linear;
  Value addend;
};
} // namespace

static std::optional<Chain> chainBefore(BatchNormOp norm, const DenseSet<Value> &constants) {
  auto isConstant = [&](Value value) { return constants.contains(value); };
  auto onlyFeeding = [](Value value) {
    return value.hasOneUse() ? value.getDefiningOp() : nullptr;
  };
  // A narrow filter could overflow, and with no `eps` the factor could be infinite.
  Type dtype = norm.getType().getElementType();
  if (dtype != arithmeticType(dtype) || !(numberOr(norm.getEps(), defaultEps) > 0) ||
      isMasked(norm.getType()) || !llvm::all_of(norm->getOperands().drop_front(), isConstant))
    return std::nullopt;
  Chain chain{norm, onlyFeeding(norm.getInput())};
  if (Operation *add = chain.linear; isNamed(add, "add")) {
    unsigned side = isConstant(add->getOperand(0)) ? 0 : 1;
    Value sums = add->getOperand(1 - side);
    chain = {norm, onlyFeeding(sums), add->getOperand(side)};
    if (!isConstant(chain.addend) || getElementTypeOrSelf(chain.addend) != dtype ||
        sums.getType() != norm.getInput().getType() || add->hasAttr("alpha"))
      return std::nullopt;
  }
  if (!chain.linear || !takesChannelsFromFilter(chain.linear))
    return std::nullopt;
  auto isFixed = [&](Value value) { return !isTensor(value.getType()) || isConstant(value); };
  return llvm::all_of(chain.linear->getOperands().drop_front(), isFixed) ? std::optional(chain)
                                                                         : std::nullopt;
}

static void fold(Chain chain, Expander &ops) {
  BatchNormOp norm = chain.norm;
  ops.moveTo(norm);
  Expr factor = factorOf(norm, ops);
  auto vector = [&](Value value) { return ops.of(value).to(factor.dtype()); };
  Indices column = NormShapes::byChannel(ops.shapes.of(norm)).parameter;
  auto conv = dyn_cast<ConvOp>(chain.linear);
  Expr shift = -vector(norm.getMean());
  if (conv && conv.getBias())
    shift = shift + ops.of(conv.getBias());
  shift = shift * factor;
  if (norm.getBias())
    shift = shift + vector(norm.getBias());

  Expr filter = scaledFilter(chain.linear, factor);
  Operation *linear = ops.builder.clone(*chain.linear);
  linear->setOperand(1, filter.value());
  Expr rest = chain.addend ? ops.of(chain.addend) * factor.reshape(column) : Expr();
  if (conv)
    cast<ConvOp>(linear).getBiasMutable().assign(shift.value());
  else
    rest = rest ? rest + shift.reshape(column) : shift.reshape(column);
  Expr sums = ops.of(linear->getResult(0));
  ops.replaceWith({rest ? sums + rest : sums});
}

namespace {
struct FoldBatchNorms : impl::FoldBatchNormsBase<FoldBatchNorms> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (graph.getOps<BatchNormOp>().empty())
      return;
    DenseSet<Value> constants = constantsOf(graph);
    SmallVector<Chain> chains;
    for (BatchNormOp norm : graph.getOps<BatchNormOp>())
      if (std::optional<Chain> chain = chainBefore(norm, constants))
        chains.push_back(*chain);
    auto foldAll = [&](Shapes &shapes) {
      Expander ops(shapes);
      for (const Chain &chain : chains)
        if (succeeded(shapes.status()))
          fold(chain, ops);
    };
    if (failed(rewriteGraph(graph, foldAll)))
      signalPassFailure();
  }
};
} // namespace

} // namespace weft::ir
