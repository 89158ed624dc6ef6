// How the maps after a kernel's anchor move its axes.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

/// For each of the anchor's axes, the result's, or -1.
llvm::SmallVector<int64_t> resultAxesOf(KernelOp kernel, Shapes &shapes);

} // namespace weft::ir
