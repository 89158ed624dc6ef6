#include "compiler/jit/Compilation.h"

#include "compiler/graph/Driver.h"
#include "compiler/support/LargeStack.h"
#include "dialects/weft/Constants.h"
#include "dialects/weft/Graph.h"

#include "llvm/Support/FileSystem.h"

namespace weft {

Result<std::unique_ptr<Compilation>>
Compilation::resume(const Snapshot &snapshot, const CompileOptions &options, Stage done) {
  auto compilation = std::make_unique<Compilation>();
  if (Status status = compilation->chooseTargets(options); !status)
    return status.error();
  auto module = snapshot.restore(compilation->workspace);
  if (!module)
    return module.error();
  compilation->current = std::move(*module);
  compilation->done = done;
  for (ir::ConstantOp constant : compilation->graph().getOps<ir::ConstantOp>())
    if (mlir::DenseResourceElementsAttr resource = constant.resource())
      compilation->resources[ir::symbolOf(resource)] = resource.getData();
  return compilation;
}

Result<std::unique_ptr<Compilation>> Compilation::run(const Snapshot &snapshot,
                                                      const CompileOptions &options,
                                                      const Layouts &layouts, Stage last) {
  auto compilation = resume(snapshot, options, Stage::Graph);
  if (!compilation)
    return compilation;
  Compilation &own = **compilation;
  if (mlir::failed(ir::verifyGraph(own.module())))
    return own.workspace.takeError();
  ir::splitMaskedParameters(own.graph());
  applyLayouts(own.graph(), layouts);
  if (Status status = own.advanceTo(last); !status)
    return status.error();
  return compilation;
}

Status Compilation::chooseTargets(const CompileOptions &options) {
  pipeline = {options.target, options.fuse, options.device, options.tf32};
  bool isGpu = options.target.starts_with("sm_");
  if (isGpu) {
    llvm::Expected<GpuTarget> named = GpuTarget::named(options.target);
    if (!named)
      return Error{llvm::toString(named.takeError())};
    gpu = *named;
    pipeline.target = "generic";
  }
  llvm::Expected<ir::CpuTarget> named = ir::CpuTarget::named(pipeline.target);
  if (!named)
    return Error{llvm::toString(named.takeError())};
  cpu = *named;

  Result<DeviceId> device = DeviceId::of(Device(!options.device.empty() ? options.device
                                                : isGpu                 ? "cuda"
                                                                        : "cpu"));
  if (!device)
    return device.error();
  pipeline.device = ir::nameOf(device->ordinal);
  emulated = device->isEmulated;
  return {};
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
    addStage(manager, pipeline);
    bool passed = false;
    runOnLargeStack([&] { passed = mlir::succeeded(manager.run(*current)); });
    done = stage;
    return passed;
  };
  // The first stage fails only where the graph breaks an op's constraint.
  if (!passes(Stage::Fusion, ir::addFusionStage))
    return workspace.takeError();
  if (!passes(Stage::Schedule, ir::addScheduleStage) || !passes(Stage::Llvm, ir::addLlvmStage))
    return internalError(workspace.takeError().message);
  return {};
}

Error Compilation::internalError(const std::string &cause) {
  std::string message = "internal compiler error: " + cause;
  std::string flags = "target=" + pipeline.target + (pipeline.fuse ? "" : " fuse=false") +
                      (pipeline.device == "cpu" ? "" : " device=" + pipeline.device) +
                      (pipeline.tf32 ? " tf32" : "");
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
