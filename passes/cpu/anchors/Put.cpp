// Values may share a place, so a task takes whole rows of them, and sends them in order.

#include "dialects/weft/ops/Indexing.h"
#include "passes/cpu/anchors/Schedules.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

/// With fewer neighbours in memory than this, a slice is not worth a nest.
static constexpr int64_t leastVector = 8;

void emitPut(PutOp put, KernelOp kernel, KernelEmitter &emitter) {
  Builder &builder = emitter.builder;
  Buffer result = *emitter.buffers.find(kernel);
  Indices shape = emitter.shapes.of(kernel);
  ArrayRef<int64_t> order = kernel.getLayout().getOrder();
  int64_t axis = put.getAxisAttr().getInt();
  RowTiling tiling(emitter.shapes.of(put.getValues()), axis, order,
                   {.elements = 1 << 14, .neighbours = 1 << 6});
  emitter.forEach(wholeOf(shape), order, [&](ElementSource &source, ArrayRef<Index> at) {
    result.store(source.element(put.getInput(), at), at);
  });
  auto placeAt = [&](ElementSource &source, ArrayRef<Index> at) {
    return placeOf(source, put.getPlaces(), axis, shape[axis], at);
  };
  auto sendEach = [&](const Box &box) {
    emitter.forEachInOrder(box, order, [&](ElementSource &source, ArrayRef<Index> at) {
      Indices to(at);
      to[axis] = placeAt(source, at);
      Scalar value = source.element(put.getValues(), at);
      if (std::optional<Combiner> combiner = put.getCombiner())
        value = combine(*combiner, result.load(builder, to), value);
      result.store(value, to);
    });
  };
  // No two elements of a slice share a place, so they can be added as vectors.
  auto addSlices = [&](Box box) {
    emitFor(builder, 0, box[axis].extent, 1, [&](Index slice) {
      box[axis] = {slice, 1};
      Elements places(emitter.shapes, emitter.buffers, /*branches=*/true);
      Index place = placeAt(places, startsOf(box));
      emitter.forEach(box, order, [&](ElementSource &source, ArrayRef<Index> at) {
        Indices to(at);
        to[axis] = place;
        result.accumulate(Combiner::Add, source.element(put.getValues(), at), to);
      });
    });
  };
  bool addsVectors = isOfSlices(put.getPlaces()) && put.getCombiner() == Combiner::Add &&
                     isa<FloatType>(result.dtype) && !(tiling.neighbours() < leastVector).isTrue();
  emitTasks(builder, tiling.tiles(), [&](ArrayRef<Index> tile, Value) {
    if (addsVectors)
      addSlices(tiling.boxOf(tile[0], 0));
    else
      sendEach(tiling.boxOf(tile[0], 0));
  });
}

} // namespace weft::ir
