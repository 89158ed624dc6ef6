// Entries may share a place, so a task takes whole rows of them, and adds them in order.

#include "passes/cpu/Adjoints.h"
#include "passes/cpu/rows/RowTiling.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

void emitScatterAdd(ScatterAddOp scatter, KernelOp kernel, KernelEmitter &emitter) {
  Builder &builder = emitter.builder;
  Buffer result = *emitter.buffers.find(kernel);
  ArrayRef<int64_t> order = kernel.getLayout().getOrder();
  auto axis = static_cast<int64_t>(scatter.getAxis());
  RowTiling tiling(emitter.shapes.of(scatter.getValues()), axis, order,
                   {.elements = 1 << 14, .neighbours = 1 << 6});
  emitter.forEach(wholeOf(emitter.shapes.of(kernel)), order,
                  [&](ElementSource &, ArrayRef<Index> at) {
                    result.store(Scalar::constant(builder, result.dtype, 0), at);
                  });
  auto add = [&](ElementSource &source, ArrayRef<Index> at) {
    Value place = source.element(scatter.getPlaces(), at[axis]).value();
    Indices to(at);
    to[axis] = {builder, builder.pure<arith::IndexCastOp>(builder.getIndexType(), place)};
    result.store(result.load(builder, to) + source.element(scatter.getValues(), at), to);
  };
  emitTasks(builder, tiling.tiles(), [&](ArrayRef<Index> tile, Value) {
    emitter.forEachInOrder(tiling.boxOf(tile[0], 0), order, add);
  });
}

} // namespace weft::ir
