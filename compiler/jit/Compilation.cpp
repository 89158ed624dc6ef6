#include "compiler/jit/Compilation.h"

#include "compiler/graph/Driver.h"
#include "compiler/jit/Descriptor.h"
#include "compiler/support/LargeStack.h"
#include "passes/lowering/Signature.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"

namespace weft {

Result<std::unique_ptr<Compilation>> Compilation::run(const std::string &snapshot,
                                                      const CompileOptions &options,
                                                      const Layouts &layouts, Stage last) {
  auto compilation = std::make_unique<Compilation>();
  if (Status status = compilation->chooseTargets(options); !status)
    return status.error();
  auto module = compilation->workspace.parse(snapshot, "<graph>");
  if (!module)
    return module.error();
  compilation->current = std::move(*module);
  mlir::func::FuncOp graph = *compilation->module().getOps<mlir::func::FuncOp>().begin();
  ir::splitMaskedParameters(graph);
  applyLayouts(graph, layouts);
  if (Status status = compilation->runPasses(last); !status)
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

Status Compilation::runPasses(Stage last) {
  original = current->clone();
  auto succeeds = [&](auto addStage) {
    mlir::PassManager passes(&workspace.context());
    // weft-opt verifies after every pass, and the tests run it. Here that would double the time.
    passes.enableVerifier(false);
    addStage(passes, pipeline);
    bool passed = false;
    runOnLargeStack([&] { passed = mlir::succeeded(passes.run(*current)); });
    return passed;
  };
  // The first stage fails only where the graph breaks an op's constraint.
  if (!succeeds(ir::addFusionStage))
    return workspace.takeError();
  if ((last >= Stage::Schedule && !succeeds(ir::addScheduleStage)) ||
      (last >= Stage::Llvm && !succeeds(ir::addLlvmStage)))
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
    original->print(stream);
    stream.close();
    if (!stream.has_error())
      message += "\nTo repeat it: weft-opt --weft-pipeline='" + flags + "' " + path.c_str();
    stream.clear_error();
  }
  return {message, Error::Kind::Internal};
}

/// The kernels come scheduled, vectorised and unrolled. This only tidies up after that.
static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes,
                                           "function(mem2reg,simplifycfg,early-cse,instcombine<no-"
                                           "verify-fixpoint>,loop-mssa(loop-rotate,"
                                           "licm),simplifycfg)"));
  passes.run(module, modules);
}

Result<std::unique_ptr<llvm::Module>> Compilation::translate(mlir::Operation *source,
                                                             llvm::LLVMContext &context,
                                                             llvm::TargetMachine &machine) {
  mlir::registerBuiltinDialectTranslation(workspace.context());
  mlir::registerLLVMDialectTranslation(workspace.context());
  mlir::registerGPUDialectTranslation(workspace.context());
  mlir::registerNVVMDialectTranslation(workspace.context());
  std::unique_ptr<llvm::Module> result =
      mlir::translateModuleToLLVMIR(source, context, "weft", /*disableVerification=*/true);
  if (!result)
    return internalError(workspace.takeError().message);
  result->setTargetTriple(machine.getTargetTriple());
  result->setDataLayout(machine.createDataLayout());
  return result;
}

Status Compilation::verifyAndOptimize(llvm::Module &module, llvm::TargetMachine &machine) {
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(module, &stream))
    return internalError(faults);
  runOnLargeStack([&] { optimize(module, machine); });
  return {};
}

Result<std::unique_ptr<llvm::Module>> Compilation::toLlvm(llvm::LLVMContext &context) {
  Result<std::string> ptx = generatePtx();
  if (!ptx)
    return ptx.error();
  std::unique_ptr<llvm::TargetMachine> machine = cpu.createMachine();
  auto translated = translate(*current, context, *machine);
  if (!translated)
    return translated.error();
  std::unique_ptr<llvm::Module> result = std::move(*translated);
  for (llvm::Function &function : *result) {
    if (function.isDeclaration())
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.addFnAttr(llvm::Attribute::NoUnwind);
    function.addFnAttr("target-cpu", cpu.cpu);
    function.addFnAttr("target-features", cpu.features);
    // Without this, LLVM splits 512-bit vectors on the CPUs for which it prefers 256.
    function.addFnAttr("prefer-vector-width", std::to_string(cpu.vectorBits));
  }
  // These only compute sizes and start tasks. In a large graph they are long, and optimising them
  // is slow and can even exhaust the register allocator.
  for (llvm::StringRef name : {ir::prepareFunction, ir::planFunction, ir::runFunction}) {
    result->getFunction(name)->addFnAttr(llvm::Attribute::OptimizeNone);
    result->getFunction(name)->addFnAttr(llvm::Attribute::NoInline);
  }
  addDescriptor(*result, *current, programSymbol, gpu, *ptx);
  if (!symbol.empty()) {
    result->getNamedGlobal(programSymbol)->setVisibility(llvm::GlobalValue::HiddenVisibility);
    result->getNamedGlobal(programSymbol)->setName(symbol);
  }
  if (Status status = verifyAndOptimize(*result, *machine); !status)
    return status.error();
  return result;
}

Result<llvm::SmallString<0>> Compilation::generate(Translate makeModule,
                                                   llvm::TargetMachine &machine,
                                                   llvm::CodeGenFileType kind) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  // Without a handler, an error in the back end ends the host's process.
  std::string faults;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *diagnostic, void *text) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        if (diagnostic->getSeverity() == llvm::DS_Error)
          diagnostic->print(printer);
      },
      &faults);
  auto optimized = makeModule(context);
  if (!optimized)
    return optimized.error();

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  {
    llvm::legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr, kind))
      return internalError("LLVM cannot emit code for " + machine.getTargetTriple().str());
    runOnLargeStack([&] { passes.run(**optimized); });
  }
  if (!faults.empty())
    return internalError(faults);
  return code;
}

Result<llvm::SmallString<0>> Compilation::generateCode(llvm::CodeGenFileType kind) {
  return generate([&](llvm::LLVMContext &context) { return toLlvm(context); }, *cpu.createMachine(),
                  kind);
}

Result<std::string> Compilation::generatePtx() {
  auto modules = current->getOps<mlir::gpu::GPUModuleOp>();
  if (modules.empty())
    return std::string();
  for (const ir::GpuKernel &kernel : ir::readGpuKernels(*current))
    if (!gpu.allowArguments(kernel.argumentCount))
      return Error{"one kernel needs " + std::to_string(kernel.argumentCount) +
                   " addresses and sizes, more than a GPU takes: name the sizes that are equal, or "
                   "turn fusion off"};
  std::unique_ptr<llvm::TargetMachine> machine = gpu.createMachine();
  std::string comments;
  auto makeModule = [&](llvm::LLVMContext &context) -> Result<std::unique_ptr<llvm::Module>> {
    auto kernels = translate(*modules.begin(), context, *machine);
    if (Status status = kernels ? verifyAndOptimize(**kernels, *machine) : kernels.error(); !status)
      return status.error();
    if (emulated)
      comments = commentsForEmulator(**kernels);
    return kernels;
  };
  auto text = generate(makeModule, *machine, llvm::CodeGenFileType::AssemblyFile);
  if (!text)
    return text.error();
  return std::string(*text) + comments;
}

} // namespace weft
