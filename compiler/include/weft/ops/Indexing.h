// Ops that take or place elements by their indices, which are plain integers. An index that is
// negative, or beyond the axis, makes the call fail.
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

/// As torch.gather: `indices` has the rank of `x`, and gives the result its shape.
WEFT_EXPORT Tensor gather(const Tensor &x, int64_t axis, const Tensor &indices,
                          Caller caller = Caller::current());

/// What becomes of an element to which a value is sent. Under `None`, the last value stays.
enum class ScatterReduce { None, Sum, Prod, Amax, Amin };

/// As torch.scatter, or torch.scatter_reduce with `include_self`: `x`, with each element of
/// `values` sent to the place along `axis` that `indices`, of the same shape, gives it.
WEFT_EXPORT Tensor scatter(const Tensor &x, int64_t axis, const Tensor &indices,
                           const Tensor &values, ScatterReduce reduce = ScatterReduce::None,
                           Caller caller = Caller::current());

struct TopkOptions {
  int64_t axis = -1;
  bool largest = true;
};

/// The `k` largest or smallest elements in order, and then their I64 indices. NaN is the largest.
/// Of equal elements, the first comes first. Masked elements come last.
WEFT_EXPORT Tensors topk(const Tensor &x, const Size &k, const TopkOptions &options = {},
                         Caller caller = Caller::current());

} // namespace weft
