// The schedule of a copy between devices.
#pragma once

#include "passes/lowering/KernelEmitter.h"

namespace weft::ir {

void emitTransfer(TransferOp transfer, KernelEmitter &emitter);

} // namespace weft::ir
