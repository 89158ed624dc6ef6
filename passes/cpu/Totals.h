// What a `nest.accumulate` does, to one value or to a vector of them.
#pragma once

#include "dialects/nest/Ops.h"
#include "dialects/scalar/Index.h"

namespace weft::ir {

/// Both are scalars or both vectors, of the type of the op's value or that of its total.
mlir::Value emitCombine(Builder &builder, nest::AccumulateOp op, mlir::Value a, mlir::Value b);
/// What changes no total, of the type of the op's value.
mlir::Value emitIdentity(Builder &builder, nest::AccumulateOp op);
/// Combines a value into the total at `offset`, or a vector into the totals from there on.
void accumulateAt(Builder &builder, nest::AccumulateOp op, mlir::Value value, Index offset);

} // namespace weft::ir
