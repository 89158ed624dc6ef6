// The innermost loops of an implicit GEMM: one register tile, summed over channels and taps.
#pragma once

#include "passes/cpu/conv/ConvSchedule.h"
#include "passes/lowering/Buffers.h"

namespace weft::ir {

/// A loop of the sum. Steps are in elements.
struct SumLoop {
  Index count, inputStep, filterStep;
  bool mayUnroll = true;
};

/// Weights to prefetch, which lie from each of `starts` as a column's do: one step in each
/// `period`.
struct Ahead {
  llvm::SmallVector<mlir::Value, 2> starts;
  int64_t period = 1;
};

/// Returns the tile's sums, pixel by pixel. `pixels` points to each pixel's first input, and
/// `columns` to each column's first weight. `loops` are listed outermost first.
llvm::SmallVector<mlir::Value> emitMicroKernel(Builder &builder, const RegisterTile &tile,
                                               mlir::Type dtype, mlir::ValueRange pixels,
                                               mlir::ValueRange columns,
                                               llvm::ArrayRef<SumLoop> loops,
                                               const Ahead &ahead = {});

/// Writes the address of each of the register tile's pixels in a block of `counts`, in row-major
/// order. `input` has a stride for each axis. The table needs room for one more register tile.
void fillPixelTable(Builder &builder, const RegisterTile &tile, mlir::Value table,
                    const Buffer &input, llvm::ArrayRef<Index> counts);
/// The addresses for one register tile, from entry `first` on, each moved by `bytes`.
llvm::SmallVector<mlir::Value> pixelsInTable(Builder &builder, const RegisterTile &tile,
                                             mlir::Value table, Index first, Index bytes);
/// Stores a register tile's sums from `corner`, or adds them to what is there. The steps are in
/// elements, between the tile's pixels and between output channels.
void storeSums(Builder &builder, const RegisterTile &tile, mlir::ValueRange sums, mlir::Value base,
               Index corner, Index pixelStep, Index channelStep, Condition isFirst);

} // namespace weft::ir
