// Reading a graph, and writing it as text or bytecode.
#include "compiler/graph/GraphState.h"
#include "compiler/graph/Snapshot.h"
#include "dialects/weft/Devices.h"
#include "dialects/weft/Ops.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace weft {

Result<Graph> Graph::parse(std::string_view text, const std::string &name) {
  StringRef source = text;
  source.consume_front("\xEF\xBB\xBF");
  if (source.trim().empty())
    return Error{name + ":1:1: expected a graph (one func.func), got no text"};
  Graph graph;
  auto module = graph.state->workspace.parse(source, name);
  if (!module)
    return module.error();
  graph.state->module = *std::move(module);
  graph.state->function = *graph.state->module->getOps<func::FuncOp>().begin();
  return graph;
}

/// Writes a copy of the module that holds only what the outputs need. The graph itself keeps every
/// op, since the host may still hold its Tensor.
static Result<std::string> write(detail::GraphState &graph,
                                 function_ref<std::string(ModuleOp)> writer) {
  std::lock_guard lock(graph.mutex);
  if (graph.firstMistake)
    return *graph.firstMistake;
  if (graph.function.getNumResults() == 0)
    return Error{"the graph has no output: add one with Graph::output"};
  OwningOpRef<ModuleOp> copy = graph.module->clone();
  func::FuncOp function = *copy->getOps<func::FuncOp>().begin();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
  return writer(*copy);
}

Result<std::string> Graph::text() const {
  return write(*state, [](ModuleOp module) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module.print(stream);
    return text;
  });
}

Result<Graph> Graph::withoutDevices() const {
  Result<std::string> bytes = write(*state, [](ModuleOp module) {
    func::FuncOp function = *module.getOps<func::FuncOp>().begin();
    auto attribute = StringAttr::get(module.getContext(), ir::deviceAttribute);
    for (unsigned number : llvm::seq(function.getNumArguments()))
      function.removeArgAttr(number, attribute);
    for (unsigned number : llvm::seq(function.getNumResults()))
      function.removeResultAttr(number, attribute);
    for (ir::ToOp to : function.getOps<ir::ToOp>())
      to.removeDeviceAttr();
    return toBytecode(module);
  });
  return bytes ? parse(*bytes) : bytes.error();
}

Result<std::string> snapshot(const Graph &graph) {
  return write(*detail::Access::state(graph), toBytecode);
}

} // namespace weft
