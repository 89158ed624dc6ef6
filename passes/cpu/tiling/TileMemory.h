// Where a task keeps the tensors of its tile.
#pragma once

#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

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

} // namespace weft::ir
