// What VectorBody does for each vector, and the branches by which it avoids work.

#include "dialects/scalar/Rare.h"
#include "passes/cpu/Totals.h"
#include "passes/cpu/vectorize/Accumulators.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

Value VectorBody::inLanes(vector::CombiningKind kind, Value condition) {
  Value lanes = get(condition);
  return isa<VectorType>(lanes.getType()) ? builder.pure<vector::ReductionOp>(kind, lanes) : lanes;
}

/// The rare choices with the condition and the axes of `choice` that stand in one run with it, in
/// which none waits for another.
static SmallVector<arith::SelectOp> choicesBeside(arith::SelectOp choice, NestAnalysis &analysis) {
  SmallVector<arith::SelectOp> run;
  auto comesAfterStart = [&](Value operand) {
    Operation *source = operand.getDefiningOp();
    return source && source->getBlock() == choice->getBlock() &&
           !source->isBeforeInBlock(run.front());
  };
  for (Operation *op : llvm::make_filter_range(analysis.neededOps(), isRareChoice)) {
    auto other = cast<arith::SelectOp>(op);
    if (other.getCondition() != choice.getCondition() ||
        analysis.axesOf(other) != analysis.axesOf(choice))
      continue;
    if (!run.empty() && llvm::any_of(op->getOperands(), comesAfterStart)) {
      if (llvm::is_contained(run, choice))
        break;
      run.clear();
    }
    run.push_back(other);
  }
  return run;
}

/// Choices with one condition share a branch, and so whatever their rare values have in common.
void VectorBody::emitRareChoices(arith::SelectOp choice) {
  Axes axes = analysis.axesOf(choice);
  SmallVector<arith::SelectOp> choices = choicesBeside(choice, analysis);
  auto usual = llvm::map_to_vector(
      choices, [&](arith::SelectOp own) { return getVector(own.getFalseValue()); });
  auto branch = scf::IfOp::create(builder, ValueRange(usual).getTypes(),
                                  inLanes(vector::CombiningKind::OR, choice.getCondition()),
                                  /*withElseRegion=*/true);
  for (auto [own, result] : llvm::zip_equal(choices, branch.getResults()))
    scopes.remember(own, axes, result);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, usual);
  builder.setInsertionPointToEnd(branch.thenBlock());
  scopes.inBranchAt(axes, [&] {
    Value condition = get(choice.getCondition());
    for (auto [own, value] : llvm::zip_equal(choices, usual))
      value = builder.pure<arith::SelectOp>(condition, getVector(own.getTrueValue()), value);
    scf::YieldOp::create(builder, usual);
  });
}

Value VectorBody::writtenBy(Operation *effect, bool isEmpty) {
  arith::SelectOp guard = isEmpty ? analysis.guardOf(effect) : nullptr;
  return getVector(guard ? guard.getFalseValue() : effect->getOperand(0));
}

static bool isSameConstant(Value a, Value b) {
  Attribute first, second;
  return matchPattern(a, m_Constant(&first)) && matchPattern(b, m_Constant(&second)) &&
         first == second;
}

void VectorBody::emitWrites(Accumulators &accumulators, bool isEmpty) {
  for (const Group &group : groups)
    if (isa<nest::StoreOp>(group.members.begin()->second))
      emitStores(group, isEmpty);
  for (Operation *op : analysis.neededOps()) {
    auto accumulate = dyn_cast<nest::AccumulateOp>(op);
    if (!accumulate)
      continue;
    arith::SelectOp guard = isEmpty ? analysis.guardOf(op) : nullptr;
    if (!guard || !isSameConstant(guard.getFalseValue(), emitIdentity(builder, accumulate)))
      accumulators.add(accumulate, writtenBy(op, isEmpty));
  }
}

Condition VectorBody::emitIsOccupied() {
  Condition any = false;
  for (Operation *op : analysis.neededOps())
    if (arith::SelectOp guard = analysis.guardOf(op))
      any = any | Condition(builder, inLanes(vector::CombiningKind::OR, guard.getCondition()));
  return any;
}

void VectorBody::emitChecks() {
  for (Operation *op : analysis.neededOps()) {
    auto check = dyn_cast<nest::ExpectOp>(op);
    if (!check)
      continue;
    OpBuilder::InsertionGuard guard(builder);
    scopes.moveTo(analysis.axesOf(check.getHolds()));
    nest::ExpectOp::create(builder, inLanes(vector::CombiningKind::AND, check.getHolds()),
                           check.getFlag());
  }
}

void VectorBody::emitEffects(Accumulators &accumulators) {
  emitChecks();
  if (!plan.skipsEmpty)
    return emitWrites(accumulators, /*isEmpty=*/false);
  auto emitBranch = [&](bool isEmpty) {
    scopes.inBranch([&] { emitWrites(accumulators, isEmpty); });
  };
  emitIf(builder, emitIsOccupied(), [&] { emitBranch(false); }, [&] { emitBranch(true); });
}

} // namespace weft::ir
