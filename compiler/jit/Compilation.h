// One graph on its way through the passes to the LLVM dialect.
#pragma once

#include "compiler/jit/Layouts.h"
#include "compiler/jit/Ptx.h"
#include "compiler/support/Snapshot.h"
#include "passes/Pipelines.h"
#include "passes/cpu/Target.h"
#include "weft/Executable.h"

namespace weft {

class Compilation {
public:
  enum class Stage { Graph, Fusion, Schedule, Llvm };

  /// Runs the stages up to and including `last` on a graph.
  static Result<std::unique_ptr<Compilation>>
  run(const Snapshot &snapshot, const CompileOptions &options, const Layouts &layouts, Stage last);
  /// For a module that has been through the stage `done`.
  static Result<std::unique_ptr<Compilation>> resume(const Snapshot &snapshot,
                                                     const CompileOptions &options, Stage done);
  Status advanceTo(Stage last);

  mlir::ModuleOp module() { return *current; }
  /// Before Stage::Llvm.
  mlir::func::FuncOp graph() { return *current->getOps<mlir::func::FuncOp>().begin(); }
  /// Also saves a reproducer, and says how to run it.
  Error internalError(const std::string &cause);

  Workspace workspace;
  ir::CpuTarget cpu;
  GpuTarget gpu;
  /// Whether the PTX is to carry its IR, for the stand-in driver.
  bool emulated = false;
  /// The bytes for each symbol of a resource. They live as long as the snapshot's owner.
  llvm::StringMap<llvm::ArrayRef<char>> resources;

private:
  Status chooseTargets(const CompileOptions &options);

  Stage done = Stage::Graph;
  ir::PipelineOptions pipeline;
  /// What a reproducer needs.
  mlir::OwningOpRef<mlir::ModuleOp> original;
  mlir::OwningOpRef<mlir::ModuleOp> current;
};

} // namespace weft
