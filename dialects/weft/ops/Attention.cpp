#include "dialects/weft/ops/Matmul.h"
#include "dialects/weft/ops/Norms.h"
#include "dialects/weft/ops/Slices.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> AttentionOp::infer(ShapeRule &rule) {
  Type dtype = getQuery().getType().getElementType();
  for (ShapedType type : {getQuery().getType(), getKey().getType(), getValue().getType()}) {
    if (type.getRank() < 2 || type.getRank() > maxMatmulRank)
      return emitOpError() << "query, key and value must have rank 2 to " << maxMatmulRank
                           << ", got " << type;
    if (!isa<FloatType>(dtype) || type.getElementType() != dtype)
      return emitOpError() << "query, key and value must have one float dtype, got "
                           << getQuery().getType() << ", " << getKey().getType() << " and "
                           << getValue().getType();
  }
  if (double scale = numberOr(getScale(), 1); !std::isfinite(scale))
    return emitOpError() << "scale must be finite, got " << scale;

  Indices query = rule.shapes.of(getQuery()), key = rule.shapes.of(getKey()),
          value = rule.shapes.of(getValue());
  rule.agree(query.pop_back_val(), key.pop_back_val(),
             "query and key must have one last size, got {} and {}");
  Index width = value.pop_back_val(), queries = query.pop_back_val(), keys = key.pop_back_val();
  keys = rule.agree(keys, value.pop_back_val(), "there are {} keys, but {} values");
  Indices shape = rule.broadcast(rule.broadcast(query, key, "batch shapes"), value, "batch shapes");
  shape.append({queries, keys});
  rule.requireCountable("the scores", shape);
  if (getMask()) {
    Type own = getMask().getType().getElementType();
    if (!own.isInteger(1) && !isa<FloatType>(own))
      return emitOpError() << "mask must be bool or float, got " << getMask().getType();
    rule.requireBroadcasts("mask", rule.shapes.of(getMask()), shape);
  }
  shape.back() = width;
  return Inferred{dtype, shape};
}

Expr scaleOf(AttentionOp op, Expander &ops) {
  Type dtype = arithmeticType(op.getType().getElementType());
  Index depth = max(ops.shapes.of(op.getQuery()).back(), 1);
  if (!op.getScale() && !depth.constant())
    return ops.number(dtype, 1) / apply("sqrt", ops.size(depth).to(dtype));
  auto known = static_cast<double>(depth.constant().value_or(1));
  return ops.number(dtype, numberOr(op.getScale(), 1 / std::sqrt(known)));
}

Parts scoresOf(AttentionOp op, Expander &ops, function_ref<Expr(Expr, Expr, Expr)> product) {
  Indices shape = ops.shapes.of(op);
  int64_t rank = std::ssize(shape);
  Expr keys = transposed(ops.of(op.getKey()).withRank(rank));
  shape.back() = keys.shape()[rank - 2];
  Expr query = ops.of(op.getQuery()).broadcastTo(shape);
  shape.back() = keys.shape().back();

  Expr seen = op.getMask() ? ops.of(op.getMask()) : Expr(), added;
  if (seen && isa<FloatType>(seen.dtype())) {
    added = seen.to(arithmeticType(query.dtype()));
    seen = seen != -INFINITY;
  }
  if (op.getCausal()) {
    auto indexAlong = [&](int64_t axis) {
      return ops.iota(countingType(ops.builder, max(shape[rank - 2], shape.back())), rank, axis,
                      shape[axis]);
    };
    seen = both(seen, indexAlong(rank - 1) <= indexAlong(rank - 2));
  }
  seen = ops.align(seen, shape);
  Expr scores = product(query, keys, seen) * scaleOf(op, ops);
  return {added ? scores + added : scores, seen};
}

/// `powers` are 0 where a key is not `seen`, and must not meet a value there that is not finite.
/// Such values are rare, and are summed apart, so that nothing but the product reads the powers.
static Parts sumOfSeen(Expr powers, Expr seen, Expr values) {
  int64_t last = powers.rank() - 1;
  Parts weights{powers, seen};
  Expr hasKeys = Slices(weights, last, Slices::Passes::One).hasMoreThan(0).withRank(last + 1);
  Expr isFinite = (values > -INFINITY) & (values < values.like(INFINITY));
  Expr hasRest = Slices({values}, last - 1, Slices::Passes::One).count(~isFinite) > 0;
  Parts terms{values.unsqueeze(last - 1), seen.unsqueeze(last + 1) & ~isFinite.unsqueeze(last - 1)};
  Expr rest = Slices({terms.filled(0)}, last, Slices::Passes::One)
                  .reduce(Combiner::Add, terms.filled(0), hasRest.unsqueeze(last))
                  .squeeze(last);
  rest = Parts{rest, hasRest}.filled(0);
  return {productOf({powers}, {Parts{values, isFinite}.filled(0)}, hasKeys) + rest, hasKeys};
}

Parts AttentionOp::expand(Expander &ops) {
  Parts scores = scoresOf(*this, ops, [](Expr query, Expr keys, Expr seen) {
    return productOf({query}, {keys}, seen);
  });
  // Filled as the product is stored, the scores are one value to both the passes over them.
  scores.data = scores.filled(-INFINITY);
  // The scale comes last, where there are fewer elements.
  auto [powers, scale] = softmaxOf(scores, -1);
  Parts values{ops.of(getValue()).to(powers.dtype()).withRank(powers.rank())};
  Parts sums = scores.mask ? sumOfSeen(powers, scores.mask, values.data)
                           : Parts{productOf({powers}, values)};
  // With no key at all, the scale is infinite.
  Expr hasKeys = sums.mask ? sums.mask : scale != INFINITY;
  return {Parts{sums.data * scale, hasKeys}.filled(0).to(getType().getElementType())};
}

} // namespace weft::ir
