// Matrix products. They sum the terms that are valid on both sides, and mask a result with none.
#pragma once

#include "weft/Graph.h"

namespace weft {

/// As torch.matmul: the batch axes broadcast, and either operand may be a vector.
WEFT_EXPORT Tensor matmul(const Tensor &x, const Tensor &y, Caller caller = Caller::current());

/// Takes two vectors, and conjugates neither.
WEFT_EXPORT Tensor dot(const Tensor &x, const Tensor &y, Caller caller = Caller::current());

} // namespace weft
