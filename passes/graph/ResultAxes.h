// A kernel's anchor, and how the maps after it move its axes.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

/// Null unless the kernel's anchor is one.
inline PackedConvOp convOf(KernelOp kernel, Shapes &shapes) {
  return llvm::dyn_cast_or_null<PackedConvOp>(kernel.anchor(shapes).getOperation());
}

/// For each of the anchor's axes, the result's, or -1.
llvm::SmallVector<int64_t> resultAxesOf(KernelOp kernel, Shapes &shapes);

} // namespace weft::ir
