#include "passes/cpu/tiling/RowTiling.h"

using namespace mlir;

namespace weft::ir {

/// Pieces of the innermost axis start on a cache line, and hold whole vectors.
static constexpr int64_t innerUnit = 32;
/// Inner axes with no more elements than this are not cut, so that their sizes stay static.
static constexpr int64_t shortRun = 64;
/// A chunk is worth handing to another thread.
static constexpr int64_t leastChunk = 1 << 15;

Range Cut::piece(Index number) const {
  if (count.is(1))
    return {0, size};
  if (step)
    return pieceOf(size, *step, number, usualStep);
  Index units = size / unit, each = units / count, longer = units % count;
  Index start = (number * each + (longer.is(0) ? 0 : min(number, longer))) * unit;
  Index extent = each * unit;
  if (!longer.is(0))
    extent = extent + select(number < longer, unit, 0);
  if (!(size % unit).is(0))
    extent = extent + select(number == count - 1, size % unit, 0);
  std::optional<int64_t> least = (each * unit).constant();
  return {start, extent, least.value_or(0), least.value_or(size.constant().value_or(-1))};
}

Index Cut::longest() const {
  return count.is(1) ? size : step ? *step : ceilDiv(size / unit, count) * unit + size % unit;
}

/// Fills `room` from the innermost of `axes` outward. The last `inner` of them are the innermost
/// ones of all.
void RowTiling::cut(ArrayRef<int64_t> axes, Index room, size_t inner) {
  Index run = 1;
  for (auto [depth, axis] : llvm::enumerate(llvm::reverse(axes))) {
    Cut &own = cuts[axis];
    run = run * own.size;
    own.unit = depth == 0 && inner > 0 ? innerUnit : 1;
    if (!(depth < inner && (run <= shortRun).isTrue()))
      own.count = max(min(ceilDiv(own.size, room), own.size / own.unit), 1);
    room = max(room / max(own.longest(), 1), 1);
  }
}

RowTiling::RowTiling(ArrayRef<Index> shape, ArrayRef<int64_t> axes, ArrayRef<int64_t> order,
                     Limits limits)
    : RowAxes(shape, axes, order), order(order),
      cuts(llvm::map_to_vector<5>(shape, [](Index size) { return Cut{size}; })) {
  Index length = max(productAlong(shape, reduced), 1);
  cut(kept, max(max(limits.elements / length, min(neighbours(), limits.neighbours)), limits.rows),
      neighbourAxes);

  // What a tile holds at most, even where its sizes are dynamic.
  Index most = max(length * (neighbourAxes > 0 ? 2 * limits.neighbours : 1), limits.elements);
  if (limits.whole == INT64_MAX || (most <= limits.whole).isTrue())
    return;
  Index rows = max(product(tileShape(false)), 1);
  Condition isCut = (tiles() < wantedTasks) & (rows * length > limits.whole);
  if (isCut.isFalse())
    return;
  Index chunk = max(ceilDiv(length, ceilDiv(wantedTasks, tiles())), ceilDiv(leastChunk, rows));
  cut(reduced, select(isCut, chunk, length), innerReduced);
}

RowTiling::RowTiling(const Tiles &tasks, ArrayRef<int64_t> axes, ArrayRef<int64_t> order)
    : RowAxes(tasks.shape, axes, order), order(order) {
  for (auto [axis, size, step, usual] : llvm::enumerate(tasks.shape, tasks.extents, tasks.usual))
    cuts.push_back({size, step.sameAs(size) ? 1 : max(tasks.count(axis), 1), 1, step, usual});
}

Indices RowTiling::counts(ArrayRef<int64_t> axes) const {
  return llvm::map_to_vector<5>(axes, [&](int64_t axis) { return cuts[axis].count; });
}

void RowTiling::place(Box &box, ArrayRef<int64_t> axes, Index number) const {
  for (auto [axis, piece] : llvm::zip_equal(axes, delinearize(number, counts(axes))))
    box[axis] = cuts[axis].piece(piece);
}

Box RowTiling::rowsOf(Index tile) const {
  Box box(cuts.size(), Range{0, 1});
  place(box, kept, tile);
  return box;
}

Box RowTiling::boxOf(Index tile, Index chunk) const {
  Box box = rowsOf(tile);
  place(box, reduced, chunk);
  return box;
}

Indices RowTiling::tileShape(bool isWhole) const {
  Indices shape(cuts.size(), 1);
  for (int64_t axis : kept)
    shape[axis] = cuts[axis].longest();
  for (int64_t axis : reduced)
    shape[axis] = isWhole ? cuts[axis].size : 1;
  return shape;
}

} // namespace weft::ir
