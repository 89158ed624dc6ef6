// Decides, for each value of a graph, whether it is stored or computed where it is read.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

struct PlannedKernel {
  /// In the graph's order. The last is the one whose result is stored. A map may be in several.
  llvm::SmallVector<mlir::Operation *> ops;
  /// Why that result is stored.
  std::string reason;
  bool isConstant = false;
  /// Those of `ops` that are checks which another kernel makes. Here they give their input.
  llvm::SmallVector<mlir::Operation *> madeElsewhere = {};
};

/// The kernels, in an order in which they can run. Each output must be the result of its own op.
std::vector<PlannedKernel> planFusion(mlir::func::FuncOp graph, Shapes &shapes, bool isEnabled);

} // namespace weft::ir
