// Reading a graph, and writing it as text or as a snapshot.
#include "compiler/graph/GraphState.h"
#include "compiler/graph/Snapshot.h"
#include "compiler/support/ForkGate.h"
#include "compiler/support/Workers.h"
#include "dialects/weft/Devices.h"
#include "dialects/weft/Ops.h"
#include "dialects/weft/ParameterEdits.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace weft {

/// A graph of the module that `read` gives.
static Result<Graph> graphOf(function_ref<Result<OwningOpRef<ModuleOp>>(Workspace &)> read) {
  Graph graph;
  detail::GraphState &state = *detail::Access::state(graph);
  auto module = read(state.workspace);
  if (!module)
    return module.error();
  state.module = *std::move(module);
  return graph;
}

Result<Graph> Graph::parse(std::string_view text, const std::string &name) {
  StringRef source = text;
  source.consume_front("\xEF\xBB\xBF");
  if (source.starts_with("\xFF\xFE") || source.starts_with("\xFE\xFF") ||
      source.take_front(2).count('\0') == 1)
    return Error{name + ": expected text in UTF-8, got UTF-16"};
  if (source.trim().empty())
    return Error{name + ":1:1: expected a graph (one func.func), got no text"};
  return interruptibly({}, [&] {
    return graphOf([&](Workspace &workspace) { return workspace.parse(source, name); });
  });
}

/// Writes a copy of the module that holds only what the outputs need. The graph itself keeps every
/// op, since the host may still hold its Tensor.
template <typename Writer>
static Result<std::invoke_result_t<Writer, ModuleOp>> write(detail::GraphState &graph,
                                                            Writer writer) try {
  ForkGate gate;
  std::lock_guard lock(graph.mutex);
  if (graph.firstMistake)
    return *graph.firstMistake;
  if (graph.function().getNumResults() == 0)
    return Error{"the graph has no output: add one with Graph::output"};
  OwningOpRef<ModuleOp> copy = graph.module->clone();
  func::FuncOp function = *copy->getOps<func::FuncOp>().begin();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
  return writer(*copy);
} catch (const std::bad_alloc &) {
  return Error{"out of memory in copying the graph", Error::Kind::OutOfMemory};
}

Result<std::string> Graph::text() const {
  return write(*state, [](ModuleOp module) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module.print(stream);
    return text;
  });
}

Result<Snapshot> snapshot(const Graph &graph) {
  const auto &state = detail::Access::state(graph);
  return write(*state, [&](ModuleOp module) { return Snapshot(module, state); });
}

Result<Graph> copyOf(const Graph &graph) {
  Result<Snapshot> taken = snapshot(graph);
  if (!taken)
    return taken.error();
  return graphOf([&](Workspace &workspace) { return taken->restore(workspace); });
}

Result<Graph> Graph::withoutDevices() const {
  Result<Graph> copy = copyOf(*this);
  if (!copy)
    return copy;
  func::FuncOp function = copy->state->function();
  ir::ParameterEdits edits(function);
  for (NamedAttrList &parameter : llvm::concat<NamedAttrList>(edits.inputs, edits.outputs))
    parameter.erase(ir::deviceAttribute);
  edits.apply();
  for (ir::ToOp to : function.getOps<ir::ToOp>())
    to.removeDeviceAttr();
  return copy;
}

} // namespace weft
