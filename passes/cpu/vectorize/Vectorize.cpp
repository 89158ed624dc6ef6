// The loops around a nest's body: tasks, tiles, vectors, and the branch between the interior, which
// needs no bounds logic, and the border.

#include "passes/Checkpoint.h"
#include "passes/Passes.h"
#include "passes/cpu/vectorize/Accumulators.h"
#include "passes/cpu/vectorize/Batch.h"
#include "passes/cpu/vectorize/Shuffles.h"
#include "passes/lowering/Loops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_VECTORIZE
#include "passes/Passes.h.inc"

/// About the instructions in a task: enough to be worth handing to another thread.
static constexpr int64_t taskCost = 50'000;
/// In a transpose each lane reads its own cache line, which must last until the next rows use it.
static constexpr int64_t transposedTile = 64;
/// How many vectors are combined in registers, before the totals in memory: along the vector axis,
/// and along the reuse axis, where each is a stream for the prefetcher.
static constexpr int64_t vectorsInRun = 64, rowsInRun = 8;

namespace {
struct Span {
  Index start, stop;
};
using Spans = SmallVector<Span, 5>;

/// Replaces nests. It leaves them, and those that it makes on the way, in `leftovers`.
struct Vectorizer {
  /// Without `hasInterior`, the border's code serves for all.
  void emit(nest::ForEachOp nest, bool hasInterior = true);

  Builder &builder;
  const CpuTarget &target;
  SmallVector<Operation *> leftovers = {};
};

class VectorLoops {
public:
  VectorLoops(Vectorizer &vectorizer, const NestPlan &plan, ArrayRef<Span> spans, bool hasInterior)
      : vectorizer(vectorizer), builder(vectorizer.builder), plan(plan),
        batch(Batch::of(plan, vectorizer.target)), spans(spans), scopes(builder, spans.size()),
        stages(hasInterior ? findInteriorStages(plan) : decltype(stages)()),
        general(builder, plan, scopes, {}), accumulators(builder, plan, general) {}

  void emit(unsigned axis = 0) {
    if (axis == spans.size())
      return plan.accumulates ? emitRuns() : emitVectorLoop();
    if (axis == plan.vectorAxis || axis == plan.reuseAxis)
      return emit(axis + 1);
    if (!batch || batch->axis != axis)
      return emitLoop(axis, [&] { emit(axis + 1); });
    inRuns(axis, batch->steps, [&] {
      vectorizer.emit(batch->emitNest(builder, scopes, spans[axis].start), !batch->isLong());
      emitLoop(axis, [&] {
        batch->recall(builder, scopes);
        emit(axis + 1);
      });
    });
  }

private:
  void emitLoop(unsigned axis, function_ref<void()> body) {
    emitFor(builder, spans[axis].start, spans[axis].stop, 1,
            [&](Index position) { scopes.inLoop(axis, position, body); });
  }

  /// Runs `body` with the span of `axis` cut down to each run of `length` in turn.
  void inRuns(std::optional<unsigned> axis, int64_t length, function_ref<void()> body) {
    if (!axis)
      return body();
    Span whole = spans[*axis];
    bool isEven = ((whole.stop - whole.start) % length).is(0);
    emitFor(builder, whole.start, whole.stop, length, [&](Index start) {
      spans[*axis] = {start, isEven ? start + length : min(start + length, whole.stop)};
      body();
    });
    spans[*axis] = whole;
  }

  void emitRuns() {
    inRuns(plan.reuseAxis, rowsInRun, [&] {
      if (!plan.combinesLanes)
        return emitVectorLoop();
      inRuns(plan.vectorAxis, vectorsInRun * plan.lanes,
             [&] { accumulators.run([&] { emitVectorLoop(); }); });
    });
  }

  void emitVectorLoop() {
    Index extent(builder, nest::ForEachOp(plan.nest).getExtents()[plan.vectorAxis]);
    bool isWhole = plan.lanes == 1 || (extent.constant() && (extent % plan.lanes).is(0));
    Span span = spans[plan.vectorAxis];
    emitFor(builder, span.start, span.stop, plan.lanes, [&](Index next) {
      // The last vector moves back and computes some points again, so nothing needs a mask.
      Index position = isWhole ? next : min(next, extent - plan.lanes);
      if (plan.accumulates && !isWhole)
        accumulators.freshLanes = lanesFrom(builder, plan.lanes, next - position);
      scopes.inLoop(plan.vectorAxis, position, [&] {
        if (plan.accumulates && !plan.combinesLanes)
          accumulators.run([&] { emitVector(); });
        else
          emitVector();
      });
    });
  }

  void emitVector() {
    if (stages.empty())
      return emitEffects(general);
    VectorBody interior(builder, plan, scopes, stages);
    emitIf(builder, !emitInterior(interior, stages),
           [&] { scopes.inBranch([&] { emitEffects(general); }); });
  }

  /// Returns whether the vector was in the interior, and so is done.
  Condition emitInterior(VectorBody &body, ArrayRef<SmallVector<Operation *>> left) {
    if (left.empty()) {
      emitEffects(body);
      return true;
    }
    Condition isInside = body.emitIsInterior(left.front());
    if (isInside.isFalse())
      return false;
    auto branch = scf::IfOp::create(builder, builder.getI1Type(), isInside.value(builder),
                                    /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(builder, Condition(false).value(builder));
    builder.setInsertionPointToEnd(branch.thenBlock());
    scopes.inBranch([&] {
      scf::YieldOp::create(builder, emitInterior(body, left.drop_front()).value(builder));
    });
    return {builder, branch.getResult(0)};
  }

  void emitEffects(VectorBody &body) {
    if (plan.reuseAxis)
      emitLoop(*plan.reuseAxis, [&] { body.emitEffects(accumulators); });
    else
      body.emitEffects(accumulators);
  }

  Vectorizer &vectorizer;
  Builder &builder;
  const NestPlan &plan;
  std::optional<Batch> batch;
  Spans spans;
  Scopes scopes;
  SmallVector<SmallVector<Operation *>> stages;
  VectorBody general;
  Accumulators accumulators;
};
} // namespace

/// The extents of one task's tile, filled from the innermost loop outward.
static Indices chooseTile(const NestPlan &plan, ArrayRef<Index> extents) {
  Indices tile(extents.size());
  Index room = std::max<int64_t>(taskCost / plan.cost, 1);
  auto fill = [&](unsigned axis, Index limit, int64_t step) {
    Index steps = ceilDiv(extents[axis], step);
    Index even = ceilDiv(steps, ceilDiv(steps, limit));
    tile[axis] = even * step;
    room = max(room / even, 1);
  };
  if (plan.reuseAxis)
    fill(*plan.reuseAxis, plan.reuseTile, 1);
  fill(plan.vectorAxis, plan.transposes ? std::max<int64_t>(transposedTile / plan.lanes, 1) : room,
       plan.lanes);
  for (auto axis = static_cast<unsigned>(extents.size()); axis-- > 0;)
    if (axis != plan.vectorAxis && axis != plan.reuseAxis)
      fill(axis, room, 1);
  return tile;
}

/// Runs `body` on the whole of the plan's nest, or on each of its tiles as a task.
static void emitTiles(Builder &builder, const NestPlan &plan,
                      function_ref<void(ArrayRef<Span>)> body) {
  nest::ForEachOp nest = plan.nest;
  Indices extents = indicesOf(builder, nest.getExtents());
  Spans spans = llvm::map_to_vector<5>(extents, [](Index extent) { return Span{0, extent}; });
  if (nest->getParentOfType<nest::LaunchOp>())
    return body(spans);
  Indices tile = extents.empty() ? extents : chooseTile(plan, extents), counts;
  for (auto [extent, size] : llvm::zip_equal(extents, tile))
    counts.push_back(ceilDiv(extent, size));
  emitTasks(builder, counts, [&](ArrayRef<Index> at, Value) {
    for (auto [span, number, size] : llvm::zip_equal(spans, at, tile))
      span = {number * size, min(number * size + size, span.stop)};
    body(spans);
  });
}

static void emitScalarLoops(Builder &builder, nest::ForEachOp nest) {
  NestPlan plan{.nest = nest, .cost = std::ssize(nest.getBody()->getOperations())};
  plan.vectorAxis = std::max<size_t>(nest.getExtents().size(), 1) - 1;
  emitTiles(builder, plan, [&](ArrayRef<Span> spans) {
    auto lengths = llvm::map_to_vector(spans, [](Span span) { return span.stop - span.start; });
    emitLoops(builder, lengths, [&](ArrayRef<Index> at) {
      IRMapping mapping;
      for (auto [axis, span, offset] : llvm::zip_equal(nest.getBody()->getArguments(), spans, at))
        mapping.map(axis, (span.start + offset).value(builder));
      for (Operation &op : *nest.getBody())
        builder.clone(op, mapping);
    });
  });
}

void Vectorizer::emit(nest::ForEachOp nest, bool hasInterior) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(nest);
  builder.setLoc(nest.getLoc());
  leftovers.push_back(nest);
  if (nest.getScalar())
    return emitScalarLoops(builder, nest);
  NestPlan plan = planNest(builder, nest, target, leftovers);
  auto emitVectorLoops = [&](ArrayRef<Span> spans) {
    VectorLoops(*this, plan, spans, hasInterior).emit();
  };
  emitIf(
      builder, plan.applies, [&] { emitTiles(builder, plan, emitVectorLoops); },
      [&] { emitScalarLoops(builder, nest); });
}

/// Nothing else orders a streaming store before the signal that its task is done.
static void fenceStreamingStores(Builder &builder, nest::LaunchOp launch) {
  auto stopAtOne = [](LLVM::StoreOp store) {
    return store.getNontemporal() ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!launch.walk(stopAtOne).wasInterrupted())
    return;
  builder.setInsertionPointToEnd(launch.getBody());
  LLVM::CallIntrinsicOp::create(builder, builder.getStringAttr("llvm.x86.sse.sfence"),
                                ValueRange());
}

namespace {
struct Vectorize : impl::VectorizeBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    FailureOr<CpuTarget> cpu = scheduleTarget(target, function.getLoc());
    if (failed(cpu))
      return signalPassFailure();
    SmallVector<nest::ForEachOp> nests;
    function.walk([&](nest::ForEachOp nest) { nests.push_back(nest); });
    if (nests.empty())
      return;

    Builder builder(function.getLoc(), function.front());
    Vectorizer vectorizer{builder, *cpu};
    for (nest::ForEachOp nest : nests) {
      if (!mayContinue(nest))
        return signalPassFailure();
      vectorizer.emit(nest);
    }
    if (!function.getOps<nest::StreamedOp>().empty())
      function.walk([&](nest::LaunchOp launch) { fenceStreamingStores(builder, launch); });
    for (Operation *nest : vectorizer.leftovers)
      nest->erase();
    eraseDeadOps(function);
  }
};
} // namespace

} // namespace weft::ir
