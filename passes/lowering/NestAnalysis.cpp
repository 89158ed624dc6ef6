#include "passes/lowering/NestAnalysis.h"

#include "dialects/scalar/Rare.h"

using namespace mlir;

namespace weft::ir {

NestAnalysis::NestAnalysis(nest::ForEachOp nest, DenseSet<Operation *> interior)
    : IndexForms(nest.getRegion(), std::move(interior)), nest(nest) {
  for (BlockArgument axis : nest.getBody()->getArguments())
    dependences[axis] = only(numberOf(axis));
  // In order, so that nothing below recurses far.
  for (Operation &op : *nest.getBody())
    if (op.getNumResults() == 1)
      axesOf(op.getResult(0));

  DenseSet<Operation *> isNeeded;
  for (Operation &op : llvm::reverse(*nest.getBody())) {
    if (op.getNumResults() > 0 && !isInterior(&op) && !isNeeded.contains(&op))
      continue;
    needed.push_back(&op);
    for (Value input : inputsOf(&op))
      isNeeded.insert(input.getDefiningOp());
  }
  std::reverse(needed.begin(), needed.end());
}

SmallVector<Value> NestAnalysis::inputsOf(Operation *op) {
  SmallVector<Value> inputs;
  for (Value operand : op->getOperands()) {
    if (!operand.getType().isIndex()) {
      inputs.push_back(operand);
      continue;
    }
    for (const auto &[monomial, coefficient] : polynomial(operand).terms)
      for (unsigned number : monomial)
        inputs.push_back(atom(number));
  }
  return inputs;
}

Axes NestAnalysis::axesOf(Value value) {
  if (value.getParentBlock() != nest.getBody())
    return 0;
  if (auto known = dependences.find(value); known != dependences.end())
    return known->second;
  Axes axes = 0;
  Operation *op = value.getDefiningOp();
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) && value.getType().isIndex())
    axes = axesOf(polynomial(value));
  else
    for (Value input : inputsOf(op))
      axes |= axesOf(input);
  return dependences[value] = axes;
}

Axes NestAnalysis::axesOf(const Monomial &monomial) {
  Axes axes = 0;
  for (unsigned number : monomial)
    axes |= axesOf(atom(number));
  return axes;
}

Axes NestAnalysis::axesOf(const Polynomial &polynomial) {
  Axes axes = 0;
  for (const auto &[monomial, coefficient] : polynomial.terms)
    axes |= axesOf(monomial);
  return axes;
}

std::optional<Polynomial> NestAnalysis::strideOf(const Polynomial &offset, unsigned axis) {
  Polynomial stride = offset.coefficientOf(axis);
  if (axesOf(stride) != 0 || (axesOf(offset - stride * Polynomial::ofAtom(axis)) & only(axis)))
    return std::nullopt;
  return stride;
}

bool isBoundsTest(Value condition) {
  SetVector<Value> parts;
  parts.insert(condition);
  for (size_t next = 0; next < parts.size(); ++next) {
    if (auto both = parts[next].getDefiningOp<arith::AndIOp>())
      parts.insert_range(both->getOperands());
    else if (!parts[next].getDefiningOp<nest::InsideOp>())
      return false;
  }
  return true;
}

arith::SelectOp NestAnalysis::guardOf(Operation *op) {
  if (!isa<nest::StoreOp, nest::AccumulateOp>(op))
    return {};
  auto choice = op->getOperand(0).getDefiningOp<arith::SelectOp>();
  bool isGuard = choice && choice->getBlock() == nest.getBody() && !isRareChoice(choice) &&
                 axesOf(choice.getFalseValue()) == 0 && !isBoundsTest(choice.getCondition());
  return isGuard ? choice : nullptr;
}

} // namespace weft::ir
