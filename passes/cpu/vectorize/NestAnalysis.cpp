#include "passes/cpu/vectorize/NestAnalysis.h"

#include "dialects/scalar/Rare.h"

#include "weft/abi.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace weft::ir {

NestAnalysis::NestAnalysis(nest::ForEachOp nest, DenseSet<Operation *> interior)
    : nest(nest), interior(std::move(interior)) {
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

unsigned NestAnalysis::numberOf(Value atom) {
  auto [entry, isNew] = atomNumbers.try_emplace(atom, atoms.size());
  if (isNew)
    atoms.push_back(atom);
  return entry->second;
}

Polynomial NestAnalysis::polynomial(Value index) {
  if (auto known = polynomials.find(index); known != polynomials.end())
    return known->second;
  Polynomial result = expand(index);
  return polynomials[index] = result;
}

Polynomial NestAnalysis::expand(Value index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  Operation *op = index.getDefiningOp();
  auto operand = [&](unsigned number) { return polynomial(op->getOperand(number)); };
  // Outside the nest only products are opened up, which shows one stride as a multiple of another.
  if (isa_and_nonnull<arith::MulIOp>(op)) {
    Polynomial left = operand(0);
    Polynomial product = left * operand(1);
    // A stride has a factor for each axis at most. A user's own arithmetic may have any number.
    auto isLong = [](const auto &term) { return term.first.size() > size_t{2} * WEFT_MAX_RANK; };
    if (op->getBlock() == nest.getBody() || llvm::none_of(product.terms, isLong))
      return product;
  }
  if (op && op->getBlock() == nest.getBody()) {
    if (isa<arith::AddIOp, arith::SubIOp>(op)) {
      Polynomial sum = operand(0);
      sum = isa<arith::AddIOp>(op) ? sum + operand(1) : sum - operand(1);
      rejoinQuotients(sum);
      return sum;
    }
    if (isInterior(op))
      return operand(0);
  }
  return Polynomial::ofAtom(numberOf(index));
}

/// (i / n) * n + i % n is i. So a reshape of a tensor that lies in row-major order costs nothing.
void NestAnalysis::rejoinQuotients(Polynomial &sum) {
  for (const auto &[monomial, coefficient] : sum.terms) {
    for (unsigned number : monomial) {
      auto remainder = atoms[number].getDefiningOp<arith::RemUIOp>();
      if (!remainder || remainder->getBlock() != nest.getBody())
        continue;
      for (Operation *user : remainder.getLhs().getUsers()) {
        if (!isa<arith::DivUIOp>(user) || user->getBlock() != nest.getBody() ||
            !llvm::equal(user->getOperands(), remainder->getOperands()))
          continue;
        Polynomial factor = sum.coefficientOf(number);
        Polynomial parts =
            factor * (polynomial(user->getResult(0)) * polynomial(remainder.getRhs()) +
                      Polynomial::ofAtom(number));
        if (!sum.contains(parts))
          continue;
        sum = sum - parts + factor * polynomial(remainder.getLhs());
        return rejoinQuotients(sum);
      }
    }
  }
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
        inputs.push_back(atoms[number]);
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
    axes |= axesOf(atoms[number]);
  return axes;
}

Axes NestAnalysis::axesOf(const Polynomial &polynomial) {
  Axes axes = 0;
  for (const auto &[monomial, coefficient] : polynomial.terms)
    axes |= axesOf(monomial);
  return axes;
}

Polynomial NestAnalysis::offsetOf(Operation *access) {
  return polynomial(access->getOperands().back());
}

std::optional<Polynomial> NestAnalysis::strideOf(const Polynomial &offset, unsigned axis) {
  Polynomial stride = offset.coefficientOf(axis);
  if (axesOf(stride) != 0 || (axesOf(offset - stride * Polynomial::ofAtom(axis)) & only(axis)))
    return std::nullopt;
  return stride;
}

/// Whether a condition says only that indices are in range, which they nearly always are.
static bool isBoundsTest(Value condition) {
  Operation *op = condition.getDefiningOp();
  return isa_and_nonnull<nest::InsideOp>(op) ||
         (isa_and_nonnull<arith::AndIOp>(op) && llvm::all_of(op->getOperands(), isBoundsTest));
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
