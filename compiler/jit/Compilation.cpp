#include "compiler/jit/Compilation.h"

#include "compiler/support/Reproducer.h"
#include "compiler/support/Workers.h"
#include "dialects/Registry.h"
#include "dialects/weft/Constants.h"
#include "dialects/weft/Graph.h"
#include "passes/Checkpoint.h"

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
  mlir::DialectRegistry dialects;
  registerDialects(dialects);
  compilation->workspace().context().appendDialectRegistry(dialects);
  compilation->workspace().context().registerActionHandler(runUnlessStopped);
  auto module = snapshot.restore(compilation->workspace());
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
    return own.workspace().takeError();
  ir::splitMaskedParameters(own.graph());
  applyLayouts(own.graph(), layouts);
  if (Status status = own.advanceTo(last); !status)
    return status.error();
  return compilation;
}

Compilation::~Compilation() {
  if (isDamaged)
    std::ignore = std::tuple(current.release(), original.release(), ownWorkspace.release());
}

Error Compilation::afterFault(const Error &fault) {
  return fault.kind == Error::Kind::Internal ? internalError(fault.message) : fault;
}

Status Compilation::advanceTo(Stage last) {
  if (!original && last > done)
    original = current->clone();
  return guarded([&] { return runStages(last); });
}

Status Compilation::runStages(Stage last) {
  auto passes = [&](Stage stage, auto addStage) {
    if (stage <= done || stage > last)
      return true;
    mlir::PassManager manager(&workspace().context());
    // weft-opt verifies after every pass, and the tests run it. Here that would double the time.
    manager.enableVerifier(false);
    addStage(manager, targets.pipeline);
    done = stage;
    return mlir::succeeded(manager.run(*current)) && !shouldStop();
  };
  if (!passes(Stage::Fusion, ir::addFusionStage)) {
    // Its only diagnostics are for graphs that break an op's constraint.
    Error mistake = workspace().takeError();
    return mistake.message.empty() || shouldStop() ? internalError("a pass failed") : mistake;
  }
  if (!passes(Stage::Schedule, ir::addScheduleStage) || !passes(Stage::Llvm, ir::addLlvmStage))
    return internalError(workspace().takeError().message);
  isInBackEnd = done == Stage::Llvm;
  return {};
}

Error Compilation::internalError(const std::string &cause) {
  if (shouldStop())
    return interruption();
  const ir::PipelineOptions &pipeline = targets.pipeline;
  std::string flags = "target=" + pipeline.target + (pipeline.fuse ? "" : " fuse=false") +
                      (pipeline.device == "cpu" ? "" : " device=" + pipeline.device) +
                      (pipeline.tf32 ? " tf32" : "") + (pipeline.precise ? " precise" : "");
  if (!pipeline.schedules.tuned.empty())
    flags += " tuned=" + llvm::join(pipeline.schedules.tuned, ",");
  std::string backEnd =
      " | mlir-translate-22 --mlir-to-llvmir | llc-22 -mtriple=" + targets.cpu.triple.str() +
      " -mcpu=" + targets.cpu.cpu;
  return weft::internalError(cause, *original, "--weft-pipeline='" + flags + "'",
                             isInBackEnd ? backEnd : "");
}

} // namespace weft
