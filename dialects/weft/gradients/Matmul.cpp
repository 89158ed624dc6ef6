// The gradients of matmul, einsum and attention.

#include "dialects/weft/ops/Matmul.h"
#include "dialects/weft/Gradient.h"

using namespace mlir;

namespace weft::ir {

static Expr adjoint(Expr matrices) { return transposed(conjugated(matrices)); }
static Expr times(Expr a, Expr b) {
  return a.ops().make<MatmulOp>(a.dtype(), a.value(), b.value());
}

Expr MatmulOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Expr x = ops.of(getX()), y = ops.of(getY());
  if (y.rank() == 1) {
    y = y.unsqueeze(1);
    g = g.unsqueeze(g.rank());
  }
  if (x.rank() == 1) {
    x = x.unsqueeze(0);
    g = g.unsqueeze(g.rank() - 1);
  }
  Indices shape = ops.shapes.of(operand.get());
  if (operand == getXMutable())
    return sumTo(times(g, adjoint(y)), x.shape()).reshape(shape);
  // With one matrix for the whole batch, the batch is only more rows.
  if (y.rank() == 2 && x.rank() > 2) {
    Indices sizes = x.shape();
    Index rows = product(ArrayRef(sizes).drop_back());
    x = x.reshape({rows, sizes.back()});
    g = g.reshape({rows, g.shape().back()});
  }
  return sumTo(times(adjoint(x), g), y.shape()).reshape(shape);
}

/// The einsum of `g` and every operand but the `skipped`, with those of `wanted` that they have.
static std::pair<Expr, Equation::Term> productOfOthers(EinsumOp op, const Equation &equation,
                                                       size_t skipped, Expr g,
                                                       ArrayRef<int> wanted) {
  Equation backward{{equation.result}, {}};
  Equation::Term seen = equation.result;
  auto isSeen = [&](int label) { return llvm::is_contained(seen, label); };
  SmallVector<Value> factors = {g.value()};
  auto waiting = llvm::to_vector(llvm::seq(equation.operands.size()));
  llvm::erase(waiting, skipped);
  while (!waiting.empty()) {
    // One that shares no label would make an outer product.
    auto *next = llvm::find_if(
        waiting, [&](size_t number) { return llvm::any_of(equation.operands[number], isSeen); });
    if (next == waiting.end())
      next = waiting.begin();
    seen.append(backward.operands.emplace_back(equation.operands[*next]));
    factors.push_back(conjugated(g.ops().of(op.getInputs()[*next])).value());
    waiting.erase(next);
  }
  backward.result = llvm::filter_to_vector(wanted, isSeen);
  return {g.ops().make<EinsumOp>(g.dtype(), backward.text(), factors), backward.result};
}

Expr EinsumOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Equation equation = Equation::of(*this).value();
  const Equation::Term &term = equation.operands[operand.getOperandNumber()];
  Indices shape = ops.shapes.of(operand.get());
  auto axisOf = [&](int label) { return llvm::find(term, label) - term.begin(); };

  // An ellipsis is kept or summed as a whole, and other operands may have more of it.
  Equation::Term labels = distinct(term), wanted;
  int longest = 0;
  for (const Equation::Term &other : equation.operands)
    for (int label : other)
      longest = std::min(longest, label);
  if (llvm::is_contained(term, -1))
    llvm::append_range(wanted, llvm::seq(longest, 0));
  Equation::Term own =
      llvm::filter_to_vector(wanted, [&](int label) { return llvm::is_contained(term, label); });
  for (int label : labels) {
    if (label > 0) {
      wanted.push_back(label);
      own.push_back(label);
    }
  }
  auto [product, has] = productOfOthers(*this, equation, operand.getOperandNumber(), g, wanted);
  Expr result = relabelled(product, has, wanted);
  auto sizes = llvm::map_to_vector<5>(own, [&](int label) { return shape[axisOf(label)]; });
  // Along any axis, either may be the one that has size 1.
  Expr spread = result.like(0).broadcastTo(sizes) + result;
  result = sumTo(result.broadcastTo(spread.shape()), sizes);

  // A repeated label's gradient lies on the diagonal.
  result = relabelled(result, own, labels);
  Expr onDiagonal;
  for (auto [axis, label] : llvm::enumerate(term)) {
    auto at = static_cast<int64_t>(axis);
    if (axisOf(label) == at)
      continue;
    auto indexAlong = [&](int64_t along) {
      return ops.iota(ops.builder.getI64Type(), std::ssize(term), along, shape[along]);
    };
    result = result.unsqueeze(at);
    onDiagonal = both(onDiagonal, indexAlong(axisOf(label)) == indexAlong(at));
  }
  return onDiagonal ? under(result.broadcastTo(shape), onDiagonal) : result;
}

Expr AttentionOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  g = g.to(arithmeticType(g.dtype()));
  auto wide = [&](Value value) { return ops.of(value).to(g.dtype()); };
  auto [scores, seen] = scoresOf(*this, ops, [&](Expr query, Expr keys, Expr) {
    return times(query.to(g.dtype()), keys.to(g.dtype()));
  });
  Expr weights = ops.make<SoftmaxOp>(g.dtype(), (seen ? under(scores, seen) : scores).value(), -1);
  auto toOperand = [&](Expr gradient) {
    return sumTo(g.isMasked() ? gradient : dataOf(gradient), ops.shapes.of(operand.get()));
  };
  if (operand == getValueMutable())
    return toOperand(times(transposed(weights), g));
  Expr byWeight = times(g, transposed(wide(getValue())));
  Expr byScore = weights * (byWeight - reduceAlong("sum", weights * byWeight, -1));
  if (operand == getQueryMutable())
    return toOperand(times(byScore, wide(getKey())) * scaleOf(*this, ops));
  if (operand == getKeyMutable())
    return toOperand(times(transposed(byScore), wide(getQuery())) * scaleOf(*this, ops));
  return toOperand(byScore);
}

} // namespace weft::ir
