// A task takes a tile of rows a block at a time. Its scratch holds the block's sums, after the last
// sums of the block before.

#include "passes/cpu/rows/Rows.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

using namespace mlir;

namespace weft::ir {

/// Each addition waits for the one before it, so this many rows take turns.
static constexpr int64_t rowsAtOnce = 4;
static constexpr RowTiling::Limits limits = {
    .elements = 1 << 12, .neighbours = 1 << 8, .rows = rowsAtOnce};

/// Whether rows are too far apart in memory, or too few, to fill the lanes of a vector.
static bool usesScalars(const RowTiling &tiling, Index length) {
  return (tiling.neighbours() <= rowsAtOnce).isTrue() && !(length <= rowsAtOnce).isTrue();
}

/// Adds to each of the `count` elements after each of `starts` the one before it, with the sums in
/// registers. A start may be given twice.
static void addAlongRows(Builder &builder, const Buffer &sums, ArrayRef<Index> starts, Index step,
                         Index count) {
  Type type = Scalar::partType(sums.dtype);
  int64_t parts = isa<ComplexType>(sums.dtype) ? 2 : 1;
  SmallVector<Value> rows, totals;
  for (Index start : starts) {
    for (int64_t part : llvm::seq(parts)) {
      rows.push_back(elementAt(builder, type, sums.base, start * parts + part));
      totals.push_back(loadAt(builder, type, rows.back(), 0));
    }
  }
  SmallVector<Value> bounds = valuesOf(builder, {1, count + 1, 1});
  auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], totals);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  Index offset = Index(builder, loop.getInductionVar()) * step * parts;
  for (auto [row, before, total] : llvm::zip_equal(rows, loop.getRegionIterArgs(), totals))
    total =
        (Scalar(builder, type, before) + Scalar(builder, type, loadAt(builder, type, row, offset)))
            .value();
  for (auto [row, total] : llvm::zip_equal(rows, totals))
    storeAt(builder, total, row, offset);
  scf::YieldOp::create(builder, totals);
}

/// `sums` holds the sums so far just before `block`, and gets those in it.
static void addBlock(RunningSumOp sum, KernelEmitter &emitter, const RowTiling &tiling, Box block,
                     const Buffer &sums) {
  Builder &builder = emitter.builder;
  Range along = block[sum.getAxis()];
  if (usesScalars(tiling, emitter.shapes.of(sum)[sum.getAxis()])) {
    emitter.forEach(block, tiling.order, [&](ElementSource &source, ArrayRef<Index> at) {
      sums.store(source.element(sum.getInput(), at), at);
    });
    block[sum.getAxis()].extent = 1;
    Indices extents = llvm::map_to_vector<5>(block, [](const Range &own) { return own.extent; });
    Index rows = product(extents);
    emitFor(builder, 0, rows, rowsAtOnce, [&](Index first) {
      Indices starts;
      for (int64_t next : llvm::seq(std::min(rows.constant().value_or(rowsAtOnce), rowsAtOnce)))
        starts.push_back(dot(delinearize(min(first + next, rows - 1), extents), sums.strides));
      addAlongRows(builder, sums, starts, sums.strides[sum.getAxis()], along.extent);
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
  int64_t step =
      limits.elements / (usesScalars(tiling, shape[axis]) ? 2 * rowsAtOnce : limits.neighbours);
  Cut blocks{shape[axis], max(ceilDiv(shape[axis], step), 1)};

  TileMemory memory(tiling.order);
  Indices held = tiling.tileShape(false);
  held[axis] = max(blocks.longest(), 1) + 1;
  TileMemory::Slot slot = memory.add(sum.getType().getElementType(), held);
  memory.reserve(emitter);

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
