// Changes to the attributes of a graph's inputs and outputs.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace weft::ir {

/// MLIR keeps every list of attributes that a function has ever had, so `setArgAttr` and its like
/// take quadratic memory in a loop. These copies are changed instead, and then applied at once.
class ParameterEdits {
public:
  explicit ParameterEdits(mlir::func::FuncOp graph) : graph(graph) {
    for (unsigned number : llvm::seq(graph.getNumArguments()))
      inputs.emplace_back(graph.getArgAttrDict(number));
    for (unsigned number : llvm::seq(graph.getNumResults()))
      outputs.emplace_back(graph.getResultAttrDict(number));
  }

  void apply() {
    auto finish = [&](const mlir::NamedAttrList &list) {
      return list.getDictionary(graph.getContext());
    };
    graph.setAllArgAttrs(llvm::map_to_vector(inputs, finish));
    graph.setAllResultAttrs(llvm::map_to_vector(outputs, finish));
  }

  std::vector<mlir::NamedAttrList> inputs, outputs;

private:
  mlir::func::FuncOp graph;
};

} // namespace weft::ir
