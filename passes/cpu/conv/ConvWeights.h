// Where a task of a convolution finds its weights in the packed filter.
#pragma once

#include "passes/cpu/conv/MicroKernel.h"
#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

/// Few tasks have fewer register tiles than this, to take turns at prefetching.
inline constexpr int64_t usualTurns = 6;

class ConvWeights {
public:
  /// `filter` is the packed one, or the transformed one, which also has points.
  ConvWeights(mlir::Value filter, KernelEmitter &emitter, const ConvGeometry &geometry,
              const RegisterTile &registers, llvm::ArrayRef<Index> image, Index group,
              int64_t points = 1);

  /// In elements: from one input channel to the next, and then from tap to tap along each axis.
  llvm::ArrayRef<Index> steps() const { return llvm::ArrayRef(strides).drop_front().drop_back(); }
  /// For each column of the register tile, the first weight for a block and an input channel.
  llvm::SmallVector<mlir::Value> columnsOf(Index block, Index channel, Index point = 0) const;
  /// The weights that come after those for `block` and `chunk`: in the task that has `blocks`, or
  /// most likely in the next. Null for a filter that stays in the L2 cache.
  mlir::Value after(Index block, const Range &blocks, const Range &chunk, Index point = 0) const;
  /// The register tiles take `turns` to prefetch the block at `first`. This is the share of one.
  Ahead shareOf(mlir::Value first, Index number, int64_t turns) const;

private:
  mlir::Value skip(mlir::Value pointer, Index elements) const;
  mlir::Value at(Index panel, Index channel, Index point) const;

  Builder &builder;
  const ConvGeometry &geometry;
  const RegisterTile &registers;
  int64_t elementBytes, points;
  Index bytes;
  /// For the task's image and group, of (panels, points × I, kernel..., panel width).
  mlir::Value base;
  Indices strides;
};

} // namespace weft::ir
