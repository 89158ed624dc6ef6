// How the slices of a tensor, its rows, are shared out among tasks.
#pragma once

#include "passes/cpu/tiling/HaloTile.h"
#include "passes/lowering/RowAxes.h"

namespace weft::ir {

/// An axis, cut into pieces that are about as long as each other.
struct Cut {
  Index size, count = 1;
  /// Each piece starts at a multiple of this.
  int64_t unit = 1;
  /// If set, each piece but the last is this long, or usually `usualStep`.
  std::optional<Index> step = std::nullopt;
  int64_t usualStep = -1;

  Range piece(Index number) const;
  Index longest() const;
};

/// A task has a tile: whole rows, side by side. Where the tiles are few and the rows long, the rows
/// are cut too, and a task has one chunk of a tile. None of this depends on the number of threads.
class RowTiling : RowAxes {
public:
  struct Limits {
    /// About how many elements a tile has, unless one row has more.
    int64_t elements;
    /// Where rows are neighbours in memory, how many of them a tile has at least.
    int64_t neighbours;
    /// A tile with no more elements than this is never cut into chunks.
    int64_t whole = INT64_MAX;
    /// How many rows a tile has at least, wherever they lie.
    int64_t rows = 1;
  };
  /// Rows run along `axes`. `order` lists all the axes as they lie in memory.
  RowTiling(llvm::ArrayRef<Index> shape, llvm::ArrayRef<int64_t> axes,
            llvm::ArrayRef<int64_t> order, Limits limits);
  /// With a task for each of `tasks`.
  RowTiling(const Tiles &tasks, llvm::ArrayRef<int64_t> axes, llvm::ArrayRef<int64_t> order);

  Index tiles() const { return product(counts(kept)); }
  Index chunks() const { return product(counts(reduced)); }
  /// One point for each row of a tile, at index 0 along the rows.
  Box rowsOf(Index tile) const;
  Box boxOf(Index tile, Index chunk) const;

  /// The shape that holds one element, or all of them, for each row of any tile.
  Indices tileShape(bool isWhole) const;
  using RowAxes::neighbours;

  llvm::SmallVector<int64_t> order;

private:
  void cut(llvm::ArrayRef<int64_t> axes, Index room, size_t inner);
  Indices counts(llvm::ArrayRef<int64_t> axes) const;
  void place(Box &box, llvm::ArrayRef<int64_t> axes, Index number) const;

  llvm::SmallVector<Cut, 5> cuts;
};

/// With fewer tasks than this, a large machine has idle cores.
inline constexpr int64_t wantedTasks = 64;

} // namespace weft::ir
