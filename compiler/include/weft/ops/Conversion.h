// Changing a dtype, device or memory format.
#pragma once

#include "weft/Graph.h"

namespace weft {

enum class MemoryFormat { Preserve, Contiguous, ChannelsLast };

struct Device {
  /// "cpu" or "cpu:0".
  explicit Device(std::string name) : name(std::move(name)) {}
  std::string name;
};

struct ToOptions {
  bool nonBlocking = false;
  bool copy = false;
  MemoryFormat memoryFormat = MemoryFormat::Preserve;
};

/// Each form gives `x` itself if the dtype stays, and neither a copy nor a format is asked for.
WEFT_EXPORT Tensor to(const Tensor &x, DType dtype, const ToOptions &options = {},
                      Caller caller = Caller::current());
/// With no dtype, keeps that of `x`.
WEFT_EXPORT Tensor to(const Tensor &x, const Device &device, std::optional<DType> dtype = {},
                      const ToOptions &options = {}, Caller caller = Caller::current());
/// Takes the device and dtype of `other`.
WEFT_EXPORT Tensor to(const Tensor &x, const Tensor &other, const ToOptions &options = {},
                      Caller caller = Caller::current());

} // namespace weft
