// The windows of a `weft.unpool`, and which tap wins each.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

struct PoolWindows {
  PoolWindows(UnpoolOp op, Builder &builder);

  struct Best {
    Scalar value, tap;
  };

  size_t rank() { return op.getWindow().size(); }
  Scalar number(Index value) {
    return Scalar::fromIndex(builder, value, builder.getI32Type(), true);
  }
  /// In the padded input.
  Indices placeOf(llvm::ArrayRef<Index> window, Index tap);
  /// No tap has won yet.
  Best start();
  /// Taps must come last first.
  Best challenge(ElementSource &source, llvm::ArrayRef<Index> window, Index tap, Best best);
  /// With no loop. -1 if no tap is valid.
  Scalar winnerOf(ElementSource &source, llvm::ArrayRef<Index> window);

  UnpoolOp op;
  Builder &builder;
  int64_t taps;
  /// Whether the taps, and the elements in one stride along each axis, are few.
  bool isUnrolled;
};

} // namespace weft::ir
