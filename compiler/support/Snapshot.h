// The form in which a graph moves between workspaces.
#pragma once

#include "compiler/support/Workspace.h"

#include <vector>

namespace weft {

struct Snapshot {
  /// `owner` keeps the blobs of the module's resources alive.
  Snapshot(mlir::ModuleOp module, std::shared_ptr<const void> owner);
  Snapshot() = default;

  Result<mlir::OwningOpRef<mlir::ModuleOp>> restore(Workspace &workspace) const;

  /// With locations, and without blobs.
  std::string bytecode;
  /// For each constant that is a resource.
  std::vector<llvm::ArrayRef<char>> blobs;
  std::shared_ptr<const void> owner;
};

/// In the order of a snapshot's blobs.
llvm::SmallVector<mlir::DenseResourceElementsAttr> resourcesOf(mlir::ModuleOp module);

} // namespace weft
