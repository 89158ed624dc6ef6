#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace weft {

/// Adds every dialect that any stage of the compiler holds.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace weft
