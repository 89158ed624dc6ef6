// How each value of a graph would best lie in memory.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

/// Stored values have their layout's order, and each other value what its op prefers.
class Orders {
public:
  explicit Orders(mlir::func::FuncOp graph);
  Order of(mlir::Value tensor) const;

  /// Whether the channels of `tensor`, of shape (N, C, ...), are next to each other.
  bool isChannelsLast(mlir::Value tensor, int64_t channelAxis = 1) const;

private:
  llvm::DenseMap<mlir::Value, Order> preferred;
};

} // namespace weft::ir
