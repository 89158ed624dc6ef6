#include "compiler/jit/Compilation.h"

#include "compiler/jit/Descriptor.h"
#include "compiler/support/LargeStack.h"
#include "passes/lowering/Signature.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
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
  llvm::Expected<ir::CpuTarget> cpu = ir::CpuTarget::named(options.target);
  if (!cpu)
    return Error{llvm::toString(cpu.takeError())};
  compilation->cpu = *cpu;
  auto module = compilation->workspace.parse(snapshot, "<graph>");
  if (!module)
    return module.error();
  compilation->current = std::move(*module);
  mlir::func::FuncOp graph = *compilation->module().getOps<mlir::func::FuncOp>().begin();
  ir::splitMaskedParameters(graph);
  applyLayouts(graph, layouts);
  if (Status status = compilation->runPasses(options, last); !status)
    return status.error();
  return compilation;
}

Status Compilation::runPasses(const CompileOptions &options, Stage last) {
  original = current->clone();
  flags = "target=" + options.target + (options.fuse ? "" : " fuse=false");
  ir::PipelineOptions pipeline{options.target, options.fuse};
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
  if ((last >= Stage::Cpu && !succeeds(ir::addCpuStage)) ||
      (last >= Stage::Llvm && !succeeds(ir::addLlvmStage)))
    return internalError(workspace.takeError().message);
  return {};
}

Error Compilation::internalError(const std::string &cause) {
  std::string message = "internal compiler error: " + cause;
  int file = 0;
  llvm::SmallString<128> path;
  if (!llvm::sys::fs::createTemporaryFile("weft-reproducer", "mlir", file, path)) {
    llvm::raw_fd_ostream stream(file, /*shouldClose=*/true);
    original->print(stream);
    stream.close();
    if (!stream.has_error())
      message += "\nTo repeat it: weft-opt --weft-cpu-pipeline='" + flags + "' " + path.c_str();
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

Result<std::unique_ptr<llvm::Module>> Compilation::toLlvm(llvm::LLVMContext &context) {
  machine = cpu.createMachine();
  mlir::registerBuiltinDialectTranslation(workspace.context());
  mlir::registerLLVMDialectTranslation(workspace.context());
  std::unique_ptr<llvm::Module> result =
      mlir::translateModuleToLLVMIR(*current, context, "weft", /*disableVerification=*/true);
  if (!result)
    return internalError(workspace.takeError().message);
  result->setTargetTriple(cpu.triple);
  result->setDataLayout(machine->createDataLayout());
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
  addDescriptor(*result, *current, programSymbol);

  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(*result, &stream))
    return internalError(faults);
  runOnLargeStack([&] { optimize(*result, *machine); });
  return result;
}

Result<llvm::SmallString<0>> Compilation::generateCode(llvm::CodeGenFileType kind) {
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
  auto optimized = toLlvm(context);
  if (!optimized)
    return optimized.error();

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  {
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, kind))
      return internalError("LLVM cannot emit code for " + cpu.triple.str());
    runOnLargeStack([&] { passes.run(**optimized); });
  }
  if (!faults.empty())
    return internalError(faults);
  return code;
}

} // namespace weft
