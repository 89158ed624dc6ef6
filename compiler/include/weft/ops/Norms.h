// Ops that normalise each slice by the mean and variance of its valid elements. They keep the mask.
#pragma once

#include "weft/Graph.h"

namespace weft {

struct NormalizeOptions {
  std::optional<Tensor> weight = {};
  std::optional<Tensor> bias = {};
  double eps = 1e-5;
};

/// Over the last axes, whose sizes must be `shape`. The weight and the bias have that shape too.
WEFT_EXPORT Tensor layerNorm(const Tensor &x, const List<Size> &shape,
                             const NormalizeOptions &options = {},
                             Caller caller = Caller::current());

/// Over the spatial axes of (N, C, spatial...). The weight and the bias are (C).
WEFT_EXPORT Tensor instanceNorm(const Tensor &x, const NormalizeOptions &options = {},
                                Caller caller = Caller::current());

} // namespace weft
