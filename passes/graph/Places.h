// Where the values of a graph are, once its devices are assigned.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

/// The places that follow from the arguments and the transfers.
class Places {
public:
  explicit Places(mlir::func::FuncOp graph);
  /// Empty for a value that depends on constants alone.
  std::optional<Place> of(mlir::Value tensor) const { return places.lookup(tensor); }

private:
  llvm::DenseMap<mlir::Value, std::optional<Place>> places;
};

/// What the graph is compiled for.
inline Place usualPlace(mlir::func::FuncOp graph) {
  return assignedPlace(graph->getDiscardableAttrDictionary());
}

/// Where an argument, a constant or a placed kernel's result is in memory.
Place placeOfStored(mlir::Value stored);

/// The ordinals of the GPUs that the graph uses, in order.
llvm::SmallVector<Place> gpusOf(mlir::func::FuncOp graph);

} // namespace weft::ir
