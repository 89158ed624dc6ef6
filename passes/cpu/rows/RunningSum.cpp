// A task takes a tile of rows a block at a time. Its scratch holds the block's sums, after the last
// sums of the block before.

#include "passes/cpu/Memory.h"
#include "passes/cpu/rows/RowTiling.h"
#include "passes/cpu/rows/Rows.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

static constexpr RowTiling::Limits limits = {.elements = 1 << 12, .neighbours = 1 << 8};

/// Adds to each of the `count` elements after `start` the one before it, with the sum in a
/// register.
static void addAlongRow(Builder &builder, const Buffer &sums, Index start, Index count) {
  Type type = Scalar::partType(sums.dtype);
  int64_t parts = isa<ComplexType>(sums.dtype) ? 2 : 1;
  for (int64_t part : llvm::seq(parts)) {
    SmallVector<Value> bounds = valuesOf(builder, {start + 1, start + count + 1, 1});
    auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2],
                                   loadAt(builder, type, sums.base, start * parts + part));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(loop.getBody());
    Index offset = Index(builder, loop.getInductionVar()) * parts + part;
    Scalar sum = Scalar(builder, type, loop.getRegionIterArg(0)) +
                 Scalar(builder, type, loadAt(builder, type, sums.base, offset));
    storeAt(builder, sum.value(), sums.base, offset);
    scf::YieldOp::create(builder, sum.value());
  }
}

/// `sums` holds the sums so far just before `block`, and gets those in it.
static void addBlock(RunningSumOp sum, KernelEmitter &emitter, const RowTiling &tiling, Box block,
                     const Buffer &sums) {
  Builder &builder = emitter.builder;
  Range along = block[sum.getAxis()];
  if (tiling.areRowsContiguous()) {
    emitter.forEach(block, tiling.order, [&](ElementSource &source, ArrayRef<Index> at) {
      sums.store(source.element(sum.getInput(), at), at);
    });
    block[sum.getAxis()].extent = 1;
    emitLoops(builder, llvm::map_to_vector(block, [](const Range &own) { return own.extent; }),
              [&](ArrayRef<Index> at) {
                addAlongRow(builder, sums, dot(at, sums.strides), along.extent);
              });
    return;
  }
  emitFor(builder, along.start, along.start + along.extent, 1, [&](Index position) {
    block[sum.getAxis()] = {position, 1};
    emitter.forEach(block, tiling.order, [&](ElementSource &source, ArrayRef<Index> at) {
      Indices before(at);
      before[sum.getAxis()] = position - 1;
      sums.store(sums.load(builder, before) + source.element(sum.getInput(), at), at);
    });
  });
}

void emitRunningSum(RunningSumOp sum, KernelEmitter &emitter, const Orders &orders) {
  Builder &builder = emitter.builder;
  auto axis = static_cast<int64_t>(sum.getAxis());
  Indices shape = emitter.shapes.of(sum);
  SmallVector<int64_t> order = orders.of(sum.getInput()).axes;
  // An axis of size 1 has no place of its own in memory.
  if (shape[axis].is(1))
    return emitter.emitResult(wholeOf(shape), [&](ElementSource &source, ArrayRef<Index> at) {
      return source.element(sum.getInput(), at);
    });
  RowTiling tiling(shape, axis, order, limits);
  int64_t step = tiling.areRowsContiguous() ? limits.elements : limits.elements / limits.neighbours;
  Cut blocks{shape[axis], max(ceilDiv(shape[axis], step), 1)};

  TileMemory memory(tiling);
  Indices held = tiling.tileShape(false);
  held[axis] = max(blocks.longest(), 1) + 1;
  TileMemory::Slot slot = memory.add(sum.getType().getElementType(), held);
  memory.reserve(emitter, /*isInArena=*/false);

  emitTasks(builder, tiling.tiles(), [&](ArrayRef<Index> tile, Value scratch) {
    Box rows = tiling.rowsOf(tile[0]);
    Buffer carried = slot.in(builder, scratch, rows);
    emitter.forEach(rows, order, [&](ElementSource &, ArrayRef<Index> at) {
      carried.store(Scalar::constant(builder, slot.dtype, 0), at);
    });
    emitFor(builder, 0, blocks.count, 1, [&](Index number) {
      Box block = rows;
      block[axis] = blocks.piece(number);
      Buffer sums = carried;
      sums.origin[axis] = block[axis].start - 1;
      addBlock(sum, emitter, tiling, block, sums);
      emitter.emitResult(
          block, [&](ElementSource &, ArrayRef<Index> at) { return sums.load(builder, at); });
      emitIf(builder, number + 1 < blocks.count, [&] {
        emitter.forEach(rows, order, [&](ElementSource &, ArrayRef<Index> at) {
          Indices last(at);
          last[axis] = block[axis].extent;
          carried.store(carried.load(builder, last), at);
        });
      });
    });
  });
}

} // namespace weft::ir
