// A group of kernels, one tile of rows at a time. The work falls into phases:
//
//   even  sweeps over the elements: maps of the whole tile, then one nest for all the reductions;
//   odd   work for each row: the reductions' epilogues, and the maps that follow from them.
//
// A task runs all the phases, while its tile is in cache. Where rows are cut into chunks, each
// phase is a launch of its own instead, and an odd one first combines the chunks' totals, in order.

#include "dialects/weft/DTypes.h"
#include "passes/cpu/rows/RowTiling.h"
#include "passes/cpu/rows/Rows.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

/// With one sweep, a tile need only be worth a task, and read long runs of memory.
static constexpr RowTiling::Limits oneSweep = {
    .elements = 1 << 16, .neighbours = 1 << 10, .whole = 1 << 16};
/// With several it stays in the L1 cache, and is left whole if it fits the L2 or not much more.
static constexpr RowTiling::Limits severalSweeps = {
    .elements = 1 << 12, .neighbours = 1 << 6, .whole = 1 << 18};
/// A longer `f32` sum is kept in `f64`.
static constexpr int64_t shortSum = 128;

namespace {

class RowGroup {
public:
  RowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers, const Orders &orders);
  void emit();

private:
  struct Member {
    KernelOp kernel;
    ReduceOp reduce;
    /// The phase in which its result is stored, and that in which its `reduce` sweeps.
    int phase = 0, sweep = -1;
    TileMemory::Slot result, totals;
  };
  /// One task's part of the work.
  struct Task {
    Index chunk;
    Box rows, elements;
    Value memory;
  };

  int latestPhase(Value value, DenseSet<Value> &seen) const;
  void assignPhases();
  void layOutMemory();
  Buffer totalsOf(const Member &member, const Task &task, Index chunk);
  void bindResults(const Task &task);
  Condition isNeeded(ArrayRef<Member> members, const Task &task, int phase);
  void sweep(ArrayRef<Member> members, const Task &task, int phase);
  void combineChunks(ArrayRef<Member> members, const Task &task);
  void emitPhase(int phase, const Task &task);
  SmallVector<Member, 0> sweptIn(int phase) const {
    return llvm::filter_to_vector<0>(members,
                                     [&](const Member &own) { return own.sweep == phase; });
  }

  Shapes &shapes;
  Builder &builder;
  Buffers &buffers;
  KernelEmitter emitter;
  SmallVector<Member, 0> members;
  ReduceOp first;
  int phases = 0;
  std::optional<RowTiling> tiling;
  std::optional<TileMemory> memory;
  /// For each sweep: whether any row of the tile is needed.
  SmallVector<TileMemory::Slot> flags;
};

} // namespace

RowGroup::RowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                   const Orders &orders)
    : shapes(shapes), builder(*shapes.builder()), buffers(buffers),
      emitter(kernels.front(), shapes, buffers) {
  for (KernelOp kernel : kernels) {
    members.push_back({kernel, cast_or_null<ReduceOp>(kernel.anchor(shapes).getOperation())});
    // A count says little about how the data lies.
    if (ReduceOp own = members.back().reduce;
        own && (!first || first.getType().getElementType().isInteger()))
      first = own;
  }
  assignPhases();
  bool staysInCache =
      phases > 2 || llvm::any_of(members, [](const Member &member) { return member.phase == 0; });
  tiling.emplace(shapes.of(first.getInput()), first.getAxes(), orders.of(first.getInput()).axes,
                 staysInCache ? severalSweeps : oneSweep);
  memory.emplace(*tiling);
}

/// The last phase that stores something from which `value` is computed, or 0.
int RowGroup::latestPhase(Value value, DenseSet<Value> &seen) const {
  for (const Member &member : members)
    if (value.getDefiningOp() == member.kernel)
      return member.phase;
  Operation *op = value.getDefiningOp();
  if (!op || !isa<KernelOp>(op->getParentOp()) || !seen.insert(value).second)
    return 0;
  int latest = 0;
  for (Value operand : op->getOperands())
    latest = std::max(latest, latestPhase(operand, seen));
  return latest;
}

void RowGroup::assignPhases() {
  auto after = [&](Value value, int parity) {
    DenseSet<Value> seen;
    int latest = latestPhase(value, seen);
    return latest + (latest + parity) % 2;
  };
  for (Member &member : members) {
    ArrayRef<int64_t> rows = member.kernel.getRows().value();
    bool isWhole = llvm::any_of(first.getAxes(), [&](int64_t axis) { return rows[axis] >= 0; });
    if (member.reduce)
      member.sweep = after(member.reduce, 0);
    member.phase = std::max(after(member.kernel.root(), isWhole ? 0 : 1), member.sweep + 1);
    phases = std::max(phases, member.phase + 1);
  }
}

/// The dtype in which the totals of blocks are combined.
static Type totalType(ReduceOp reduce, Shapes &shapes) {
  Type dtype = reduce.getType().getElementType();
  Index length = productAlong(shapes.of(reduce.getInput()), reduce.getAxes());
  if (isa<IntegerType>(dtype) || reduce.getCombiner() != Combiner::Add ||
      (length <= shortSum).isTrue())
    return dtype;
  return promote(dtype, Float64Type::get(dtype.getContext()));
}

void RowGroup::layOutMemory() {
  for (Member &member : members) {
    if (member.reduce)
      member.totals =
          memory->add(totalType(member.reduce, shapes), tiling->tileShape(false), tiling->chunks());
    if (member.kernel.getHome() == Home::Tile)
      member.result = memory->add(member.kernel.getType().getElementType(),
                                  tiling->tileShape(member.phase % 2 == 0));
  }
  for (int phase = 0; phase < phases; phase += 2)
    flags.push_back(
        memory->add(builder.getI32Type(), Indices(tiling->order.size(), 1), tiling->chunks()));
}

Buffer RowGroup::totalsOf(const Member &member, const Task &task, Index chunk) {
  TileMemory::Slot slot = member.totals;
  slot.offset = slot.offset + chunk * TileMemory::bytesOf(slot.dtype, tiling->tileShape(false));
  return slot.in(builder, task.memory, task.rows);
}

/// `values`, one for each axis of the domain, at the axes of the kernel's result that run with
/// them.
template <typename List>
static List alongResult(KernelOp kernel, const List &values, typename List::value_type otherwise) {
  List moved(kernel.getType().getRank(), otherwise);
  for (auto [axis, value] : llvm::zip_equal(kernel.getRows().value(), values))
    if (axis >= 0)
      moved[axis] = value;
  return moved;
}

void RowGroup::bindResults(const Task &task) {
  for (Member &member : members) {
    if (member.kernel.getHome() != Home::Tile)
      continue;
    Buffer buffer = member.result.in(builder, task.memory, task.rows);
    buffer.strides = alongResult(member.kernel, buffer.strides, 0);
    buffer.origin = alongResult(member.kernel, buffer.origin, 0);
    buffers.bind(member.kernel, buffer);
  }
}

/// Whether the tile has a row that any of the reductions needs.
Condition RowGroup::isNeeded(ArrayRef<Member> swept, const Task &task, int phase) {
  if (!llvm::all_of(swept, [](Member member) { return member.reduce.getNeeded(); }))
    return true;
  TileMemory::Slot slot = flags[phase / 2];
  slot.offset = slot.offset + task.chunk * WEFT_ALIGNMENT;
  return emitter.holdsAnywhere(task.rows, tiling->order, advance(builder, task.memory, slot.offset),
                               [&](ElementSource &source, ArrayRef<Index> at) {
                                 Scalar any(builder, false);
                                 for (Member member : swept)
                                   any =
                                       any | source.broadcastElement(member.reduce.getNeeded(),
                                                                     shapes.of(member.reduce), at);
                                 return any;
                               });
}

void RowGroup::sweep(ArrayRef<Member> swept, const Task &task, int phase) {
  auto totals = llvm::map_to_vector<0>(
      swept, [&](const Member &member) { return totalsOf(member, task, task.chunk); });
  emitter.forEach(task.rows, tiling->order, [&](ElementSource &, ArrayRef<Index> at) {
    for (auto [member, own] : llvm::zip_equal(swept, totals))
      own.store(
          Scalar::constant(builder, own.dtype, identityOf(ReduceOp(member.reduce).getCombiner())),
          at);
  });
  emitIf(builder, isNeeded(swept, task, phase), [&] {
    emitter.forEach(task.elements, tiling->order, [&](ElementSource &source, ArrayRef<Index> at) {
      for (auto [member, own] : llvm::zip_equal(swept, totals)) {
        ReduceOp reduce = member.reduce;
        own.accumulate(reduce.getCombiner(), source.element(reduce.getInput(), at), at);
      }
    });
  });
}

void RowGroup::combineChunks(ArrayRef<Member> swept, const Task &task) {
  if (swept.empty() || tiling->chunks().is(1))
    return;
  emitFor(builder, 1, tiling->chunks(), 1, [&](Index chunk) {
    auto buffersOf = [&](Index number) {
      return llvm::map_to_vector<0>(swept,
                                    [&](const Member &own) { return totalsOf(own, task, number); });
    };
    auto from = buffersOf(chunk), to = buffersOf(0);
    emitter.forEach(task.rows, tiling->order, [&](ElementSource &, ArrayRef<Index> at) {
      for (auto [member, part, total] : llvm::zip_equal(swept, from, to))
        total.accumulate(ReduceOp(member.reduce).getCombiner(), part.load(builder, at), at);
    });
  });
}

void RowGroup::emitPhase(int phase, const Task &task) {
  if (phase > 0)
    combineChunks(sweptIn(phase - 1), task);
  for (Member &member : members) {
    if (member.phase != phase)
      continue;
    builder.setLoc(member.kernel.getLoc());
    KernelEmitter own(member.kernel, shapes, buffers);
    if (!member.reduce) {
      own.emitResult(
          alongResult(member.kernel, phase % 2 == 0 ? task.elements : task.rows, {0, 1}));
      continue;
    }
    Buffer totals = totalsOf(member, task, 0);
    own.emitResult(task.rows, [&](ElementSource &, ArrayRef<Index> at) {
      return totals.load(builder, at).to(member.reduce.getType().getElementType());
    });
  }
  if (SmallVector<Member, 0> swept = sweptIn(phase); !swept.empty())
    sweep(swept, task, phase);
}

void RowGroup::emit() {
  layOutMemory();
  Index chunks = tiling->chunks();
  Condition isCut = chunks > 1;
  TaskMemory tiles = memory->reserve(emitter, isCut);
  emitFor(builder, 0, select(isCut, phases, 1), 1, [&](Index launch) {
    Index count = chunks.is(1) ? 1 : select(launch % 2 == 0, chunks, 1);
    emitTasks(builder, {tiling->tiles(), count}, [&](ArrayRef<Index> at, Value scratch) {
      Task task{at[1], tiling->rowsOf(at[0]), tiling->boxOf(at[0], at[1]),
                tiles.addressFor(builder, at[0], scratch)};
      bindResults(task);
      for (int phase : llvm::seq(phases))
        emitIf(builder, !isCut | (launch == phase), [&] { emitPhase(phase, task); });
    });
  });
}

void emitRowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                  const Orders &orders) {
  RowGroup(kernels, shapes, buffers, orders).emit();
}

} // namespace weft::ir
