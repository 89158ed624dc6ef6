// One graph on its way through the passes to optimised LLVM IR.
#pragma once

#include "compiler/jit/Layouts.h"
#include "compiler/support/Workspace.h"
#include "passes/Pipelines.h"
#include "passes/cpu/Target.h"
#include "weft/Executable.h"

#include "llvm/IR/Module.h"

namespace weft {

class Compilation {
public:
  enum class Stage { Fusion, Cpu, Llvm };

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

private:
  Status runPasses(const CompileOptions &options, Stage last);
  Error internalError(const std::string &cause);

  Workspace workspace;
  ir::CpuTarget cpu;
  std::unique_ptr<llvm::TargetMachine> machine;
  /// What a reproducer needs.
  mlir::OwningOpRef<mlir::ModuleOp> original;
  std::string flags;
  mlir::OwningOpRef<mlir::ModuleOp> current;
};

inline constexpr llvm::StringLiteral programSymbol = "weft_program_main";

} // namespace weft
