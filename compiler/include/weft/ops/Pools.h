// Ops over windows that slide along 1 to 3 spatial axes. `window` has one size for each of them.
#pragma once

#include "weft/ops/Conv.h"

namespace weft {

/// Each list is empty, or has one entry for each spatial axis.
struct PoolOptions {
  /// The window, if left out.
  std::vector<int64_t> strides = {};
  /// The padding before and after.
  std::vector<int64_t> low = {};
  std::vector<int64_t> high = {};
  std::vector<int64_t> dilations = {};
  /// Rounds the number of windows up.
  bool ceilMode = false;
  ConvFormat format = ConvFormat::NCHW;
  /// Keeps the padding out of an average. It never counts in a maximum.
  bool excludePadding = false;
};

/// NaN is the largest. Of equal elements, the first in row-major order wins.
WEFT_EXPORT Tensor maxPool(const Tensor &x, const std::vector<int64_t> &window,
                           const PoolOptions &options = {}, Caller caller = Caller::current());
/// Where each winner is, as an I64 that counts through the spatial axes in row-major order.
WEFT_EXPORT Tensor maxPoolIndices(const Tensor &x, const std::vector<int64_t> &window,
                                  const PoolOptions &options = {},
                                  Caller caller = Caller::current());
/// The element of `values`, which has the shape of `x`, at each winner.
WEFT_EXPORT Tensor maxPoolTake(const Tensor &x, const Tensor &values,
                               const std::vector<int64_t> &window, const PoolOptions &options = {},
                               Caller caller = Caller::current());
/// Adds each element of `dy`, which has the shape of the pool's result, at its window's winner. The
/// winners are found again, and no index is stored.
WEFT_EXPORT Tensor maxpoolGrad(const Tensor &x, const Tensor &dy,
                               const std::vector<int64_t> &window, const PoolOptions &options = {},
                               Caller caller = Caller::current());

WEFT_EXPORT Tensor avgPool(const Tensor &x, const std::vector<int64_t> &window,
                           const PoolOptions &options = {}, Caller caller = Caller::current());
/// The gradient of `avgPool`. Only the shape and the mask of `x` matter.
WEFT_EXPORT Tensor avgpoolGrad(const Tensor &x, const Tensor &dy,
                               const std::vector<int64_t> &window, const PoolOptions &options = {},
                               Caller caller = Caller::current());

} // namespace weft
