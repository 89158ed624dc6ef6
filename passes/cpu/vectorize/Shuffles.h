// Moves between memory and vectors whose lanes are not neighbours in memory.
#pragma once

#include "dialects/scalar/Index.h"

#include "mlir/IR/BuiltinTypes.h"

namespace weft::ir {

// Each function takes `offsets`, sorted and distinct, and gives one vector for each: lane `i` holds
// the element that lies `offset` after lane `i`'s own position. None touches memory before the
// first element that is asked for, or after the last.

/// Lane `i`'s position is `start + i * stride`, for a small stride.
llvm::SmallVector<mlir::Value> loadStrided(Builder &builder, mlir::VectorType type,
                                           mlir::Value base, Index start, int64_t stride,
                                           llvm::ArrayRef<int64_t> offsets);

/// Lane `i`'s position is `positions[i]`. Elements that lie close together come in one load for
/// each lane, which is faster than hardware gathers on AMD's cores.
llvm::SmallVector<mlir::Value> loadScattered(Builder &builder, mlir::VectorType type,
                                             mlir::Value base, llvm::ArrayRef<Index> positions,
                                             llvm::ArrayRef<int64_t> offsets);

/// `vectors` vectors of memory, from the least of the lanes' positions on.
struct Window {
  Window(Builder &builder, mlir::Value positions, int64_t vectors);
  /// Only where `fits` holds.
  llvm::SmallVector<mlir::Value> load(Builder &builder, mlir::VectorType type, mlir::Value base,
                                      llvm::ArrayRef<int64_t> offsets) const;

  /// Whether every position is in the window.
  mlir::Value fits;
  /// `places` holds each lane's place in the window.
  mlir::Value start, places;
  /// For each vector. They end at the greatest position.
  llvm::SmallVector<mlir::Value, 2> masks;
};

/// Each lane of a vector of integers.
Indices splitLanes(Builder &builder, mlir::Value integers);
/// 0, 1, 2 and so on.
mlir::Value laneNumbers(Builder &builder, mlir::VectorType type);
/// True in the lanes from `first` on.
mlir::Value lanesFrom(Builder &builder, int64_t lanes, Index first);

/// Lane 0 of each vector in turn, then lane 1, and so on.
mlir::Value interleave(Builder &builder, llvm::ArrayRef<mlir::Value> vectors);

} // namespace weft::ir
