#include "passes/nvvm/RowTeams.h"

using namespace mlir;

namespace weft::ir::nvvm {

/// About what keeps a large GPU's memory busy.
static constexpr int64_t wantedBlocks = 512;
/// A thread with fewer runs spends too much of its time in combining totals.
static constexpr int64_t usualRuns = 8;
/// A chunk gives each thread this many elements at least, and a later launch this many totals at
/// most.
static constexpr int64_t chunkElements = 64, chunksForThread = 32;

Indices RowTeams::sizesOf(ArrayRef<int64_t> axes) const {
  return llvm::map_to_vector<5>(axes, [&](int64_t axis) { return shape[axis]; });
}

Index RowTeams::teamSize() const {
  int64_t wantedThreads = wantedBlocks * blockThreads;
  int64_t held = std::clamp<int64_t>(options.unrolled / options.run, usualRuns / 2, usualRuns);
  Index usual = ceilDiv(runs, options.holdsRow ? held : usualRuns);
  if (isAcross())
    return min(powerOfTwo(min(usual, wantedThreads / max(rows, 1)), blockThreads),
               blockThreads / powerOfTwo(neighbours(), warpSize));
  // Eight threads cover whole sectors of memory. A static size lets a row stay in registers.
  Index least = rows.constant() ? max(wantedThreads / 4 / max(rows, 1), 8) : 8;
  return powerOfTwo(max(usual, min(runs, least)), blockThreads);
}

RowTeams::RowTeams(RowAxes axes, Options options) : RowAxes(std::move(axes)), options(options) {
  rows = productAlong(shape, kept);
  length = productAlong(shape, reduced);
  runs = ceilDiv(length, options.run);
  size = teamSize();
  blocks = ceilDiv(rows, blockThreads / size);

  Index most = min(length / (size * chunkElements), size * chunksForThread);
  if (options.mayCut && !(most <= 1).isTrue() && !(length < 2 * chunkElements).isTrue())
    chunks = max(min(most, wantedBlocks / max(blocks, 1)), 1);

  Index each = ceilDiv(runs, size * chunks);
  int64_t room = std::max<int64_t>(options.unrolled / options.run, 1);
  if (!options.holdsRow || !(each <= room).isTrue())
    room = std::min<int64_t>(room, options.run == 1 ? 8 : 4);
  runsInStep = std::clamp<int64_t>(each.constant().value_or(room), 1, room);
  steps = ceilDiv(each, runsInStep);
}

RowTeams::Share RowTeams::shareOf(Thread &thread, Index launchedChunks) const {
  Index teams = blockThreads / size;
  Index row = thread.block / launchedChunks * teams + (isAcross()    ? thread.number % teams
                                                       : teams.is(1) ? 0
                                                                     : thread.number / size);
  Condition isReal = (rows % teams).is(0) ? true : row < rows;
  row = rows.is(1) ? 0 : isReal.isTrue() ? row : min(row, rows - 1);
  Indices at(shape.size());
  for (auto [axis, index] : llvm::zip_equal(kept, delinearize(row, sizesOf(kept))))
    at[axis] = index;
  return {Team(thread, size, isAcross() ? teams : 1), row, thread.block % launchedChunks, isReal,
          at};
}

SmallVector<RowTeams::Point, 0> RowTeams::pointsOf(const Share &share, Index step) const {
  Indices sizes = sizesOf(reduced);
  bool staysInLine = options.hasWholeRuns &&
                     (sizes.size() == 1 || (!sizes.empty() && (sizes.back() % options.run).is(0)));
  SmallVector<Point, 0> points;
  for (int64_t number : llvm::seq(runsInStep)) {
    Index before = (share.chunk * steps + step) * runsInStep + number;
    Index run = before * size + share.team.rank();
    Index reach = ((chunks * steps - 1) * runsInStep + number + 1) * size;
    Condition isReal = (reach <= runs).isTrue() ? true : run < runs;
    Index start = (isReal.isTrue() ? run : min(run, runs - 1)) * options.run;
    for (int64_t next : llvm::seq(options.run)) {
      Point &point = points.emplace_back(Point{share.at, isReal});
      Index position = staysInLine ? start : start + next;
      if (!options.hasWholeRuns) {
        point.isReal = isReal & (position < length);
        position = min(position, length - 1);
      }
      for (auto [axis, index] : llvm::zip_equal(reduced, delinearize(position, sizes)))
        point.at[axis] = index;
      if (staysInLine)
        point.at[reduced.back()] = point.at[reduced.back()] + next;
    }
  }
  return points;
}

Scalar RowTeams::addChunks(const Share &share, const Buffer &totals, Index count, Combiner combiner,
                           Scalar own) const {
  Builder &builder = own.builder();
  Index rank = share.team.rank();
  auto add = [&](Index step, Scalars sofar) {
    return Scalars{
        combine(combiner, sofar[0], totals.load(builder, {share.row, step * size + rank}))};
  };
  return emitSteps(builder, count.is(0) ? 0 : ceilDiv(max(count - rank, 0), size), own, add)[0];
}

} // namespace weft::ir::nvvm
