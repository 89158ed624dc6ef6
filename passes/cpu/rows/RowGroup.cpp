// A group of kernels, one tile of rows at a time.
//
// A task runs all the phases, while its tile is in cache. Where rows are cut into chunks, each
// phase is a launch of its own instead, and an odd one first combines the chunks' totals, in order.

#include "passes/cpu/rows/GroupedConvs.h"
#include "passes/cpu/rows/Rows.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/RowPhases.h"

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

class RowGroup : RowPhases {
public:
  RowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers, const Orders &orders,
           const CpuTarget &target);
  void emit();

private:
  /// One task's part of the work.
  struct Task {
    Index chunk;
    Box rows, elements;
    Value memory, scratch;
  };

  void layOutMemory();
  Buffer totalsOf(const Member &member, const Task &task, Index chunk);
  void bindResults(Value tile, const Box &rows);
  Condition needsTile(ArrayRef<Member> members, const Task &task, int phase);
  void sweep(ArrayRef<Member> members, const Task &task, int phase);
  void combineChunks(ArrayRef<Member> members, const Task &task);
  void emitPhase(int phase, const Task &task);

  Shapes &shapes;
  Builder &builder;
  Buffers &buffers;
  KernelEmitter emitter;
  GroupedConvs convs;
  std::optional<RowTiling> tiling;
  std::optional<TileMemory> memory;
  /// For each kernel that has them.
  DenseMap<Operation *, TileMemory::Slot> resultSlots, totalSlots;
  /// For each sweep: whether any row of the tile is needed.
  SmallVector<TileMemory::Slot> flags;
};

} // namespace

RowGroup::RowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                   const Orders &orders, const CpuTarget &target)
    : RowPhases(kernels, shapes), shapes(shapes), builder(*shapes.builder()), buffers(buffers),
      emitter(kernels.front(), shapes, buffers), convs(shapes, buffers, orders, target) {
  SmallVector<int64_t> order = orders.of(first.getInput()).axes;
  bool staysInCache =
      phases > 2 || llvm::any_of(members, [](const Member &member) { return member.phase == 0; });
  if (std::optional<Tiles> tasks = convs.addSource(kernels, first.getAxes()))
    tiling.emplace(*tasks, first.getAxes(), order);
  else
    tiling.emplace(shapes.of(first.getInput()), first.getAxes(), order,
                   staysInCache ? severalSweeps : oneSweep);
  memory.emplace(order);
}

/// The dtype in which the totals of blocks are combined.
static Type totalType(ReduceOp reduce, Shapes &shapes) {
  Index length = productAlong(shapes.of(reduce.getInput()), reduce.getAxes());
  return (length <= shortSum).isTrue() ? reduce.getType().getElementType() : longTotalType(reduce);
}

void RowGroup::layOutMemory() {
  for (Member &member : members) {
    if (member.reduce)
      totalSlots[member.kernel] =
          memory->add(totalType(member.reduce, shapes), tiling->tileShape(false), tiling->chunks());
    if (member.kernel.getHome() == Home::Tile)
      resultSlots[member.kernel] = memory->add(member.kernel.getType().getElementType(),
                                               tiling->tileShape(member.phase % 2 == 0));
  }
  for (int phase = 0; phase < phases; phase += 2)
    flags.push_back(
        memory->add(builder.getI32Type(), Indices(tiling->order.size(), 1), tiling->chunks()));
}

Buffer RowGroup::totalsOf(const Member &member, const Task &task, Index chunk) {
  TileMemory::Slot slot = totalSlots.at(member.kernel);
  slot.offset = slot.offset + chunk * TileMemory::bytesOf(slot.dtype, tiling->tileShape(false));
  return slot.in(builder, task.memory, task.rows);
}

void RowGroup::bindResults(Value tile, const Box &rows) {
  for (Member &member : members) {
    if (member.kernel.getHome() != Home::Tile)
      continue;
    Buffer buffer = resultSlots.at(member.kernel).in(builder, tile, rows);
    buffer.strides = alongResult(member.kernel, buffer.strides, 0);
    buffer.origin = alongResult(member.kernel, buffer.origin, 0);
    buffers.bind(member.kernel, buffer);
  }
}

/// Whether the tile has a row that any of the reductions needs.
Condition RowGroup::needsTile(ArrayRef<Member> swept, const Task &task, int phase) {
  if (!canSkip(swept))
    return true;
  TileMemory::Slot slot = flags[phase / 2];
  slot.offset = slot.offset + task.chunk * WEFT_ALIGNMENT;
  return emitter.holdsAnywhere(
      task.rows, tiling->order, advance(builder, task.memory, slot.offset),
      [&](ElementSource &source, ArrayRef<Index> at) { return isNeeded(swept, source, at); });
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
  emitIf(builder, needsTile(swept, task, phase), [&] {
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
    if (convs.has(member.kernel)) {
      convs.emit(member.kernel, task.elements, task.scratch);
      continue;
    }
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
  if (SmallVector<Member> swept = sweptIn(phase); !swept.empty())
    sweep(swept, task, phase);
}

void RowGroup::emit() {
  layOutMemory();
  Index chunks = tiling->chunks();
  Condition isCut = chunks > 1;
  // To plan their work, the convs need the strides of what they read, but not yet its address.
  if (convs.hasAny()) {
    bindResults(builder.pure<LLVM::ZeroOp>(LLVM::LLVMPointerType::get(builder.getContext())),
                tiling->rowsOf(0));
    for (Member &member : members)
      convs.addSink(member.kernel);
  }
  TaskMemory tiles = memory->reserve(emitter, isCut, tiling->tiles(), convs.scratchBytes());
  emitFor(builder, 0, select(isCut, phases, 1), 1, [&](Index launch) {
    Index count = chunks.is(1) ? 1 : select(launch % 2 == 0, chunks, 1);
    emitTasks(builder, {tiling->tiles(), count}, [&](ArrayRef<Index> at, Value scratch) {
      Task task{at[1], tiling->rowsOf(at[0]), tiling->boxOf(at[0], at[1]),
                tiles.addressFor(builder, at[0], scratch), scratch};
      bindResults(task.memory, task.rows);
      for (int phase : llvm::seq(phases))
        emitIf(builder, !isCut | (launch == phase), [&] { emitPhase(phase, task); });
    });
  });
}

void emitRowGroup(ArrayRef<KernelOp> kernels, Shapes &shapes, Buffers &buffers,
                  const Orders &orders, const CpuTarget &target) {
  RowGroup(kernels, shapes, buffers, orders, target).emit();
}

} // namespace weft::ir
