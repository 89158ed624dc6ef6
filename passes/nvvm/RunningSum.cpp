// A team goes along its row. At each step its threads add up their runs, and a scan over the team
// says what comes before each. Where rows are cut, a first launch finds only the chunks' totals.

#include "passes/nvvm/RowTeams.h"
#include "passes/nvvm/Schedules.h"

using namespace mlir;

namespace weft::ir::nvvm {

static constexpr int64_t run = 4;

void emitRunningSum(RunningSumOp sum, KernelEmitter &emitter, const Orders &orders) {
  Builder &builder = emitter.builder;
  auto axis = static_cast<int64_t>(sum.getAxis());
  Indices shape = emitter.shapes.of(sum);
  Type dtype = sum.getType().getElementType();
  RowTeams teams({shape, axis, orders.of(sum.getInput()).axes},
                 {.run = run, .hasWholeRuns = (shape[axis] % run).is(0), .unrolled = run});
  Workspace workspace(emitter);
  Buffer totals = teams.addTotals(workspace, dtype);

  auto emitThread = [&](Thread &thread, Elements &source, Condition isLast) {
    RowTeams::Share share = teams.shareOf(thread, teams.chunks);
    auto takeStep = [&](Index step, Scalars carried) {
      auto points = teams.pointsOf(share, step);
      Scalars sums;
      for (const RowTeams::Point &point : points) {
        Scalar value = source.element(sum.getInput(), point.at);
        value = select(point.isReal, value, value.like(0));
        sums.push_back(sums.empty() ? value : sums.back() + value);
      }
      Team::Scan scan = share.team.scan(sums.back());
      Scalar before = carried[0] + scan.before;
      size_t together = teams.options.hasWholeRuns ? run : 1;
      for (size_t first = 0; first < points.size(); first += together)
        emitIf(builder, isLast & share.isReal & points[first].isReal, [&] {
          for (size_t own : llvm::seq(first, first + together))
            emitter.storeAnchor(source, points[own].at, before + sums[own]);
        });
      return Scalars{carried[0] + scan.total};
    };
    Scalar start = Scalar::constant(builder, dtype, 0);
    if (!teams.chunks.is(1))
      start = share.team.combine(
          teams.addChunks(share, totals, select(isLast, share.chunk, 0), Combiner::Add, start),
          Combiner::Add)[0];
    Scalar total = emitSteps(builder, teams.steps, start, takeStep)[0];
    emitIf(builder, !isLast & share.isReal & (share.team.rank() == 0),
           [&] { totals.store(total, {share.row, share.chunk}); });
  };

  Index launches = select(teams.chunks > 1, 2, 1);
  emitFor(builder, 0, launches, 1, [&](Index launch) {
    emitter.emitVariants([&](Elements &source) {
      return emitGrid(builder, emitter.place, teams.blocks * teams.chunks, blockThreads,
                      [&](Thread &thread) { emitThread(thread, source, launch + 1 == launches); });
    });
  });
}

} // namespace weft::ir::nvvm
