// The innermost loops of an implicit GEMM: one register tile, summed over channels and taps.
#pragma once

#include "passes/cpu/ConvSchedule.h"

namespace weft::ir {

/// A loop of the sum. Steps are in elements.
struct SumLoop {
  Index count, inputStep, filterStep;
};

/// Returns the tile's sums, pixel by pixel. `pixels` points to each pixel's first input, and
/// `filter` to the first weight. `loops` are listed outermost first.
llvm::SmallVector<mlir::Value> emitMicroKernel(Builder &builder, const RegisterTile &tile,
                                               mlir::Type dtype, mlir::ValueRange pixels,
                                               mlir::Value filter, llvm::ArrayRef<SumLoop> loops);

} // namespace weft::ir
