#include "passes/cpu/tiling/TileMemory.h"

#include "dialects/nest/Ops.h"
#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

Buffer TileMemory::Slot::in(Builder &builder, Value memory, ArrayRef<Range> box) const {
  return {advance(builder, memory, offset), dtype, strides, startsOf(box)};
}

Index TileMemory::bytesOf(Type dtype, ArrayRef<Index> shape) {
  return roundUp(product(shape) * ir::bytesOf(dtype), WEFT_ALIGNMENT);
}

TileMemory::Slot TileMemory::add(Type dtype, ArrayRef<Index> shape, Index copies) {
  Slot slot{bytes, dtype, denseStrides(shape, order)};
  for (auto [size, stride] : llvm::zip_equal(shape, slot.strides))
    stride = size.is(1) ? 0 : stride;
  bytes = bytes + bytesOf(dtype, shape) * copies;
  return slot;
}

TaskMemory::TaskMemory(KernelEmitter &emitter, Index bytes, Index count, Condition isInArena,
                       Index taken)
    : bytes(bytes), taken(roundUp(taken, WEFT_ALIGNMENT)), isInArena(isInArena) {
  if (!isInArena.isFalse())
    workspace = emitter.buffers.workspace(select(isInArena, bytes * count, 0), host);
  nest::ReserveOp::create(emitter.builder, nest::Memory::Scratch, 0,
                          (this->taken + select(isInArena, 0, bytes)).value(emitter.builder));
}

Value TaskMemory::addressFor(Builder &builder, Index number, Value scratch) const {
  scratch = advance(builder, scratch, taken);
  if (!workspace)
    return scratch;
  return builder.pure<arith::SelectOp>(isInArena.value(builder),
                                       advance(builder, workspace, number * bytes), scratch);
}

} // namespace weft::ir
