#include "passes/lowering/IndexForms.h"

#include "weft/abi.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace weft::ir {

unsigned IndexForms::numberOf(Value atom) {
  auto [entry, isNew] = atomNumbers.try_emplace(atom, atoms.size());
  if (isNew)
    atoms.push_back(atom);
  return entry->second;
}

Polynomial IndexForms::polynomial(Value index) {
  if (auto known = polynomials.find(index); known != polynomials.end())
    return known->second;
  Polynomial result = expand(index);
  return polynomials[index] = result;
}

Polynomial IndexForms::expand(Value index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  Operation *op = index.getDefiningOp();
  auto operand = [&](unsigned number) { return polynomial(op->getOperand(number)); };
  // Outside the region only products are opened up, which shows one stride as a multiple of
  // another.
  // A stride has a factor for each axis at most. A user's own arithmetic may have any number.
  constexpr size_t mostFactors = size_t{2} * WEFT_MAX_RANK;
  if (isa_and_nonnull<arith::MulIOp>(op) && (isInside(op) || openProducts < 2 * mostFactors)) {
    llvm::SaveAndRestore deeper(openProducts, openProducts + (isInside(op) ? 0 : 1));
    Polynomial left = operand(0);
    Polynomial product = left * operand(1);
    auto isLong = [](const auto &term) { return term.first.size() > mostFactors; };
    if (isInside(op) || llvm::none_of(product.terms, isLong))
      return product;
  }
  if (op && isInside(op)) {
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
void IndexForms::rejoinQuotients(Polynomial &sum) {
  for (const auto &[monomial, coefficient] : sum.terms) {
    for (unsigned number : monomial) {
      auto remainder = atoms[number].getDefiningOp<arith::RemUIOp>();
      if (!remainder || !isInside(remainder))
        continue;
      for (Operation *user : remainder.getLhs().getUsers()) {
        if (!isa<arith::DivUIOp>(user) || !isInside(user) ||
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

} // namespace weft::ir
