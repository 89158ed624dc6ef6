// Where data lies, and the order of the work on a GPU.
#pragma once

#include "weft/Result.h"

#include <string>

namespace weft {

/// The CPU, or one GPU. A bad name is an error where the Device is used.
struct Device {
  Device() = default;
  explicit Device(std::string name) : name(std::move(name)) {}

  /// "cpu", "cuda" or "cuda-emulated", and then perhaps an ordinal, as in "cuda:1". With none, 0.
  ///
  /// A graph names no driver and need name no ordinal, since `compile` chooses them. There, "cuda"
  /// is the GPU of CompileOptions::device, or else the first; and "default" is that device itself.
  std::string name = "cpu";
};

/// Whether arrays on the two are on one device: "cuda" equals "cuda:0", but not "cuda-emulated".
WEFT_EXPORT bool operator==(const Device &a, const Device &b);

/// A CUstream or cudaStream_t that the host owns. Null is the legacy default stream.
struct Stream {
  explicit Stream(void *handle) : handle(handle) {}
  void *handle;
};

/// Waits until `device` has done the work on `stream`. A kernel's fault shows here at the latest.
/// For the CPU there is nothing to wait for.
WEFT_EXPORT Status synchronize(const Device &device, Stream stream = Stream(nullptr));

} // namespace weft
