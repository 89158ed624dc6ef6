#include "compiler/jit/Compilation.h"

#include "compiler/support/Workers.h"
#include "dialects/weft/Constants.h"
#include "dialects/weft/Graph.h"
#include "passes/Checkpoint.h"

#include "llvm/Support/FileSystem.h"

namespace weft {

/// Once the work is interrupted, the passes that are left do nothing.
static void runUnlessStopped(llvm::function_ref<void()> step, const mlir::tracing::Action &action) {
  if (!llvm::isa<mlir::PassExecutionAction, ir::Checkpoint>(action) || !shouldStop())
    step();
}

Result<std::unique_ptr<Compilation>>
Compilation::resume(const Snapshot &snapshot, const CompileOptions &options, Stage done) {
  Result<Targets> targets = Targets::choose(options);
  if (!targets)
    return targets.error();
  auto compilation = std::make_unique<Compilation>();
  compilation->targets = *std::move(targets);
  compilation->workspace.context().registerActionHandler(runUnlessStopped);
  auto module = snapshot.restore(compilation->workspace);
  if (!module)
    return module.error();
  compilation->current = std::move(*module);
  compilation->done = done;
  for (auto [number, resource] : llvm::enumerate(resourcesOf(compilation->module()))) {
    compilation->resources[ir::symbolOf(resource)] = resource.getData();
    compilation->blobNumbers[ir::symbolOf(resource)] = number;
  }
  return compilation;
}

Result<std::unique_ptr<Compilation>> Compilation::run(const Snapshot &snapshot,
                                                      const CompileOptions &options,
                                                      const Layouts &layouts, Stage last,
                                                      const ir::Schedules &schedules) {
  auto compilation = resume(snapshot, options, Stage::Graph);
  if (!compilation)
    return compilation;
  Compilation &own = **compilation;
  own.targets.pipeline.schedules = schedules;
  if (mlir::failed(ir::verifyGraph(own.module())))
    return own.workspace.takeError();
  ir::splitMaskedParameters(own.graph());
  applyLayouts(own.graph(), layouts);
  if (Status status = own.advanceTo(last); !status)
    return status.error();
  return compilation;
}

Status Compilation::advanceTo(Stage last) {
  if (!original && last > done)
    original = current->clone();
  auto passes = [&](Stage stage, auto addStage) {
    if (stage <= done || stage > last)
      return true;
    mlir::PassManager manager(&workspace.context());
    // weft-opt verifies after every pass, and the tests run it. Here that would double the time.
    manager.enableVerifier(false);
    addStage(manager, targets.pipeline);
    done = stage;
    return mlir::succeeded(manager.run(*current)) && !shouldStop();
  };
  // The first stage fails only where the graph breaks an op's constraint.
  if (!passes(Stage::Fusion, ir::addFusionStage))
    return shouldStop() ? interruption() : workspace.takeError();
  if (!passes(Stage::Schedule, ir::addScheduleStage) || !passes(Stage::Llvm, ir::addLlvmStage))
    return internalError(workspace.takeError().message);
  return {};
}

Error Compilation::internalError(const std::string &cause) {
  if (shouldStop())
    return interruption();
  const ir::PipelineOptions &pipeline = targets.pipeline;
  std::string message = "internal compiler error: " + cause;
  std::string flags = "target=" + pipeline.target + (pipeline.fuse ? "" : " fuse=false") +
                      (pipeline.device == "cpu" ? "" : " device=" + pipeline.device) +
                      (pipeline.tf32 ? " tf32" : "") + (pipeline.precise ? " precise" : "");
  if (!pipeline.schedules.tuned.empty())
    flags += " tuned=" + llvm::join(pipeline.schedules.tuned, ",");
  int file = 0;
  llvm::SmallString<128> path;
  if (!llvm::sys::fs::createTemporaryFile("weft-reproducer", "mlir", file, path)) {
    llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
    original->print(stream, mlir::OpPrintingFlags().elideLargeResourceString(0));
    stream.close();
    if (!stream.has_error())
      message += "\nTo repeat it: weft-opt --weft-pipeline='" + flags + "' " + path.c_str();
    stream.clear_error();
  }
  return {message, Error::Kind::Internal};
}

} // namespace weft
