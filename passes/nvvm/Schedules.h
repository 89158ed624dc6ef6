// The schedules of the anchors on a GPU. No result depends on the order in which threads run.
#pragma once

#include "passes/graph/Orders.h"
#include "passes/nvvm/Grid.h"

namespace weft::ir::nvvm {

void emitConv(TiledConvOp conv, KernelEmitter &emitter, const Orders &orders);
/// The kernels of one group, of which at least one has a `reduce`.
void emitRowGroup(llvm::ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                  const Orders &orders);
void emitRunningSum(RunningSumOp sum, KernelEmitter &emitter, const Orders &orders);
void emitKth(KthOp kth, KernelEmitter &emitter, const Orders &orders);
void emitArgsort(ArgsortOp sort, KernelEmitter &emitter, const Orders &orders);
void emitPut(PutOp put, KernelEmitter &emitter);
void emitSplat(SplatOp splat, KernelEmitter &emitter);
void emitUnpool(UnpoolOp unpool, KernelEmitter &emitter);

} // namespace weft::ir::nvvm
