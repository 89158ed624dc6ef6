// From the public name of a device to the runtime's driver and ordinal.
#pragma once

#include "weft/Device.h"
#include "weft/cuda.h"

namespace weft {

/// A Device whose name has been read.
struct DeviceId {
  static Result<DeviceId> of(const Device &device);

  bool isGpu() const { return ordinal != WEFT_HOST; }
  /// Under its full name, such as "cuda:0".
  Device device() const;
  /// Of a GPU. Opens it on first use.
  Result<weft_cuda *> driver() const;
  bool operator==(const DeviceId &) const = default;

  int32_t ordinal = WEFT_HOST;
  bool isEmulated = false;
};

/// Success, or the runtime's last error on this thread.
Status toStatus(weft_status status);

} // namespace weft
