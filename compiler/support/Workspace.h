// An MLIR context that collects its diagnostics instead of printing them.
#pragma once

#include "weft/Result.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"

#include <string>

namespace weft {

/// For one thread at a time. Each graph, and each compilation, has its own. It starts with only the
/// dialects that a graph may hold.
class Workspace {
public:
  Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;

  mlir::MLIRContext &context() { return mlirContext; }

  /// The first error since the last call, as "FILE:LINE:COLUMN: message".
  Error takeError();

  /// Reads what Weft has written, as text or bytecode. `name` is the file in messages.
  Result<mlir::OwningOpRef<mlir::ModuleOp>> read(llvm::StringRef source, llvm::StringRef name);
  /// Reads a user's text, and checks that it is a graph.
  Result<mlir::OwningOpRef<mlir::ModuleOp>> parse(llvm::StringRef source, llvm::StringRef name);

private:
  mlir::MLIRContext mlirContext;
  std::string firstError;
};

} // namespace weft
