// The arithmetic of nest.fold and nest.inside, on integers, indices or vectors of them.
#pragma once

#include "dialects/nest/Ops.h"
#include "dialects/scalar/Builder.h"

namespace weft::ir {

mlir::Value emitFold(Builder &builder, nest::Edge edge, mlir::Value index, mlir::Value size);
mlir::Value emitInside(Builder &builder, mlir::Value index, mlir::Value size);

} // namespace weft::ir
