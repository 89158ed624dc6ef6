// The innermost loops of an implicit GEMM: one register tile, summed over channels and taps.
#pragma once

#include "passes/cpu/ConvSchedule.h"

namespace weft::ir {

/// A loop of the sum. Steps are in elements.
struct SumLoop {
  Index count, inputStep, filterStep;
};

/// Weights to prefetch, which lie from `first` as a column's do: one step in each `period`.
struct Ahead {
  mlir::Value first;
  int64_t period = 1;
};

/// Returns the tile's sums, pixel by pixel. `pixels` points to each pixel's first input, and
/// `columns` to each column's first weight. `loops` are listed outermost first.
llvm::SmallVector<mlir::Value> emitMicroKernel(Builder &builder, const RegisterTile &tile,
                                               mlir::Type dtype, mlir::ValueRange pixels,
                                               mlir::ValueRange columns,
                                               llvm::ArrayRef<SumLoop> loops, Ahead ahead = {});

} // namespace weft::ir
