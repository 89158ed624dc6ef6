// The CPU's schedule for a group of a conv and the depthwise conv that reads it.
#pragma once

#include "passes/cpu/conv/ConvEmitter.h"

namespace weft::ir {

bool isConvPair(llvm::ArrayRef<KernelOp> unit, Shapes &shapes);
void emitConvPair(llvm::ArrayRef<KernelOp> pair, Shapes &shapes, Buffers &buffers,
                  const Orders &orders, const CpuTarget &target);

} // namespace weft::ir
