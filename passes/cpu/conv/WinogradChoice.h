// Whether a convolution takes Winograd's algorithm, and which.
#pragma once

#include "passes/cpu/conv/WinogradAlgorithm.h"
#include "passes/lowering/BareConv.h"

namespace weft::ir {

/// The algorithms that may be faster than the direct one, best first. An empty one stands for the
/// direct algorithm, which is always among them. They do not depend on the target, so the CPUs of a
/// library share their weights. If `conv` is the phases of a `dilated` one, it is that which they
/// must beat.
llvm::SmallVector<Winograd> rankAlgorithms(const BareConv &conv, const BareConv *dilated);

/// What the ranks depend on, beside the sizes: whether a nearest resize has doubled the input along
/// some axis, and whether the filter is transformed only once.
bool isDoubled(const BareConv &conv);
bool hasConstantFilter(const BareConv &conv);

/// G g for a filter from `pack_filter`, as (groups, blocks, points, I, pieces..., block).
Expr transformFilter(Expr packed, const Winograd &algorithm);

} // namespace weft::ir
