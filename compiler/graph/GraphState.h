// What lies behind the public handles Graph, Tensor, Size and Scale.
#pragma once

#include "compiler/support/Workspace.h"
#include "dialects/weft/Devices.h"
#include "weft/Graph.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <mutex>

namespace weft::detail {

struct GraphState {
  /// MLIR keeps every type that a function has ever had, so to change it for each new input or
  /// output would take quadratic memory. Their attributes wait here instead.
  struct Parameters {
    llvm::SmallVector<mlir::DictionaryAttr> waiting;
    /// By name, whether each is masked. Empty until one is added.
    llvm::StringMap<bool> names;
  };

  /// With all its inputs and outputs.
  mlir::func::FuncOp function();
  /// Null if it has none. Unlike `function`, this leaves the waiting ones as they are.
  mlir::DictionaryAttr inputAttributes(unsigned number);
  /// New ops go before its `return`.
  mlir::Block &body() { return (*module->getOps<mlir::func::FuncOp>().begin()).front(); }

  /// Held to touch anything below, or any op in the module.
  std::mutex mutex;
  Workspace workspace;
  /// It holds one function.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Parameters inputs, outputs;
  /// Of the values that have been asked for.
  ir::DeviceNames devices;
  int64_t resources = 0;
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
