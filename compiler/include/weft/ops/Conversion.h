// Changing a dtype, device or memory format.
#pragma once

#include "weft/Graph.h"

namespace weft {

enum class MemoryFormat { Preserve, Contiguous, ChannelsLast };

struct ToOptions {
  /// A copy to the CPU that is an output may still be under way when the call returns, if the host
  /// gave pinned memory for it.
  bool nonBlocking = false;
  bool copy = false;
  MemoryFormat memoryFormat = MemoryFormat::Preserve;
};

/// Each form gives `x` itself if the dtype and the device's name stay, and neither a copy nor a
/// format is asked for. A conversion that turns out needless in `compile` costs nothing either.
WEFT_EXPORT Tensor to(const Tensor &x, DType dtype, const ToOptions &options = {},
                      Caller caller = Caller::current());
/// With no dtype, keeps that of `x`.
WEFT_EXPORT Tensor to(const Tensor &x, const Device &device, std::optional<DType> dtype = {},
                      const ToOptions &options = {}, Caller caller = Caller::current());
/// Takes the device and dtype of `other`.
WEFT_EXPORT Tensor to(const Tensor &x, const Tensor &other, const ToOptions &options = {},
                      Caller caller = Caller::current());

} // namespace weft
