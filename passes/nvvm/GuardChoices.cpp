// What only the true side of some selects needs moves into a branch, taken if any of their
// conditions holds. So a thread does not load a vector that is wholly masked, nor take the long
// path of a function for an ordinary number.

#include "dialects/scalar/Rare.h"
#include "passes/Passes.h"
#include "passes/lowering/NestAnalysis.h"
#include "passes/nvvm/Grid.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_GUARDCHOICES
#include "passes/Passes.h.inc"

namespace nvvm {

/// In the order of their block.
using Choices = llvm::SmallSetVector<Operation *, 8>;

/// Whether the op may run later in its block, or by fewer of a warp's threads.
static bool isMovable(Operation *op) {
  if (isAccess(op))
    return !isShared(baseOf(op));
  return isa<nest::FoldOp, nest::InsideOp, nest::ExpectOp>(op) ||
         isa<arith::ArithDialect, math::MathDialect, vector::VectorDialect>(op->getDialect());
}

/// The choices and the ops between them that use their results, which must follow the branch. Empty
/// if one of them cannot.
static SmallVector<Operation *> followersOf(const Choices &choices) {
  Block *block = choices.front()->getBlock();
  DenseSet<Operation *> isFollower(choices.begin(), choices.end());
  SmallVector<Operation *> followers;
  for (Operation &op :
       llvm::make_range(choices.front()->getIterator(), std::next(choices.back()->getIterator()))) {
    if (!isFollower.contains(&op))
      continue;
    if (!isMovable(&op))
      return {};
    followers.push_back(&op);
    for (OpOperand &use : op.getUses()) {
      if (choices.contains(use.getOwner()) && use.getOperandNumber() < 2)
        return {};
      isFollower.insert(block->findAncestorOpInBlock(*use.getOwner()));
    }
  }
  return followers;
}

static void guard(const Choices &choices) {
  SmallVector<Operation *> followers = followersOf(choices);
  SetVector<Operation *> guarded;
  for (Operation *op = choices.back(); op && !followers.empty(); op = op->getPrevNode()) {
    auto isGuarded = [&](OpOperand &use) {
      return guarded.contains(use.getOwner()) ||
             (choices.contains(use.getOwner()) && use.getOperandNumber() == 1);
    };
    if (!op->use_empty() && isMovable(op) && llvm::all_of(op->getUses(), isGuarded))
      guarded.insert(op);
  }
  if (guarded.empty())
    return;

  ImplicitLocOpBuilder builder(choices.back()->getLoc(), choices.back());
  builder.setInsertionPointAfter(choices.back());
  Value any;
  SmallVector<Value> values, zeros;
  for (Operation *choice : choices) {
    any = any ? builder.createOrFold<arith::OrIOp>(any, choice->getOperand(0))
              : choice->getOperand(0);
    values.push_back(choice->getOperand(1));
    zeros.push_back(
        arith::ConstantOp::create(builder, builder.getZeroAttr(values.back().getType())));
  }
  auto branch =
      scf::IfOp::create(builder, TypeRange(ValueRange(values)), any, /*withElseRegion=*/true);
  for (Operation *follower : llvm::reverse(followers))
    follower->moveAfter(branch);
  for (Operation *op : llvm::reverse(guarded))
    op->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, values);
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, zeros);
  for (auto [choice, value] : llvm::zip_equal(choices, branch.getResults()))
    choice->setOperand(1, value);
}

/// The selects on masks that stand between a load and all its effects. Empty if there are none
/// such.
static Choices masksOver(nest::LoadOp load, const DenseSet<Value> &fromMemory) {
  DenseSet<Value> reached = {load};
  auto isReached = [&](Value value) { return reached.contains(value); };
  if (load->isUsedOutsideOfBlock(load->getBlock()))
    return {};
  Choices choices;
  for (Operation *op = load->getNextNode(); op; op = op->getNextNode()) {
    if (llvm::none_of(op->getOperands(), isReached))
      continue;
    auto choice = dyn_cast<arith::SelectOp>(op);
    if (choice && !isReached(choice.getCondition()) && !isReached(choice.getFalseValue()) &&
        fromMemory.contains(choice.getCondition()) && !isBoundsTest(choice.getCondition()))
      choices.insert(op);
    else if (op->getNumResults() == 1 && isMovable(op) && !op->isUsedOutsideOfBlock(op->getBlock()))
      reached.insert(op->getResult(0));
    else
      return {};
  }
  return choices;
}

static void guardChoices(nest::GridOp grid) {
  DenseSet<Value> fromMemory;
  SmallVector<nest::LoadOp> vectors;
  SmallVector<Operation *> rare;
  grid.walk([&](Operation *op) {
    auto load = dyn_cast<nest::LoadOp>(op);
    if (load ||
        llvm::any_of(op->getOperands(), [&](Value own) { return fromMemory.contains(own); }))
      fromMemory.insert_range(op->getResults());
    if (load && isa<VectorType>(load.getType()) && isMovable(load))
      vectors.push_back(load);
    else if (isRareChoice(op))
      rare.push_back(op);
  });
  for (nest::LoadOp load : vectors)
    if (Choices choices = masksOver(load, fromMemory); !choices.empty())
      guard(choices);
  // The outer of two goes first, while what it guards holds no branch.
  for (Operation *choice : llvm::reverse(rare))
    guard(Choices(&choice, &choice + 1));
}

} // namespace nvvm

namespace {
struct GuardChoices : impl::GuardChoicesBase<GuardChoices> {
  void runOnOperation() override {
    llvm::for_each(nvvm::gridsIn(getOperation()), nvvm::guardChoices);
  }
};
} // namespace

} // namespace weft::ir
