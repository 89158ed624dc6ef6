// Ops that take or place slices by their indices, which are a plain vector of integers. An index
// that is negative, or beyond the axis, makes the call fail.
#pragma once

#include "weft/Graph.h"

namespace weft {

/// Slice `i` of the result is slice `indices[i]` of `x`.
WEFT_EXPORT Tensor indexSelect(const Tensor &x, int64_t axis, const Tensor &indices,
                               Caller caller = Caller::current());

/// Zeros with `size` slices along `axis`, to which slice `i` of `x` is added at `indices[i]`. For a
/// masked `x`, a result to which nothing valid is added is masked.
WEFT_EXPORT Tensor indexSum(const Tensor &x, int64_t axis, const Tensor &indices, const Size &size,
                            Caller caller = Caller::current());

} // namespace weft
