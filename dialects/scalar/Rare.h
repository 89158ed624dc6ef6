// A choice whose first value is long to compute, and seldom wanted.
#pragma once

#include "dialects/scalar/Scalar.h"

namespace weft::ir {

/// `select(condition, value, usual)`. A target computes `value` only near elements that need it.
Scalar rarely(Scalar condition, Scalar value, Scalar usual);

/// Whether `op` is such a choice.
bool isRareChoice(mlir::Operation *op);

} // namespace weft::ir
