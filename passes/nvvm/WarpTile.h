// The sums that one warp of a convolution keeps in registers, and the code that adds a stage to
// them.
#pragma once

#include "passes/nvvm/ConvTiles.h"
#include "passes/nvvm/Grid.h"

namespace weft::ir::nvvm {

class WarpTile {
public:
  WarpTile(const ConvTiles &tiles, Thread &thread, const SharedArray &stages);

  Scalars zeros() const;
  /// The row and the column, in the block's tile, of one of a thread's sums.
  std::pair<Index, Index> placeOf(int64_t sum) const;
  /// For the stage that starts at the unit `start`.
  Scalars addStage(Scalars sums, Index start) const;

private:
  Index patchOffset(Index step) const;
  Scalars addStep(Scalars sums, Index start, Index step) const;
  llvm::SmallVector<mlir::Value> loadMatrices(Index unit, int count) const;
  Scalars addTwoSteps(Scalars sums, Index start, Index pair, bool lacksSecond) const;

  const ConvTiles &tiles;
  Builder &builder;
  const SharedArray &stages;
  int64_t unit;
  Index lane, firstRow, firstColumn;
  /// Where in the patch this thread reads, for each of its rows or its `ldmatrix` instructions.
  Indices pixels;
};

} // namespace weft::ir::nvvm
