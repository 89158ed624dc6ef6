#include "compiler/jit/CodeGenerator.h"

#include "compiler/jit/BackEndPasses.h"
#include "compiler/jit/Descriptor.h"
#include "compiler/support/Workers.h"
#include "passes/lowering/Signature.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"

namespace weft {

/// A part takes LLVM about a tenth of a second, beside which its own set-up is small.
static constexpr int64_t opsInPart = 4000;

Result<CodeGenerator::Part> CodeGenerator::translate(mlir::Operation *source,
                                                     std::unique_ptr<llvm::TargetMachine> machine,
                                                     bool keepsNames) {
  if (shouldStop())
    return interruption();
  mlir::registerBuiltinDialectTranslation(*source->getContext());
  mlir::registerLLVMDialectTranslation(*source->getContext());
  mlir::registerGPUDialectTranslation(*source->getContext());
  mlir::registerNVVMDialectTranslation(*source->getContext());
  Part part{.context = std::make_unique<llvm::LLVMContext>(), .machine = std::move(machine)};
  part.context->setDiscardValueNames(!keepsNames);
  part.module =
      mlir::translateModuleToLLVMIR(source, *part.context, "weft", /*disableVerification=*/true);
  if (!part.module)
    return compilation.internalError(compilation.workspace().takeError().message);
  part.module->setTargetTriple(part.machine->getTargetTriple());
  part.module->setDataLayout(part.machine->createDataLayout());
  return part;
}

Result<CodeGenerator::Part> CodeGenerator::translateForCpu(mlir::ModuleOp source, bool keepsNames) {
  const ir::CpuTarget &cpu = compilation.targets.cpu;
  Result<Part> part = translate(source, cpu.createMachine(), keepsNames);
  if (!part)
    return part;
  for (llvm::Function &function : *part->module) {
    if (function.isDeclaration())
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.addFnAttr(llvm::Attribute::NoUnwind);
    function.addFnAttr("target-cpu", cpu.cpu);
    function.addFnAttr("target-features", cpu.features);
    // Without this, LLVM splits 512-bit vectors on the CPUs for which it prefers 256.
    function.addFnAttr("prefer-vector-width", std::to_string(cpu.vectorBits));
  }
  return part;
}

Result<CodeGenerator::Part> CodeGenerator::translateProgram(llvm::StringRef symbol,
                                                            bool keepsNames) {
  Result<std::string> kernels = assembleKernels();
  if (!kernels)
    return kernels.error();
  Result<Part> part = translateForCpu(compilation.module(), keepsNames);
  if (!part)
    return part;
  // These only compute sizes and start tasks. In a large graph they are long, and optimising them
  // is slow and can even exhaust the register allocator.
  for (llvm::StringRef name : {ir::prepareFunction, ir::planFunction, ir::runFunction}) {
    part->module->getFunction(name)->addFnAttr(llvm::Attribute::OptimizeNone);
    part->module->getFunction(name)->addFnAttr(llvm::Attribute::NoInline);
  }
  addDescriptor(*part->module, compilation.module(), symbol, compilation.targets.gpu, *kernels);
  return part;
}

/// The kernels come scheduled, vectorised and unrolled. This only tidies up after that.
Status CodeGenerator::optimize(Part &part) {
  if (shouldStop())
    return interruption();
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(*part.module, &stream))
    return Error{faults};
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(part.machine.get());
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
  passes.run(*part.module, modules);
  return {};
}

Result<llvm::SmallString<0>> CodeGenerator::generate(Part &part, llvm::CodeGenFileType kind) {
  if (shouldStop())
    return interruption();
  // Without a handler, an error in the back end ends the host's process.
  std::string faults;
  part.context->setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *diagnostic, void *text) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        if (diagnostic->getSeverity() == llvm::DS_Error)
          diagnostic->print(printer);
      },
      &faults);
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  {
    BackEndPasses passes(*part.module);
    if (part.machine->addPassesToEmitFile(passes, stream, nullptr, kind))
      return Error{"LLVM cannot emit code for " + part.machine->getTargetTriple().str()};
    passes.run(*part.module);
  }
  if (!faults.empty())
    return Error{faults};
  return code;
}

/// `comments`, if given, is set to the optimised module as the stand-in driver reads it.
Result<std::string> CodeGenerator::assemble(Result<Part> part, std::string *comments) {
  if (!part)
    return part.error();
  Status status = optimize(*part);
  if (status && comments)
    *comments = commentsForEmulator(*part->module);
  Result<llvm::SmallString<0>> text =
      status ? generate(*part, llvm::CodeGenFileType::AssemblyFile) : status.error();
  if (!text)
    return compilation.internalError(text.error().message);
  return std::string(*text);
}

Result<std::string> CodeGenerator::printLlvm() {
  Result<Part> part = translateProgram(programSymbol, /*keepsNames=*/true);
  if (!part)
    return part.error();
  if (Status status = optimize(*part); !status)
    return compilation.internalError(status.error().message);
  std::string text;
  llvm::raw_string_ostream(text) << *part->module;
  return text;
}

Result<std::string> CodeGenerator::assembleKernels() {
  auto modules = compilation.module().getOps<mlir::gpu::GPUModuleOp>();
  if (modules.empty())
    return std::string();
  for (const ir::GpuKernel &kernel : ir::readGpuKernels(compilation.module()))
    if (!compilation.targets.gpu.allowArguments(kernel.argumentCount))
      return Error{"one kernel needs " + std::to_string(kernel.argumentCount) +
                   " addresses and sizes, more than a GPU takes: name the sizes that are equal, or "
                   "turn fusion off"};
  std::string comments;
  Result<std::string> text =
      assemble(translate(*modules.begin(), compilation.targets.gpu.createMachine()),
               compilation.targets.emulated ? &comments : nullptr);
  return text ? *text + comments : text;
}

static int64_t countOps(mlir::Operation *root) {
  int64_t count = 0;
  root->walk([&](mlir::Operation *) { ++count; });
  return count;
}

/// Moves the tasks of a large program to new modules, and leaves their declarations. The cuts do
/// not depend on this machine.
static std::vector<mlir::OwningOpRef<mlir::ModuleOp>> splitOffTasks(mlir::ModuleOp program) {
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> modules;
  int64_t total = countOps(program), size = opsInPart;
  if (total < opsInPart)
    return modules;
  for (auto task : program.getOps<mlir::LLVM::LLVMFuncOp>()) {
    // The entry functions stay, and so does a task that refers to any symbol.
    if (llvm::is_contained({ir::prepareFunction, ir::planFunction, ir::runFunction},
                           task.getName()) ||
        task.isExternal() || !mlir::SymbolTable::getSymbolUses(&task.getBody())->empty())
      continue;
    if (size >= std::min(opsInPart, total / 4)) {
      modules.emplace_back(mlir::ModuleOp::create(program.getLoc()));
      size = 0;
    }
    size += countOps(task);
    mlir::LLVM::LLVMFuncOp moved = task.cloneWithoutRegions();
    moved.getBody().takeBody(task.getBody());
    modules.back()->push_back(moved);
  }
  return modules;
}

Result<ObjectCode> CodeGenerator::generateObjects(const Naming &naming,
                                                  llvm::function_ref<void(double)> report) {
  auto modules = splitOffTasks(compilation.module());
  Result<Part> program = translateProgram(naming.program);
  if (!program)
    return program.error();
  llvm::Module &entries = *program->module;
  // Even for an unoptimised function, the usual register allocator takes more than linear time.
  if (llvm::all_of(entries,
                   [](llvm::Function &own) { return own.isDeclaration() || own.hasOptNone(); }))
    program->machine->setOptLevel(llvm::CodeGenOptLevel::None);
  if (naming.isHidden)
    entries.getNamedGlobal(naming.program)->setVisibility(llvm::GlobalValue::HiddenVisibility);
  ObjectCode code;
  for (llvm::GlobalVariable &global : llvm::make_early_inc_range(entries.globals())) {
    if (!global.isDeclaration() || global.use_empty())
      continue;
    llvm::ArrayRef<char> bytes = compilation.resources.at(global.getName());
    std::string name = naming.data ? naming.data(bytes) : global.getName().str();
    if (llvm::GlobalVariable *twin = entries.getNamedGlobal(name); twin && twin != &global) {
      global.replaceAllUsesWith(twin);
      global.eraseFromParent();
      continue;
    }
    global.setName(name);
    code.dataSymbols.push_back(name);
  }

  std::vector<Part> parts;
  parts.push_back(*std::move(program));
  for (auto &module : modules) {
    Result<Part> part = translateForCpu(*module);
    if (!part)
      return part.error();
    for (llvm::Function &task : *part->module) {
      if (task.isDeclaration())
        continue;
      std::string name = naming.program + "." + task.getName().str();
      entries.getFunction(task.getName())->setName(name);
      task.setName(name);
      task.setLinkage(llvm::GlobalValue::ExternalLinkage);
      task.setVisibility(llvm::GlobalValue::HiddenVisibility);
    }
    parts.push_back(*std::move(part));
  }

  std::vector<Result<llvm::SmallString<0>>> files(parts.size(), Error{});
  runInParallel(parts.size(), [&](size_t number) {
    Part part = std::move(parts[number]);
    Status status = optimize(part);
    files[number] = status ? generate(part, llvm::CodeGenFileType::ObjectFile) : status.error();
    if (report)
      report(1 / static_cast<double>(parts.size()));
  });
  for (auto &file : files) {
    if (!file)
      return compilation.internalError(file.error().message);
    code.files.push_back(*std::move(file));
  }
  return code;
}

Result<std::string> CodeGenerator::llvmText() {
  return compilation.guarded([&] { return printLlvm(); });
}

Result<std::string> CodeGenerator::assembly() {
  return compilation.guarded([&] { return assemble(translateProgram(programSymbol)); });
}

Result<std::string> CodeGenerator::ptx() {
  return compilation.guarded([&] { return assembleKernels(); });
}

Result<ObjectCode> CodeGenerator::objects(const Naming &naming,
                                          llvm::function_ref<void(double)> report) {
  return compilation.guarded([&] { return generateObjects(naming, report); });
}

} // namespace weft
