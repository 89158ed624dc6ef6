// The gradient of a pool. Along each axis the padded input is cut into cells, each one stride long,
// so that cell `q` is where window `q` starts. A task owns a tile of cells. It finds the winner of
// each window that reaches the tile, and then each element gathers from the windows that cover it.

#include "passes/cpu/anchors/Schedules.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/PoolWindows.h"

using namespace mlir;

namespace weft::ir {

namespace {

class UnpoolEmitter : PoolWindows {
public:
  UnpoolEmitter(UnpoolOp op, KernelEmitter &emitter, const Orders &orders);
  void emit();

private:
  struct Task {
    Box cells;
    /// The windows that reach the cells, and those of them that exist.
    Box reaching, windows;
    Buffer winners, largest, values, sums;
  };

  /// How many windows before a cell's own reach it.
  int64_t halo(size_t axis) {
    return (op.getWindow()[axis] - 1) * op.getDilations()[axis] / op.getStrides()[axis];
  }
  Scalar shareOf(const Task &task, ArrayRef<Index> window, Index tap);

  void findWinners(const Task &task);
  void gather(const Task &task);
  void scatter(const Task &task);
  void storeResult(const Task &task);
  void forEach(ArrayRef<Range> box, KernelEmitter::Body body) { emitter.forEach(box, order, body); }

  KernelEmitter &emitter;
  SmallVector<int64_t> order;
  Type dtype;
  /// Whether so many windows could reach a cell that a task must keep to those that exist.
  bool isSparse = false;
};

} // namespace

UnpoolEmitter::UnpoolEmitter(UnpoolOp op, KernelEmitter &emitter, const Orders &orders)
    : PoolWindows(op, emitter.builder), emitter(emitter), order(orders.of(op).axes),
      dtype(op.getType().getElementType()) {
  constexpr double mostReaching = 1 << 12;
  double reaching = 1;
  for (size_t axis : llvm::seq(rank()))
    reaching *= static_cast<double>(halo(axis) + 1);
  isSparse = reaching > mostReaching;
  isUnrolled &= !isSparse;
}

/// The part of `range` that is inside [0, size). It loses `slack` elements at most.
static Range clipped(Range range, Index size, int64_t slack) {
  Index start = max(range.start, 0), extent = max(min(range.start + range.extent, size) - start, 0);
  return {start, extent,
          std::max<int64_t>(range.extent.constant().value_or(range.least) - slack, 0),
          range.extent.constant().value_or(range.usual)};
}

Scalar UnpoolEmitter::shareOf(const Task &task, ArrayRef<Index> window, Index tap) {
  Scalar value = task.values.load(builder, window);
  return op.getInput()
             ? select(task.winners.load(builder, window) == number(tap), value, value.like(0))
             : value;
}

void UnpoolEmitter::findWinners(const Task &task) {
  // A window that does not exist gives nothing, whoever seems to win it.
  forEach(task.reaching, [&](ElementSource &, ArrayRef<Index> at) {
    task.values.store(Scalar::constant(builder, dtype, 0), at);
  });
  forEach(task.windows, [&](ElementSource &source, ArrayRef<Index> at) {
    task.values.store(source.element(op.getDy(), at), at);
    if (!op.getInput())
      return;
    task.winners.store(isUnrolled ? winnerOf(source, at) : start().tap, at);
    if (!isUnrolled)
      task.largest.store(start().value, at);
  });
  if (isUnrolled || !op.getInput())
    return;
  // A point that runs twice ties with itself, and writes the same again.
  emitFor(builder, 0, taps, 1, [&](Index done) {
    Index tap = taps - 1 - done;
    forEach(task.windows, [&](ElementSource &source, ArrayRef<Index> at) {
      Best best = challenge(source, at, tap,
                            {task.largest.load(builder, at), task.winners.load(builder, at)});
      task.largest.store(best.value, at);
      task.winners.store(best.tap, at);
    });
  });
}

void UnpoolEmitter::gather(const Task &task) {
  Indices strides(op.getStrides()), zero(rank() + 2);
  forEach(task.cells, [&](ElementSource &, ArrayRef<Index> cell) {
    SmallVector<Scalar> sums(product(strides).constant().value(),
                             Scalar::constant(builder, dtype, 0));
    // The last tap is that of the first window.
    for (int64_t tap : llvm::reverse(llvm::seq(taps))) {
      Indices reach = placeOf(zero, tap), window(cell);
      Index phase = 0;
      for (auto [axis, stride] : llvm::enumerate(strides)) {
        window[axis + 2] = cell[axis + 2] - reach[axis + 2] / stride;
        phase = phase * stride + reach[axis + 2] % stride;
      }
      Scalar &sum = sums[phase.constant().value()];
      sum = sum + shareOf(task, window, tap);
    }
    for (auto [phase, sum] : llvm::enumerate(sums)) {
      Indices place = placeOf(cell, 0);
      for (auto [axis, offset] : llvm::enumerate(delinearize(static_cast<int64_t>(phase), strides)))
        place[axis + 2] = place[axis + 2] + offset;
      task.sums.store(sum, place);
    }
  });
}

void UnpoolEmitter::scatter(const Task &task) {
  Box owned = task.cells;
  for (auto [axis, stride] : llvm::enumerate(op.getStrides()))
    owned[axis + 2] = {owned[axis + 2].start * stride, owned[axis + 2].extent * stride};
  forEach(owned, [&](ElementSource &, ArrayRef<Index> at) {
    task.sums.store(Scalar::constant(builder, dtype, 0), at);
  });
  emitFor(builder, 0, taps, 1, [&](Index done) {
    Index tap = taps - 1 - done;
    Indices reaches = placeOf(Indices(rank() + 2), tap);
    // The windows whose tap lies in the tile.
    Box box = task.cells;
    for (auto [axis, reach] : llvm::enumerate(llvm::drop_begin(reaches, 2))) {
      Range &range = box[axis + 2];
      range.start = range.start - reach / op.getStrides()[axis];
      if (isSparse)
        range = clipped(range, emitter.shapes.of(op.getDy())[axis + 2], maxSize);
    }
    forEach(box, [&](ElementSource &, ArrayRef<Index> at) {
      task.sums.accumulate(Combiner::Add, shareOf(task, at, tap), placeOf(at, tap));
    });
  });
}

static Range scaled(const Range &range, int64_t factor, int64_t extra) {
  return {range.start * factor, range.extent * factor + extra, range.least * factor + extra,
          range.usual < 0 ? -1 : range.usual * factor + extra};
}

void UnpoolEmitter::storeResult(const Task &task) {
  Indices shape = emitter.shapes.of(op);
  Box box = task.cells;
  for (auto [axis, stride, low] : llvm::enumerate(op.getStrides(), op.getLow())) {
    Range range = scaled(box[axis + 2], stride, 0);
    range.start = range.start - low;
    box[axis + 2] = clipped(range, shape[axis + 2], 2 * (stride - 1));
  }
  emitter.emitResult(box, [&](ElementSource &, ArrayRef<Index> at) {
    Indices place(at);
    for (auto [axis, low] : llvm::enumerate(op.getLow()))
      place[axis + 2] = place[axis + 2] + low;
    return task.sums.load(builder, place);
  });
}

void UnpoolEmitter::emit() {
  Indices grid = emitter.shapes.of(op), windows = emitter.shapes.of(op.getDy());
  for (auto [axis, stride, low] : llvm::enumerate(op.getStrides(), op.getLow()))
    grid[axis + 2] = ceilDiv(grid[axis + 2] + low % stride, stride);
  // A tile is several times as thick as the windows that it shares with the next.
  constexpr int64_t leastCells = 1 << 11, mostCells = 1 << 14, anySize = 64;
  int64_t cells = 4 * halo(0);
  for (int64_t axis : llvm::drop_begin(llvm::make_range(llvm::find(order, 2), order.end())))
    cells = std::min(cells * grid[axis].constant().value_or(anySize), mostCells);
  cells = std::clamp(cells, leastCells, mostCells);
  if (!isUnrolled)
    cells = std::max<int64_t>(16 * cells / product(Indices(op.getStrides())).constant().value(),
                              anySize);
  RowTiling tiling(grid, {}, order, {.elements = cells, .neighbours = cells});

  Indices reaching = tiling.tileShape(false), owned = reaching;
  for (auto [axis, stride] : llvm::enumerate(op.getStrides())) {
    reaching[axis + 2] = reaching[axis + 2] + halo(axis);
    if (isSparse)
      reaching[axis + 2] = min(reaching[axis + 2], windows[axis + 2]);
    owned[axis + 2] = owned[axis + 2] * stride;
  }
  TileMemory memory(tiling.order);
  Type compared =
      op.getInput() && !isUnrolled ? getElementTypeOrSelf(op.getInput()) : builder.getI8Type();
  std::array slots = {memory.add(builder.getI32Type(), reaching), memory.add(compared, reaching),
                      memory.add(dtype, reaching), memory.add(dtype, owned)};
  memory.reserve(emitter);

  emitTasks(builder, tiling.tiles(), [&](ArrayRef<Index> tile, Value scratch) {
    Task task{.cells = tiling.rowsOf(tile[0])};
    Box first = task.reaching = task.windows = task.cells;
    for (auto [axis, stride, low] : llvm::enumerate(op.getStrides(), op.getLow())) {
      Range &own = task.cells[axis + 2];
      own.start = own.start + low / stride;
      first[axis + 2].start = own.start * stride;
      Range &range = task.reaching[axis + 2] = scaled(own, 1, halo(axis));
      range.start = range.start - halo(axis);
      task.windows[axis + 2] =
          clipped(range, windows[axis + 2], isSparse ? maxSize : 2 * halo(axis) + 2);
    }
    if (isSparse)
      task.reaching = task.windows;
    task.winners = slots[0].in(builder, scratch, task.reaching);
    task.largest = slots[1].in(builder, scratch, task.reaching);
    task.values = slots[2].in(builder, scratch, task.reaching);
    task.sums = slots[3].in(builder, scratch, first);
    findWinners(task);
    if (isUnrolled)
      gather(task);
    else
      scatter(task);
    storeResult(task);
  });
}

void emitUnpool(UnpoolOp unpool, KernelEmitter &emitter, const Orders &orders) {
  UnpoolEmitter(unpool, emitter, orders).emit();
}

} // namespace weft::ir
