#include "compiler/aot/FoldConstants.h"

#include "compiler/jit/Variant.h"
#include "dialects/weft/Constants.h"
#include "dialects/weft/Graph.h"
#include "passes/Passes.h"

#include <map>

using namespace mlir;

namespace weft {

static bool isFolded(Operation *op) {
  auto kernel = dyn_cast<ir::KernelOp>(op);
  return kernel && kernel.getConstant() && kernel.place() == ir::host;
}

/// The kernels whose results the program still needs afterwards.
static SmallVector<ir::KernelOp> foldedResults(func::FuncOp graph) {
  return llvm::filter_to_vector(graph.getOps<ir::KernelOp>(), [](ir::KernelOp kernel) {
    return isFolded(kernel) && !llvm::all_of(kernel->getUsers(), [](Operation *user) {
             return isFolded(user->getParentOp());
           });
  });
}

/// A graph with no inputs, whose outputs are those results.
static Result<Snapshot> graphOfConstants(Compilation &compilation) {
  OwningOpRef<ModuleOp> module = compilation.module().clone();
  func::FuncOp graph = *module->getOps<func::FuncOp>().begin();
  auto results = llvm::to_vector_of<Value>(foldedResults(graph));
  graph.front().getTerminator()->setOperands(results);
  for (ir::RequireOp check : llvm::make_early_inc_range(graph.getOps<ir::RequireOp>()))
    check.erase();
  ir::eraseDeadOps(graph);
  graph.front().eraseArguments(0, graph.getNumArguments());
  graph->removeAttr(ir::deviceAttribute);
  graph.removeArgAttrsAttr();
  graph.removeResAttrsAttr();
  graph.setType(FunctionType::get(graph.getContext(), {}, ValueRange(results).getTypes()));
  for (ir::KernelOp kernel : graph.getOps<ir::KernelOp>())
    kernel.setConstant(false);
  PassManager passes(graph.getContext(), func::FuncOp::getOperationName());
  passes.addPass(ir::createPlanMemory());
  if (failed(passes.run(graph)))
    return compilation.internalError(compilation.workspace().takeError().message);
  return Snapshot(*module, nullptr);
}

static Result<std::vector<Array>> evaluate(const Snapshot &constants) {
  // Code for this very CPU could round otherwise than that for the next.
  auto variant = Variant::compileFused(constants, {.target = "generic"});
  if (!variant)
    return variant.error();
  return (*variant)->run({}, {.struct_size = sizeof(weft_run_options)});
}

static void substitute(Compilation &compilation, ArrayRef<Array> arrays) {
  func::FuncOp graph = compilation.graph();
  for (auto [number, kernel, array] : llvm::enumerate(foldedResults(graph), arrays)) {
    ArrayRef<char> bytes(static_cast<const char *>(array.data()),
                         array.elementCount() * bytesOf(array.dtype()));
    DenseResourceElementsAttr resource =
        ir::resourceAttribute(kernel.getType(), "folded" + Twine(number));
    ir::setBlob(resource, {bytes});
    compilation.resources[ir::symbolOf(resource)] = bytes;
    OpBuilder builder(kernel);
    auto constant = ir::ConstantOp::create(builder, kernel.getLoc(), kernel.getType(), resource);
    constant->setAttr(ir::layoutAttribute, kernel.getLayout());
    kernel.replaceAllUsesWith(constant.getResult());
  }
  ir::eraseDeadOps(graph);
}

Result<std::vector<Array>> foldConstants(ArrayRef<Compilation *> compilations) {
  // Most filters are packed alike for every CPU.
  std::map<std::string, std::vector<Array>> known;
  std::vector<Array> all;
  for (Compilation *compilation : compilations) {
    if (foldedResults(compilation->graph()).empty())
      continue;
    Result<Snapshot> constants = graphOfConstants(*compilation);
    if (!constants)
      return constants.error();
    std::vector<Array> &arrays = known[constants->bytecode];
    if (arrays.empty()) {
      Result<std::vector<Array>> evaluated = evaluate(*constants);
      if (!evaluated)
        return evaluated;
      arrays = *std::move(evaluated);
      llvm::append_range(all, arrays);
    }
    substitute(*compilation, arrays);
  }
  return all;
}

} // namespace weft
