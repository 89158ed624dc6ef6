// Matrix products. They sum the terms that are valid on both sides, and mask a result with none.
#pragma once

#include "weft/Graph.h"

namespace weft {

/// As torch.matmul: the batch axes broadcast, and either operand may be a vector.
WEFT_EXPORT Tensor matmul(const Tensor &x, const Tensor &y, Caller caller = Caller::current());

/// Takes two vectors, and conjugates neither.
WEFT_EXPORT Tensor dot(const Tensor &x, const Tensor &y, Caller caller = Caller::current());

/// As torch.einsum, with an equation such as "bij,bjk->bik" or "...ii".
WEFT_EXPORT Tensor einsum(const std::string &equation, const std::vector<Tensor> &operands,
                          Caller caller = Caller::current());

struct AttentionOptions {
  /// Broadcasts to the scores. A bool one is true where a key takes part, and a float one is added.
  std::optional<Tensor> mask = {};
  /// Query `i` sees keys 0 to `i`.
  bool isCausal = false;
  /// 1 / sqrt(E) if left out.
  std::optional<double> scale = {};
};

/// `query` (batch..., L, E), `key` (batch..., S, E) and `value` (batch..., S, Ev) give
/// (batch..., L, Ev). The batch axes broadcast. A query that sees no key gives zeros. No operand
/// may be a masked tensor.
WEFT_EXPORT Tensor scaledDotProductAttention(const Tensor &query, const Tensor &key,
                                             const Tensor &value,
                                             const AttentionOptions &options = {},
                                             Caller caller = Caller::current());

} // namespace weft
