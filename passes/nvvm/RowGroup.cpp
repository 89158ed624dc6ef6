// A group of kernels. A team takes its row through all the phases, and each of its threads does the
// work for the row itself, so only the reductions pass anything between threads. No value waits in
// memory for a later phase: a short row stays in registers, and a long one is computed again.
//
// Where rows are cut, each sweep is a launch of its own that leaves the chunks' totals. Each later
// launch starts by combining these.

#include "dialects/weft/DTypes.h"
#include "passes/lowering/RowPhases.h"
#include "passes/nvvm/RowTeams.h"
#include "passes/nvvm/Schedules.h"

using namespace mlir;

namespace weft::ir::nvvm {

/// These bound the elements that a thread holds, and the instructions in one step.
static constexpr int64_t maxUnrolled = 32, maxStepCost = 3072;
/// Over more steps, an `f32` sum is kept in `f64`, and a count in `i64`.
static constexpr int64_t fewSteps = 8;

namespace {

class RowGroup : RowPhases {
public:
  RowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers, const Orders &orders)
      : RowPhases(kernels, shapes), emitter(kernels.front(), shapes, buffers),
        builder(emitter.builder),
        rows(shapes.of(first.getInput()), first.getAxes(), orders.of(first.getInput()).axes) {}
  void emit();

private:
  struct Plan {
    RowTeams teams;
    /// For each reduction: its chunks' totals.
    std::map<Operation *, Buffer> totals = {};
  };
  /// One thread's state.
  struct Task {
    const Plan &plan;
    Elements &source;
    RowTeams::Share share;
    Index launch;
    std::map<Operation *, Scalar> totals = {};
  };

  RowTeams::Options widestOptions();
  Plan plan(RowTeams::Options options);
  KernelEmitter emitterOf(KernelOp kernel) { return {kernel, emitter.shapes, emitter.buffers}; }
  Scalars takeStep(Task &task, int phase, Index step, Scalars totals);
  void sweep(Task &task, int phase);
  void workOnRow(Task &task, int phase);
  Operation *emitLaunch(const Plan &plan, Elements &source, Index launch);

  KernelEmitter emitter;
  Builder &builder;
  RowAxes rows;
};

} // namespace

RowTeams::Options RowGroup::widestOptions() {
  int64_t cost = 8;
  Type widest;
  for (Member member : members) {
    for (MapOp map : member.kernel.getBody()->getOps<MapOp>())
      cost += map == member.reduce ? 1 : map.cost();
    for (Value input : member.kernel.inputs()) {
      Type dtype = getElementTypeOrSelf(input);
      if (emitter.buffers.find(input) &&
          product(emitter.shapes.of(input)).sameAs(product(rows.shape)) &&
          (!widest || bytesOf(dtype) > bytesOf(widest)))
        widest = dtype;
    }
  }
  auto unrolled = static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(std::clamp<int64_t>(maxStepCost / cost, 1, maxUnrolled)));
  if (rows.neighbourAxes > 0)
    return {.unrolled = unrolled, .holdsRow = phases > 2};
  int64_t run =
      runLength(widest ? widest : builder.getF32Type(), productAlong(rows.shape, rows.reduced));
  return {.run = std::min(run, unrolled), .unrolled = unrolled, .holdsRow = phases > 2};
}

static Type totalType(ReduceOp reduce, const RowTeams &teams) {
  bool isShort = teams.chunks.is(1) && (teams.steps <= fewSteps).isTrue();
  return isShort ? getElementTypeOrSelf(reduce.getInput()) : longTotalType(reduce);
}

RowGroup::Plan RowGroup::plan(RowTeams::Options options) {
  Plan made{RowTeams(rows, options)};
  Workspace workspace(emitter);
  for (const Member &member : members)
    if (member.reduce)
      made.totals[member.reduce] =
          made.teams.addTotals(workspace, totalType(member.reduce, made.teams));
  return made;
}

Scalars RowGroup::takeStep(Task &task, int phase, Index step, Scalars totals) {
  auto points = task.plan.teams.pointsOf(task.share, step);
  for (Member member : members) {
    if (member.phase != phase)
      continue;
    // A point that is repeated stores the same again.
    for (const RowTeams::Point &point : points) {
      Indices at = alongResult(member.kernel, point.at, 0);
      if (member.kernel.getHome() == Home::Tile)
        task.source.element(member.kernel, at);
      else
        emitterOf(member.kernel).storeResult(task.source, at);
    }
  }
  for (auto [member, total] : llvm::zip_equal(sweptIn(phase), totals)) {
    Combiner combiner = member.reduce.getCombiner();
    Scalars values;
    for (const RowTeams::Point &point : points) {
      Scalar value = task.source.element(member.reduce.getInput(), point.at);
      values.push_back(select(point.isReal, value, identityLike(value, combiner)));
    }
    total = combine(combiner, total, combineInPairs(combiner, values).to(total.dtype()));
  }
  return totals;
}

void RowGroup::sweep(Task &task, int phase) {
  const RowTeams &teams = task.plan.teams;
  SmallVector<Member> swept = sweptIn(phase);
  bool hasMaps = llvm::any_of(members, [&](const Member &own) { return own.phase == phase; });
  if (swept.empty() && !hasMaps)
    return;
  SmallVector<Combiner> combiners;
  Scalars totals;
  for (Member member : swept) {
    combiners.push_back(member.reduce.getCombiner());
    totals.push_back(Scalar::constant(builder, task.plan.totals.at(member.reduce).dtype,
                                      identityOf(combiners.back())));
  }
  Condition runs = task.source.isLive;
  if (!hasMaps && canSkip(swept))
    runs = runs & Condition(builder, isNeeded(swept, task.source, task.share.at).value());
  totals = emitSteps(builder, select(runs, teams.steps, 0), totals, [&](Index step, Scalars sofar) {
    return takeStep(task, phase, step, std::move(sofar));
  });
  if (swept.empty())
    return;

  Condition isCut = teams.chunks > 1;
  Index done = select(isCut & (task.launch > phase / 2), teams.chunks, 0);
  for (auto [member, total, combiner] : llvm::zip_equal(swept, totals, combiners))
    total = teams.addChunks(task.share, task.plan.totals.at(member.reduce), done, combiner, total);
  totals = task.share.team.combine(totals, combiners);
  emitIf(builder, isCut & task.source.isLive & task.share.isReal & (task.share.team.rank() == 0),
         [&] {
           for (auto [member, total] : llvm::zip_equal(swept, totals))
             task.plan.totals.at(member.reduce).store(total, {task.share.row, task.share.chunk});
         });
  for (auto [member, total] : llvm::zip_equal(swept, totals))
    task.totals[member.reduce] = total.to(member.reduce.getType().getElementType());
}

void RowGroup::workOnRow(Task &task, int phase) {
  Condition writes = task.source.isLive & task.share.isReal & (task.share.team.rank() == 0) &
                     (task.share.chunk == 0);
  for (Member member : members) {
    if (member.phase != phase)
      continue;
    KernelEmitter own = emitterOf(member.kernel);
    Indices at = member.reduce ? own.resultIndices(task.share.at)
                               : alongResult(member.kernel, task.share.at, 0);
    task.source.element(member.kernel, at);
    if (member.kernel.getHome() != Home::Tile)
      emitIf(builder, writes, [&] { own.storeResult(task.source, at); });
  }
}

Operation *RowGroup::emitLaunch(const Plan &plan, Elements &source, Index launch) {
  const RowTeams &teams = plan.teams;
  Condition isCut = teams.chunks > 1;
  // The last launch may have only work for each row.
  Index chunks = select(launch * 2 < phases, teams.chunks, 1);
  Index blocks = select(isCut | (launch == 0), teams.blocks * chunks, 0);
  auto grid = emitGrid(builder, emitter.place, blocks, blockThreads, [&](Thread &thread) {
    Task task{plan, source, teams.shareOf(thread, chunks), launch};
    source.touched.insert(first.getInput());
    source.given = [&](Value tensor, ArrayRef<Index> at) -> std::optional<Scalar> {
      if (auto total = task.totals.find(tensor.getDefiningOp()); total != task.totals.end())
        return total->second;
      for (Member member : members)
        if (tensor.getDefiningOp() == member.kernel)
          return source.element(member.kernel.root(), at);
      return std::nullopt;
    };
    for (int phase : llvm::seq(phases)) {
      source.isLive = !isCut | (launch == (phase + 1) / 2);
      if (phase % 2 == 0)
        sweep(task, phase);
      else
        workOnRow(task, phase);
    }
    source.given = nullptr;
  });
  forbidSpills(grid);
  assumeMultiple(builder, grid, teams.length, teams.options.run);
  return grid;
}

void RowGroup::emit() {
  if (product(emitter.shapes.of(first)).is(0))
    return;
  RowTeams::Options options = widestOptions();
  Plan widest = plan(options);
  Condition hasWholeRuns = widest.teams.length % options.run == 0;
  Plan single = hasWholeRuns.isTrue()
                    ? widest
                    : plan({.unrolled = options.unrolled, .holdsRow = options.holdsRow});
  Plan careful = plan({});
  bool isNeverCut =
      widest.teams.chunks.is(1) && single.teams.chunks.is(1) && careful.teams.chunks.is(1);

  emitFor(builder, 0, isNeverCut ? 1 : phases / 2 + 1, 1, [&](Index launch) {
    auto emitSingle = [&] {
      emitter.emitVariants([&](Elements &source) {
        return emitLaunch(source.branches ? careful : single, source, launch);
      });
    };
    if (hasWholeRuns.isTrue())
      emitSingle();
    else
      emitter.emitVariants([&](Elements &source) { return emitLaunch(widest, source, launch); },
                           hasWholeRuns, emitSingle);
  });
}

void emitRowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                  const Orders &orders) {
  RowGroup(kernels, shapes, buffers, orders).emit();
}

} // namespace weft::ir::nvvm
