// What lies behind the public handles Graph, Tensor, Size and Scale.
#pragma once

#include "compiler/support/Workspace.h"
#include "weft/Graph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <mutex>

namespace weft::detail {

struct GraphState {
  /// Held to touch anything below, or any op in the module.
  std::mutex mutex;
  Workspace workspace;
  /// One function, well formed at all times: new ops go before its `return`.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  std::optional<Error> firstMistake;
};

/// A value of a graph, or else a mistake. It never changes, so it is read without the lock.
struct Node {
  std::shared_ptr<GraphState> graph;
  mlir::Value value;
  std::optional<Error> mistake;
};
using NodePtr = std::shared_ptr<const Node>;

struct Access {
  static const std::shared_ptr<GraphState> &state(const Graph &graph) { return graph.state; }
  /// Null for a number, and for a default-constructed Tensor.
  static const NodePtr &node(const auto &handle) { return handle.node; }
  static double number(const Scale &scale) { return scale.number; }

  template <typename Handle>
  static Handle wrap(NodePtr node, Handle handle) {
    handle.node = std::move(node);
    return handle;
  }
};

/// The text of this thread's innermost Origin, or null.
const std::string *currentOrigin();

/// "FILE:LINE:COLUMN: message", or the same with the current origin.
Error errorAt(const Caller &caller, const llvm::Twine &message);

/// A mistake that belongs to no graph, until an op or an output brings it to one.
NodePtr strayMistake(Error error);

} // namespace weft::detail
