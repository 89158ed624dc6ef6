// A graph's inputs and outputs, kept on the module once the graph's function no longer has them.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

struct Signature {
  struct Entry {
    mlir::StringAttr name;
    mlir::RankedTensorType type;
    LayoutAttr layout;
    /// Whether it is the mask of the entry before it.
    bool isMask;
  };
  mlir::StringAttr name;
  llvm::SmallVector<Entry> inputs, outputs;
};

/// For a graph whose outputs are all kernels' results.
void recordSignature(mlir::ModuleOp module, mlir::func::FuncOp graph);
Signature readSignature(mlir::ModuleOp module);

/// The names of the functions that a weft_program points to.
inline constexpr llvm::StringLiteral prepareFunction = "prepare";
inline constexpr llvm::StringLiteral planFunction = "plan";
inline constexpr llvm::StringLiteral runFunction = "run";
/// The module's attribute that holds the bytes that `prepare` fills.
inline constexpr llvm::StringLiteral constantBytesAttribute = "weft.constant_bytes";

} // namespace weft::ir
