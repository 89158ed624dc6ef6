// Into masked tensors, and out of them. In a mask, true means valid.
#pragma once

#include "weft/ops/Operand.h"

namespace weft {

// In these three, what is masked already stays so.

/// `mask` is a plain bool tensor that broadcasts to the shape of `data`.
WEFT_EXPORT Tensor maskedTensor(const Tensor &data, const Tensor &mask,
                                Caller caller = Caller::current());
/// Masks each NaN.
WEFT_EXPORT Tensor fromNans(const Tensor &data, Caller caller = Caller::current());
/// Masks each row along `axis` from its own length on. The axes of `lengths` are the data's first
/// ones, with `axis` left out.
WEFT_EXPORT Tensor fromLengths(const Tensor &data, const Tensor &lengths, int64_t axis = 1,
                               Caller caller = Caller::current());

// These two take the arguments of torch.sparse_coo_tensor and torch.sparse_csr_tensor, and mask
// each place that has no entry. Entries at one place are added.

WEFT_EXPORT Tensor fromCoo(const Tensor &indices, const Tensor &values, const List<Size> &shape,
                           Caller caller = Caller::current());
WEFT_EXPORT Tensor fromCsr(const Tensor &rowStarts, const Tensor &columns, const Tensor &values,
                           const List<Size> &shape, Caller caller = Caller::current());

// These three give plain tensors, and also take them.

/// 0 where `x` is masked.
WEFT_EXPORT Tensor getData(const Tensor &x, Caller caller = Caller::current());
WEFT_EXPORT Tensor getMask(const Tensor &x, Caller caller = Caller::current());
/// `fill` where `x` is masked. It broadcasts to the shape of `x`, and is converted as by `to`.
WEFT_EXPORT Tensor toTensor(const Tensor &x, const Operand &fill,
                            Caller caller = Caller::current());

} // namespace weft
