// Tiles for work that does little with each element of a sliding window, so that to stage the halo
// round a tile is a large part of it.
#pragma once

#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

/// How a window moves along one axis.
struct Sliding {
  int64_t taps = 1, stride = 1, dilation = 1;

  /// How many elements of the input `count` windows span.
  template <typename Number>
  Number under(Number count) const {
    return (count - 1) * stride + (taps - 1) * dilation + 1;
  }
};

/// A shape, cut into boxes of one size but for the last along each axis.
struct Tiles {
  Indices shape, extents;
  /// The extents where the sizes are large.
  llvm::SmallVector<int64_t> usual;

  Index count(size_t axis) const { return ceilDiv(shape[axis], extents[axis]); }
  Range piece(size_t axis, Index number) const {
    return pieceOf(shape[axis], extents[axis], number, usual[axis]);
  }
};

/// Tiles of `shape` whose patches have about `elements`, or up to 8 times as many if they would
/// else be mostly halo. `order` lists the axes as they lie in memory.
Tiles haloTiles(llvm::ArrayRef<Index> shape, llvm::ArrayRef<Sliding> axes,
                llvm::ArrayRef<int64_t> order, int64_t elements);

/// The multiple of `step`, about `limit` at most, that cuts `size` into the most even parts.
Index evenPart(Index size, Index limit, Index step = 1);

} // namespace weft::ir
