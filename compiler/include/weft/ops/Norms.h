// Ops that normalise each slice by statistics of its valid elements. They keep the mask.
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

/// Over the spatial axes and each of `groups` runs of channels. The weight and the bias are (C).
WEFT_EXPORT Tensor groupNorm(const Tensor &x, int64_t groups, const NormalizeOptions &options = {},
                             Caller caller = Caller::current());

/// As `layerNorm`, but no mean is taken off.
WEFT_EXPORT Tensor rmsNorm(const Tensor &x, const List<Size> &shape,
                           const NormalizeOptions &options = {}, Caller caller = Caller::current());

/// With the given statistics, as in inference. `x` is (N, C, spatial...), and all else is (C).
WEFT_EXPORT Tensor batchNorm(const Tensor &x, const Tensor &mean, const Tensor &variance,
                             const NormalizeOptions &options = {},
                             Caller caller = Caller::current());

} // namespace weft
