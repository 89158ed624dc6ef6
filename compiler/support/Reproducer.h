// The error for a bug in the compiler.
#pragma once

#include "weft/Result.h"

#include "mlir/IR/BuiltinOps.h"

namespace weft {

/// Saves `input`, less its large constants, and gives the command that repeats the failure on it:
/// weft-opt with `flags`, and then `rest`.
Error internalError(const std::string &cause, mlir::ModuleOp input, const std::string &flags,
                    const std::string &rest = "");

} // namespace weft
