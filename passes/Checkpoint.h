// Lets whoever runs a slow pass stop it between two kernels.
#pragma once

#include "mlir/IR/Action.h"
#include "mlir/IR/Operation.h"

namespace weft::ir {

/// A context's action handler stops the pass by skipping this.
struct Checkpoint : mlir::tracing::ActionImpl<Checkpoint> {
  using ActionImpl::ActionImpl;
  static constexpr llvm::StringLiteral tag = "weft-checkpoint";
};

/// If false, the pass is to fail with no diagnostic.
inline bool mayContinue(mlir::Operation *next) {
  bool ran = false;
  next->getContext()->executeAction<Checkpoint>([&] { ran = true; }, {next});
  return ran;
}

} // namespace weft::ir
