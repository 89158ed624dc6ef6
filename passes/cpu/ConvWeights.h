// Where a task of a convolution finds its weights in the packed filter.
#pragma once

#include "passes/cpu/MicroKernel.h"
#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

class ConvWeights {
public:
  ConvWeights(PackedConvOp conv, KernelEmitter &emitter, const ConvGeometry &geometry,
              const RegisterTile &registers, llvm::ArrayRef<Index> image, Index group);

  /// In elements: from one input channel to the next, and then from tap to tap along each axis.
  llvm::ArrayRef<Index> steps() const { return llvm::ArrayRef(strides).drop_front().drop_back(); }
  /// For each column of the register tile, the first weight for a block and an input channel.
  llvm::SmallVector<mlir::Value> columnsOf(Index block, Index channel) const;
  /// The weights that come after those for `block` and `chunk`: in the task that has `blocks`, or
  /// most likely in the next. Null for a filter that stays in the L2 cache.
  mlir::Value after(Index block, const Range &blocks, const Range &chunk) const;
  /// The register tiles take turns to prefetch the block at `first`. This is the share of one.
  Ahead shareOf(mlir::Value first, Index number) const;

private:
  mlir::Value skip(mlir::Value pointer, Index elements) const;
  mlir::Value at(Index panel, Index channel) const;

  Builder &builder;
  const ConvGeometry &geometry;
  const RegisterTile &registers;
  int64_t elementBytes;
  Index bytes;
  /// For the task's image and group, of (panels, I, kernel..., panel width).
  mlir::Value base;
  Indices strides;
};

} // namespace weft::ir
