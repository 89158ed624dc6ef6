// The operations that both streams and graphs take. Each checks its arguments at once.
#pragma once

#include "emulator/driver/Streams.h"

namespace weft::emulator {

struct KernelOperation {
  Operation operation;
  /// That of the kernel's module.
  Context *context;
};

/// Copies the arguments.
KernelOperation launchOperation(const CUDA_KERNEL_NODE_PARAMS &parameters);

Operation fillOperation(CUdeviceptr address, unsigned char value, size_t count);

/// Whether the bytes are page-locked. Throws if only some are.
bool isPinned(const void *start, size_t count);

} // namespace weft::emulator
