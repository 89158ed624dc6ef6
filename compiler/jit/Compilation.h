// One graph on its way through the passes to optimised LLVM IR.
#pragma once

#include "compiler/jit/Layouts.h"
#include "compiler/jit/Ptx.h"
#include "compiler/support/Workspace.h"
#include "passes/Pipelines.h"
#include "passes/cpu/Target.h"
#include "weft/Executable.h"

#include "llvm/IR/Module.h"

namespace weft {

class Compilation {
public:
  enum class Stage { Fusion, Schedule, Llvm };

  /// Runs the stages up to and including `last` on a graph's snapshot.
  static Result<std::unique_ptr<Compilation>> run(const std::string &snapshot,
                                                  const CompileOptions &options,
                                                  const Layouts &layouts, Stage last);

  mlir::ModuleOp module() { return *current; }
  const ir::CpuTarget &target() const { return cpu; }

  /// After Stage::Llvm. The module defines the weft_program `programSymbol`, and nothing else.
  Result<std::unique_ptr<llvm::Module>> toLlvm(llvm::LLVMContext &context);
  /// After Stage::Llvm: an object file, or assembly.
  Result<llvm::SmallString<0>> generateCode(llvm::CodeGenFileType kind);
  /// After Stage::Llvm. Empty if no kernel runs on a GPU.
  Result<std::string> generatePtx();

  /// If set, the weft_program has this name, and is hidden.
  std::string symbol;

private:
  Status chooseTargets(const CompileOptions &options);
  Status runPasses(Stage last);
  using Translate = llvm::function_ref<Result<std::unique_ptr<llvm::Module>>(llvm::LLVMContext &)>;
  Result<std::unique_ptr<llvm::Module>>
  translate(mlir::Operation *source, llvm::LLVMContext &context, llvm::TargetMachine &machine);
  Status verifyAndOptimize(llvm::Module &module, llvm::TargetMachine &machine);
  Result<llvm::SmallString<0>> generate(Translate makeModule, llvm::TargetMachine &machine,
                                        llvm::CodeGenFileType kind);
  Error internalError(const std::string &cause);

  Workspace workspace;
  ir::CpuTarget cpu;
  GpuTarget gpu;
  /// Whether the PTX is to carry its IR, for the stand-in driver.
  bool emulated = false;
  ir::PipelineOptions pipeline;
  /// What a reproducer needs.
  mlir::OwningOpRef<mlir::ModuleOp> original;
  mlir::OwningOpRef<mlir::ModuleOp> current;
};

inline constexpr llvm::StringLiteral programSymbol = "weft_program_main";

} // namespace weft
