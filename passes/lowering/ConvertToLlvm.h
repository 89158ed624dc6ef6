// From arithmetic, vectors and loops to the LLVM dialect, on any target.
#pragma once

#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace weft::ir {

/// Adds to the target's own `patterns`. Fails, after a diagnostic, unless all that is left is legal
/// for `target`.
llvm::LogicalResult convertToLlvm(llvm::ArrayRef<mlir::Operation *> roots,
                                  const mlir::LLVMTypeConverter &types,
                                  const mlir::ConversionTarget &target,
                                  mlir::RewritePatternSet patterns);

/// Removes the casts that conversions have left, where they cancel.
void removeCasts(mlir::Operation *root);

} // namespace weft::ir
