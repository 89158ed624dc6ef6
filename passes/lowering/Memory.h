// Loads and stores of scalars and vectors, at any alignment.
#pragma once

#include "dialects/scalar/Index.h"

namespace weft::ir {

/// `offset` counts elements of `type`, or of its lanes where it is a vector.
mlir::Value elementAt(Builder &builder, mlir::Type type, mlir::Value base, Index offset);
mlir::Value loadAt(Builder &builder, mlir::Type type, mlir::Value base, Index offset);
void storeAt(Builder &builder, mlir::Value value, mlir::Value base, Index offset);

} // namespace weft::ir
