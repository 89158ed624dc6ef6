// The innermost loops of an implicit GEMM: one register tile, summed over channels and taps.
#pragma once

#include "passes/cpu/ConvSchedule.h"

namespace weft::ir {

/// A loop of the sum. Steps are in elements.
struct SumLoop {
  Index count, inputStep, filterStep;
};

/// Returns the tile's sums, pixel by pixel. `pixels` points to each pixel's first input, and
/// `columns` to each column's first weight. `loops` are listed outermost first. Weights that lie
/// from `ahead`, if given, as a column's do are prefetched.
llvm::SmallVector<mlir::Value> emitMicroKernel(Builder &builder, const RegisterTile &tile,
                                               mlir::Type dtype, mlir::ValueRange pixels,
                                               mlir::ValueRange columns,
                                               llvm::ArrayRef<SumLoop> loops,
                                               mlir::Value ahead = {});

} // namespace weft::ir
