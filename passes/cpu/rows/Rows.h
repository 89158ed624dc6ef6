// The schedules of the anchors that run along rows.
#pragma once

#include "passes/cpu/Target.h"
#include "passes/graph/Orders.h"
#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

/// The kernels of one group, of which at least one has a `reduce`.
void emitRowGroup(llvm::ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                  const Orders &orders, const CpuTarget &target);
void emitRunningSum(RunningSumOp sum, KernelEmitter &emitter, const Orders &orders);
void emitArgsort(ArgsortOp sort, KernelEmitter &emitter, const Orders &orders);
void emitKth(KthOp kth, KernelEmitter &emitter, const Orders &orders);

} // namespace weft::ir
