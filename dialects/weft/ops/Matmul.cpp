#include "dialects/weft/ops/Matmul.h"

#include "dialects/weft/ops/Slices.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> MatmulOp::infer(ShapeRule &rule) {
  ShapedType left = getX().getType(), right = getY().getType();
  Type dtype = left.getElementType();
  if (std::min(left.getRank(), right.getRank()) < 1 ||
      std::max(left.getRank(), right.getRank()) > maxMatmulRank)
    return emitOpError() << "operands must have rank 1 to " << maxMatmulRank << ", got " << left
                         << " and " << right;
  if (right.getElementType() != dtype || dtype.isInteger(1))
    return emitOpError() << "operands must have one dtype, and not i1, got " << left << " and "
                         << right;

  Indices x = rule.shapes.of(getX()), y = rule.shapes.of(getY()), shown = x, matrix;
  shown.append(y);
  std::string message = "cannot multiply shapes " + shapePlaceholders(x.size()) + " and " +
                        shapePlaceholders(y.size()) + ": the inner sizes differ";
  Index inner = x.pop_back_val();
  if (!x.empty())
    matrix.push_back(x.pop_back_val());
  if (y.size() > 1)
    matrix.push_back(y.pop_back_val());
  rule.require(inner == y.pop_back_val(), message, shown);
  Indices shape = rule.broadcast(x, y, "batch shapes");
  shape.append(matrix);
  Indices terms = shape;
  terms.push_back(inner);
  rule.requireCountable("the set of terms", terms);
  return Inferred{dtype, shape};
}

Expr transposed(Expr matrices) {
  SmallVector<int64_t> axes = Order::rowMajor(matrices.rank()).axes;
  std::swap(axes.end()[-2], axes.back());
  return matrices.transpose(axes);
}

/// Each term on its own. `x` and `y` have one rank.
static Expr sumOfTerms(Parts x, Parts y, Expr needed = {}) {
  int64_t inner = x.data.rank() - 1;
  x = x.changed([&](Expr part) { return part.unsqueeze(inner + 1); });
  y = y.changed([&](Expr part) { return part.unsqueeze(inner - 1); });
  Type dtype = arithmeticType(x.data.dtype());
  Expr terms = x.data.to(dtype) * y.data.to(dtype);
  Slices slices({terms, both(x.mask, y.mask)}, inner, Slices::Passes::One);
  return slices.reduce(Combiner::Add, terms, needed ? needed.unsqueeze(inner) : needed)
      .squeeze(inner);
}

Expr productOf(Parts x, Parts y, Expr needed) {
  Expander &ops = x.data.ops();
  Indices left = x.data.shape(), right = y.data.shape();
  // With a single row or column no element is used twice, and tiles gain nothing.
  if (!isa<FloatType>(x.data.dtype()) || left.end()[-2].is(1) || right.back().is(1))
    return sumOfTerms(x, y);

  // A mask that takes whole rows of x or whole columns of y spoils only results that are masked.
  if (x.mask && x.mask.shape().back().is(1))
    x.mask = {};
  if (y.mask && y.mask.shape().end()[-2].is(1))
    y.mask = {};
  ShapeRule rule(ops.shapes, ops.builder.getBlock()->getParentOp());
  Indices batch = rule.broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  for (auto [size, mine, theirs] : llvm::zip(batch, left, right)) {
    mine = size;
    theirs = theirs.is(1) ? theirs : size;
  }
  Expr sums =
      ops.make<BatchMatmulOp>(arithmeticType(x.data.dtype()), x.filled(0).broadcastTo(left).value(),
                              y.filled(0).broadcastTo(right).value());
  sums = onlyWhere(sums, needed);
  if (!x.mask && !y.mask)
    return sums;
  // A 0 that stands for a masked element may have met an infinity or a NaN.
  Expr isSuspect = both(needed, apply("isnan", sums));
  return where(isSuspect, sumOfTerms(x, y, isSuspect), sums);
}

/// Where some term is valid on both sides.
static Expr maskOf(Parts x, Parts y) {
  int64_t last = x.data.rank() - 1;
  if (!y.mask || x.isAllMasked())
    return Slices(x, last, Slices::Passes::One).hasMoreThan(0);
  if (!x.mask || y.isAllMasked())
    return Slices(y, last - 1, Slices::Passes::One).hasMoreThan(0);
  Type f32 = x.data.ops().builder.getF32Type();
  Expr counts = productOf({x.maskAlong(last).to(f32)}, {y.maskAlong(last - 1).to(f32)});
  return counts.like(0) < counts;
}

Parts maskedProductOf(Parts x, Parts y) {
  Expr mask = maskOf(x, y).withRank(x.data.rank());
  return {productOf(x, y, mask), mask};
}

Parts MatmulOp::expand(Expander &ops) {
  Parts x = ops.partsOf(getX()), y = ops.partsOf(getY());
  int64_t rank = std::max<int64_t>({x.data.rank(), y.data.rank(), 2});
  SmallVector<int64_t> added;
  if (x.data.rank() == 1)
    added.push_back(rank - 2);
  if (y.data.rank() == 1) {
    added.push_back(rank - 1);
    y = y.changed([](Expr part) { return part.unsqueeze(1); });
  }
  auto withRank = [&](Expr part) { return part.withRank(rank); };
  x = x.changed(withRank);
  y = y.changed(withRank);
  Parts result = isMasked(getType()) ? maskedProductOf(x, y) : Parts{productOf(x, y)};
  result.data = result.data.to(getType().getElementType());
  return result.changed([&](Expr part) { return part.squeeze(added); });
}

FailureOr<Inferred> BatchMatmulOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getX()), right = rule.shapes.of(getY());
  if (shape.size() < 2 || right.size() != shape.size())
    return emitOpError("needs operands of one rank, which is 2 or more");
  shape.back() = right.back();
  return Inferred{arithmeticType(getX().getType().getElementType()), shape};
}

Order BatchMatmulOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

AnchorRead BatchMatmulOp::readOf(OpOperand &operand) {
  return operand == getXMutable() ? AnchorRead::Staged : AnchorRead::Stored;
}

} // namespace weft::ir
