// The CPU's schedule for a pool that is staged.
#pragma once

#include "passes/graph/Orders.h"
#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

void emitWindowReduce(WindowReduceOp pool, KernelEmitter &emitter, const Orders &orders);

} // namespace weft::ir
