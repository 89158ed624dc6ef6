// Masked tensors from sparse ones.

#include "dialects/weft/ops/Indexing.h"

using namespace mlir;

namespace weft::ir {

/// For `entries` values, each with the sizes that follow the first `sparseRank`.
static Inferred inferSparse(Value values, Index entries, ArrayRef<Index> sizes, int64_t sparseRank,
                            ShapeRule &rule) {
  Indices expected = {entries};
  llvm::append_range(expected, sizes.drop_front(sparseRank));
  rule.requireShape("values", expected, rule.shapes.of(values));
  // An empty result needs no entry, so nothing would look at these.
  Condition hasPlaces = true;
  for (Index size : sizes.take_front(sparseRank))
    hasPlaces = hasPlaces & (size != 0);
  Indices shown = {entries};
  llvm::append_range(shown, sizes);
  rule.require(hasPlaces | (entries == 0),
               "no index is in range for {} entries in shape " + shapePlaceholders(sizes.size()),
               shown);
  return {getElementTypeOrSelf(values), Indices(sizes), Inferred::Masked};
}

/// `places` counts through the first `sparseRank` axes of `shape` in row-major order.
static Parts densify(Expr values, Expr places, ArrayRef<Index> shape, int64_t sparseRank) {
  Indices maskShape(shape.take_front(sparseRank));
  Index size = product(maskShape);
  maskShape.resize(shape.size(), 1);
  Expr sums = scatterAdd(values, places, size);
  Expr mask = scatterAdd(values.ops().truth(true).broadcastTo(places.shape()), places, size);
  return {sums.reshape(shape), mask.reshape(maskShape)};
}

FailureOr<Inferred> FromCooOp::infer(ShapeRule &rule) {
  int64_t rank = std::ssize(getStaticSizes());
  FailureOr<Indices> sizes = rule.list("sizes", getStaticSizes(), getSizes(), rank, "axis");
  if (failed(sizes) || failed(verifyIndices(*this, "indices", getIndices().getType(), 2)))
    return failure();
  int64_t sparseRank = getIndices().getType().getDimSize(0);
  if (sparseRank < 1 || sparseRank > rank)
    return emitOpError() << "indices must have a static first size from 1 to " << rank << ", got "
                         << getIndices().getType();
  return inferSparse(getValues(), rule.shapes.of(getIndices())[1], *sizes, sparseRank, rule);
}

Parts FromCooOp::expand(Expander &ops) {
  Indices shape = ops.shapes.of(getResult());
  int64_t sparseRank = getIndices().getType().getDimSize(0);
  Expr places = rowMajorPosition(Order::rowMajor(sparseRank).axes, shape, [&](int64_t axis) {
    return checkedIndices(ops.of(getIndices()).slice(0, axis, axis + 1).squeeze(0),
                          "index along axis " + Twine(axis), axis, shape);
  });
  return densify(ops.of(getValues()), places, shape, sparseRank);
}

FailureOr<Inferred> FromCsrOp::infer(ShapeRule &rule) {
  int64_t rank = std::ssize(getStaticSizes());
  if (rank < 2)
    return emitOpError() << "needs two sizes or more, got " << rank;
  FailureOr<Indices> sizes = rule.list("sizes", getStaticSizes(), getSizes(), rank, "axis");
  if (failed(sizes) || failed(verifyIndices(*this, "row_starts", getRowStarts().getType(), 1)) ||
      failed(verifyIndices(*this, "columns", getColumns().getType(), 1)))
    return failure();
  rule.agree(sizes->front() + 1, rule.shapes.of(getRowStarts())[0],
             "row_starts must have {} entries, one more than the rows, got {}");
  return inferSparse(getValues(), rule.shapes.of(getColumns())[0], *sizes, 2, rule);
}

Parts FromCsrOp::expand(Expander &ops) {
  Indices shape = ops.shapes.of(getResult());
  Index entries = ops.shapes.of(getColumns())[0];
  Type i64 = ops.builder.getI64Type();
  Expr starts = ops.of(getRowStarts()).to(i64), zero = starts.like(0), end = ops.size(entries);
  Index count = starts.shape()[0];
  Expr row = ops.iota(i64, 1, 0, count);
  Expr rises = (starts.pad(Index(1), Index(-1)) <= starts) & (starts <= end);
  Expr holds =
      rises & ((row != zero) | (starts == zero)) & ((row != ops.size(count - 1)) | (starts == end));
  Indices shown = {entries};
  shown.append(shape);
  starts =
      ops.check(starts, holds,
                "row_starts must begin at 0, never fall, and end at the {} entries, for shape " +
                    shapePlaceholders(shape.size()),
                shown);

  // An entry's row is the last one that starts at or before it.
  Expr marks = scatterAdd(starts.like(1).broadcastTo(count), starts, entries + 1);
  Expr rows = ops.make<RunningSumOp>(i64, marks.slice(0, 0, entries).value(), 0) - starts.like(1);
  Expr columns = checkedIndices(ops.of(getColumns()), "column", 1, shape);
  return densify(ops.of(getValues()), rows * ops.size(shape[1]) + columns, shape, 2);
}

} // namespace weft::ir
