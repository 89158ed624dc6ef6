// The dtype in which a comparison sees its operands, which its result's type does not tell.
#pragma once

#include "compiler/reference/Tensor.h"

namespace weft::reference {

/// As `torch.result_type`, for tensors that have one.
DType commonDType(const Tensor &x, const Tensor &y);

} // namespace weft::reference
