// A tensor's axes, split into those along its rows and those that count them.
#pragma once

#include "dialects/scalar/Index.h"

namespace weft::ir {

struct RowAxes {
  /// Rows run along `axes`. `order` lists all the axes as they lie in memory.
  RowAxes(llvm::ArrayRef<Index> shape, llvm::ArrayRef<int64_t> axes, llvm::ArrayRef<int64_t> order)
      : shape(shape) {
    for (int64_t axis : order) {
      if (shape[axis].is(1))
        continue;
      bool isReduced = llvm::is_contained(axes, axis);
      (isReduced ? reduced : kept).push_back(axis);
      neighbourAxes = isReduced ? 0 : neighbourAxes + 1;
      innerReduced = isReduced ? innerReduced + 1 : 0;
    }
  }

  /// How many rows lie side by side in memory. 1 where the innermost axis runs along the rows.
  Index neighbours() const {
    return productAlong(shape, llvm::ArrayRef(kept).take_back(neighbourAxes));
  }

  Indices shape;
  /// The axes that are longer than 1, outermost first.
  llvm::SmallVector<int64_t> kept, reduced;
  /// How many of `kept` lie inside all of `reduced`, and the other way round.
  size_t neighbourAxes = 0, innerReduced = 0;
};

} // namespace weft::ir
