// Selection by counting. A task turns a tile of rows into integer keys that sort as the elements
// do. Then it finds each row's answer a bit at a time, from the top: the bit is set if no more than
// `rank` keys are smaller than the answer with it. That is all vector code, and has no worst case.

#include "passes/cpu/rows/Rows.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/lowering/Keys.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

static constexpr RowTiling::Limits limits = {.elements = 1 << 12, .neighbours = 1 << 5};

void emitKth(KthOp kth, KernelEmitter &emitter, const Orders &orders) {
  Builder &builder = emitter.builder;
  RowTiling tiling(emitter.shapes.of(kth.getInput()), kth.getAxes(), orders.of(kth.getInput()).axes,
                   limits);
  Keys code(builder, kth.getType().getElementType());
  Type i32 = builder.getI32Type(), i64 = builder.getI64Type();
  TileMemory memory(tiling.order);
  Indices perRow = tiling.tileShape(false);
  std::array slots = {memory.add(code.type, tiling.tileShape(true)), memory.add(i64, perRow),
                      memory.add(i64, perRow), memory.add(code.type, perRow),
                      memory.add(code.type, perRow)};
  // A few large tiles would leave most workers' scratch unused.
  TaskMemory tiles = memory.reserve(emitter, tiling.tiles() < wantedTasks, tiling.tiles());

  emitTasks(builder, tiling.tiles(), [&](ArrayRef<Index> tile, Value scratch) {
    Box rows = tiling.rowsOf(tile[0]), elements = tiling.boxOf(tile[0], 0);
    Value base = tiles.addressFor(builder, tile[0], scratch);
    auto in = [&](size_t number) { return slots[number].in(builder, base, rows); };
    Buffer keys = in(0), ranks = in(1), counts = in(2), answers = in(3), trials = in(4);
    auto forEach = [&](ArrayRef<Range> box, KernelEmitter::Body body) {
      emitter.forEach(box, tiling.order, body);
    };

    forEach(elements, [&](ElementSource &source, ArrayRef<Index> at) {
      keys.store(code.keyOf(source.element(kth.getInput(), at)), at);
    });
    forEach(rows, [&](ElementSource &source, ArrayRef<Index> at) {
      ranks.store(source.broadcastElement(kth.getRank(), emitter.shapes.of(kth), at), at);
      answers.store(-code.half(), at);
    });
    emitFor(builder, 0, code.bits, 1, [&](Index done) {
      Scalar bit = code.bitAfter(done);
      forEach(rows, [&](ElementSource &, ArrayRef<Index> at) {
        trials.store(answers.load(builder, at) + bit, at);
        counts.store(Scalar::constant(builder, i64, 0), at);
      });
      forEach(elements, [&](ElementSource &, ArrayRef<Index> at) {
        Scalar isSmaller = keys.load(builder, at) < trials.load(builder, at);
        counts.accumulate(Combiner::Add, isSmaller.to(code.bits > 32 ? i64 : i32), at);
      });
      // A point that runs twice reads what it wrote, and writes the same again.
      forEach(rows, [&](ElementSource &, ArrayRef<Index> at) {
        Scalar keepsBit = counts.load(builder, at) <= ranks.load(builder, at);
        answers.store(select(keepsBit, trials.load(builder, at), answers.load(builder, at)), at);
      });
    });
    emitter.emitResult(rows, [&](ElementSource &, ArrayRef<Index> at) {
      return code.elementOf(answers.load(builder, at));
    });
  });
}

} // namespace weft::ir
