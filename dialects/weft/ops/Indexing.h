// What the ops that take indices as a tensor share.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

llvm::LogicalResult verifyIndices(mlir::Operation *op, llvm::StringRef name, mlir::ShapedType type,
                                  int64_t rank);
/// As `i64`. The current op fails unless each, which it calls `what`, is inside that axis of
/// `shape`.
Expr checkedIndices(Expr indices, const llvm::Twine &what, int64_t axis,
                    llvm::ArrayRef<Index> shape);
/// Zeros with `size` slices, to which each slice of `values` is added at its place. The sums are in
/// the dtype that accumulates, and rounded once.
Expr scatterAdd(Expr values, Expr places, Index size, int64_t axis = 0);
/// Whether `places` has one entry for each slice, and not for each element.
inline bool isOfSlices(mlir::Value places) {
  return mlir::cast<mlir::ShapedType>(places.getType()).getRank() == 1;
}
/// The place, in a `weft.take` or a `weft.put`, of the element at `at`. It is brought inside an
/// axis of `size`, since its check may be in this very kernel.
Index placeOf(ElementSource &source, mlir::Value places, int64_t axis, Index size,
              llvm::ArrayRef<Index> at);

} // namespace weft::ir
