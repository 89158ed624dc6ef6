// Ops that bring several tensors to one shape, or into one tensor.
#pragma once

#include "weft/Graph.h"

namespace weft {

/// The dtypes promote. Beside a masked tensor, every element of a plain one is valid. A tensor of
/// shape {0} goes with any other.
WEFT_EXPORT Tensor cat(const std::vector<Tensor> &tensors, int64_t axis = 0,
                       Caller caller = Caller::current());
/// The same as `cat`.
WEFT_EXPORT Tensor concat(const std::vector<Tensor> &tensors, int64_t axis = 0,
                          Caller caller = Caller::current());
/// Joins along a new axis.
WEFT_EXPORT Tensor stack(const std::vector<Tensor> &tensors, int64_t axis = 0,
                         Caller caller = Caller::current());
/// Joins along axis 1, or vectors and scalars end to end.
WEFT_EXPORT Tensor hstack(const std::vector<Tensor> &tensors, Caller caller = Caller::current());
/// Joins along axis 0, with vectors and scalars as rows.
WEFT_EXPORT Tensor vstack(const std::vector<Tensor> &tensors, Caller caller = Caller::current());
/// Joins along axis 1, with vectors and scalars as columns.
WEFT_EXPORT Tensor columnStack(const std::vector<Tensor> &tensors,
                               Caller caller = Caller::current());

/// Each keeps its own dtype and mask.
WEFT_EXPORT Tensors broadcastTensors(const std::vector<Tensor> &tensors,
                                     Caller caller = Caller::current());

enum class Indexing {
  IJ, ///< Tensor `i` runs along axis `i`.
  XY, ///< The first two swap their axes.
};

/// Repeats vectors or scalars of one dtype over the grid that they span. Each keeps its own mask.
WEFT_EXPORT Tensors meshgrid(const std::vector<Tensor> &tensors, Indexing indexing = Indexing::IJ,
                             Caller caller = Caller::current());

/// The Kronecker product. An element is valid where both its factors are.
WEFT_EXPORT Tensor kron(const Tensor &x, const Tensor &y, Caller caller = Caller::current());

} // namespace weft
