#include "passes/graph/Places.h"

#include <set>

using namespace mlir;

namespace weft::ir {

Places::Places(func::FuncOp graph) {
  for (BlockArgument argument : graph.getArguments())
    places[argument] = placeOfStored(argument);
  graph.walk([&](Operation *op) {
    std::optional<Place> place;
    if (auto transfer = dyn_cast<TransferOp>(op))
      place = placeOf(transfer.getGpu());
    else if (auto kernel = dyn_cast<KernelOp>(op))
      place = of(kernel.root());
    else if (isa<TensorOp>(op))
      // A GPU goes before the host, where the arguments are that `item` reads.
      for (Value operand : op->getOperands())
        place = std::max(place, of(operand));
    if (place)
      places[op->getResult(0)] = place;
  });
}

Place placeOfStored(Value stored) {
  if (auto kernel = stored.getDefiningOp<KernelOp>())
    return kernel.place();
  auto argument = dyn_cast<BlockArgument>(stored);
  if (!argument)
    return host;
  auto graph = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return assignedPlace(graph.getArgAttrDict(argument.getArgNumber()));
}

SmallVector<Place> gpusOf(func::FuncOp graph) {
  std::set<Place> all;
  for (BlockArgument argument : graph.getArguments())
    all.insert(placeOfStored(argument));
  for (unsigned number : llvm::seq(graph.getNumResults()))
    all.insert(assignedPlace(graph.getResultAttrDict(number)));
  graph.walk([&](Operation *op) {
    if (auto gpu = op->getAttrOfType<IntegerAttr>("gpu"))
      all.insert(gpu.getInt());
  });
  all.erase(host);
  return {all.begin(), all.end()};
}

} // namespace weft::ir
