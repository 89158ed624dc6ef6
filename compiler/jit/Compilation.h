// One graph on its way through the passes to the LLVM dialect.
#pragma once

#include "compiler/jit/Layouts.h"
#include "compiler/jit/Targets.h"
#include "compiler/support/Faults.h"
#include "compiler/support/Snapshot.h"

namespace weft {

/// For workers. Any step may fail with `interruption()`.
class Compilation {
public:
  enum class Stage { Graph, Fusion, Schedule, Llvm };

  /// Runs the stages up to and including `last` on a graph.
  static Result<std::unique_ptr<Compilation>> run(const Snapshot &snapshot,
                                                  const CompileOptions &options,
                                                  const Layouts &layouts, Stage last,
                                                  const ir::Schedules &schedules = {});
  /// For a module that has been through the stage `done`.
  static Result<std::unique_ptr<Compilation>> resume(const Snapshot &snapshot,
                                                     const CompileOptions &options, Stage done);
  ~Compilation();

  Status advanceTo(Stage last);

  mlir::ModuleOp module() { return *current; }
  /// Before Stage::Llvm.
  mlir::func::FuncOp graph() { return *current->getOps<mlir::func::FuncOp>().begin(); }
  /// Also saves a reproducer, and says how to run it.
  Error internalError(const std::string &cause);

  /// What `work` on this compilation gives, or else its fault.
  template <typename Work>
  std::invoke_result_t<Work> guarded(Work work) {
    std::invoke_result_t<Work> result = Error{};
    Status status = containStep([&] {
      isDamaged = true;
      result = work();
      isDamaged = false;
    });
    return status ? std::move(result) : afterFault(status.error());
  }

  Workspace &workspace() { return *ownWorkspace; }

  Targets targets;
  /// The bytes for each symbol of a resource. They live as long as the snapshot's owner.
  llvm::StringMap<llvm::ArrayRef<char>> resources;
  /// The place among the snapshot's blobs, for each of those symbols that came with it.
  llvm::StringMap<size_t> blobNumbers;

private:
  Status runStages(Stage last);
  Error afterFault(const Error &fault);

  std::unique_ptr<Workspace> ownWorkspace = std::make_unique<Workspace>();
  bool isDamaged = false;
  Stage done = Stage::Graph;
  bool isInBackEnd = false;
  /// What a reproducer needs.
  mlir::OwningOpRef<mlir::ModuleOp> original;
  mlir::OwningOpRef<mlir::ModuleOp> current;
};

} // namespace weft
