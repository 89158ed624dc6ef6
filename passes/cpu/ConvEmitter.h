// The CPU's schedule for a convolution.
#pragma once

#include "passes/cpu/Target.h"
#include "passes/graph/Orders.h"
#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

/// Emits the kernel whose anchor is `conv`, at the builder's insertion point.
void emitConv(PackedConvOp conv, KernelEmitter &emitter, const Orders &orders,
              const CpuTarget &target);

} // namespace weft::ir
