// Moves a region's ops over to other values.
#pragma once

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Operation.h"

namespace weft::ir {

/// This goes through the ops. To go through the uses of a value that all kernels share would take
/// quadratic time.
inline void remapInRegions(mlir::Operation *owner, const mlir::IRMapping &mapping) {
  for (mlir::Region &region : owner->getRegions())
    region.walk([&](mlir::Operation *op) {
      for (mlir::OpOperand &operand : op->getOpOperands())
        operand.set(mapping.lookupOrDefault(operand.get()));
    });
}

} // namespace weft::ir
