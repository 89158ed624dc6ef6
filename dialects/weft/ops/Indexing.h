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
/// A `weft.scatter_add`, in the dtype that accumulates, and rounded once.
Expr scatterAdd(Expr values, Expr places, Index size, int64_t axis = 0);

} // namespace weft::ir
