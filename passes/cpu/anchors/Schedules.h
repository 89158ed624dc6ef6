// The schedules of the anchors that are neither convs nor work on rows. In each, one task owns
// whatever it adds to, and adds in a fixed order, so no result depends on the threads.
#pragma once

#include "passes/cpu/Target.h"
#include "passes/graph/Orders.h"
#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

void emitAllFinite(AllFiniteOp test, KernelEmitter &emitter);
void emitWindowReduce(WindowReduceOp pool, KernelEmitter &emitter, const Orders &orders);
void emitPut(PutOp put, KernelOp kernel, KernelEmitter &emitter);
void emitSplat(SplatOp splat, KernelEmitter &emitter, const CpuTarget &target);
void emitUnpool(UnpoolOp unpool, KernelEmitter &emitter, const Orders &orders);
void emitCorrelate(CorrelateOp correlate, KernelEmitter &emitter, const CpuTarget &target);

} // namespace weft::ir
