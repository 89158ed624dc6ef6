// How the slices of a tensor, its rows, are shared out among tasks.
#pragma once

#include "passes/cpu/HaloTile.h"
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

/// Memory for each of some tasks: its worker's scratch, or a part of the arena that outlives it.
class TaskMemory {
public:
  TaskMemory() = default;
  TaskMemory(KernelEmitter &emitter, Index bytes, Index count, Condition isInArena,
             Index taken = 0);
  mlir::Value addressFor(Builder &builder, Index number, mlir::Value scratch) const;

private:
  Index bytes, taken;
  Condition isInArena = false;
  mlir::Value workspace;
};

/// The tensors that belong to a tile.
class TileMemory {
public:
  /// Their axes lie in `order`.
  explicit TileMemory(llvm::ArrayRef<int64_t> order) : order(order) {}

  /// A tensor in it.
  struct Slot {
    Index offset;
    mlir::Type dtype;
    Indices strides;

    /// Its first element stands for the one at the start of `box`.
    Buffer in(Builder &builder, mlir::Value memory, llvm::ArrayRef<Range> box) const;
  };
  Slot add(mlir::Type dtype, llvm::ArrayRef<Index> shape, Index copies = 1);
  /// From one of the slot's copies to the next, in bytes.
  static Index bytesOf(mlir::Type dtype, llvm::ArrayRef<Index> shape);

  /// Once all is added. With `isInArena` each of `tiles` has its own, which outlives a task and
  /// which the tile's tasks share. Otherwise it follows `taken` bytes of the scratch.
  TaskMemory reserve(KernelEmitter &emitter, Condition isInArena = false, Index tiles = 0,
                     Index taken = 0) const {
    return {emitter, bytes, tiles, isInArena, taken};
  }

private:
  llvm::SmallVector<int64_t> order;
  Index bytes = 0;
};

/// With fewer tasks than this, a large machine has idle cores.
inline constexpr int64_t wantedTasks = 64;

} // namespace weft::ir
