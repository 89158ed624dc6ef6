// The element types of Weft's tensors, and how they combine.
#pragma once

#include "weft/abi.h"

#include "mlir/IR/BuiltinTypes.h"

#include <optional>

namespace weft::ir {

/// Empty for a type that Weft does not have.
std::optional<weft_dtype> dtypeOf(mlir::Type element);
mlir::Type typeOf(mlir::MLIRContext *context, weft_dtype dtype);
int64_t bytesOf(mlir::Type element);

/// Whether every value of `narrow` is a value of `wide`.
bool holdsExactly(mlir::Type wide, mlir::Type narrow);

/// As `torch.promote_types`. Null where no dtype holds both.
mlir::Type promote(mlir::Type a, mlir::Type b);

/// As `torch.result_type`. Null where no dtype holds all.
mlir::Type commonType(mlir::TypeRange tensors);

} // namespace weft::ir
