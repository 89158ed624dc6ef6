// The gradient of a convolution for its filter, as an implicit GEMM whose sum runs over the points.
// A register tile's rows are pairs of an input channel and a tap, and its lanes are output
// channels. A task owns some of each, and a share of the points, which it stages a batch at a time.

#include "dialects/nest/Ops.h"
#include "dialects/weft/DTypes.h"
#include "passes/cpu/anchors/Schedules.h"
#include "passes/cpu/conv/MicroKernel.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

using namespace mlir;

namespace weft::ir {

/// A task's rows and output channels. With these, staging is a few percent of its work.
static constexpr int64_t taskRows = 384, taskChannels = 128;
/// One block of `dy` for a batch of points stays in the L1 cache.
static constexpr int64_t blockBytes = 16 << 10;

namespace {

class CorrelateEmitter {
public:
  CorrelateEmitter(CorrelateOp op, KernelEmitter &emitter, const CpuTarget &target);
  void emit();

private:
  struct Task {
    Index group;
    Range inputs, outputs;
    Value patch, block, sums;
  };

  Index window(size_t axis, Index points) {
    return (points - 1) * op.getStrides()[axis] + (kernel[axis] - 1) * op.getDilations()[axis] + 1;
  }
  void stagePatch(const Task &task, ArrayRef<Range> points);
  void stageBlock(const Task &task, ArrayRef<Range> points, Index block);
  void multiply(const Task &task, ArrayRef<Range> points, Index block);
  void storeResult(const Task &task, Index part);

  CorrelateOp op;
  KernelEmitter &emitter;
  Builder &builder;
  Type dtype;
  Indices shape, kernel;
  /// In each group.
  Index inputs, outputs;
  RegisterTile registers;
  /// For (N, C, spatial...).
  Indices patchStrides, blockStrides;
  int64_t sumStride;
};

} // namespace

static RegisterTile registersFor(Index outputs, Type dtype, const CpuTarget &target) {
  int64_t lanes = target.lanes(dtype);
  int64_t columns =
      std::clamp<int64_t>(llvm::divideCeil(outputs.constant().value_or(taskChannels), lanes), 1,
                          target.vectorRegisters > 16 ? 4 : 2);
  return RegisterTile::forBlock(ConvLanes::Channels, columns * lanes, dtype, target);
}

CorrelateEmitter::CorrelateEmitter(CorrelateOp op, KernelEmitter &emitter, const CpuTarget &target)
    : op(op), emitter(emitter), builder(emitter.builder), dtype(op.getType().getElementType()),
      shape(emitter.shapes.of(op)), kernel(ArrayRef(shape).drop_front(3)), inputs(shape[2]),
      outputs(shape[1] / op.getGroupsAttr().getInt()),
      registers(registersFor(outputs, dtype, target)) {
  sumStride = std::min<int64_t>(
      llvm::alignTo(std::max<int64_t>(outputs.constant().value_or(taskChannels), 1),
                    registers.block()),
      llvm::alignTo(taskChannels, registers.block()));
}

void CorrelateEmitter::stagePatch(const Task &task, ArrayRef<Range> points) {
  Box box(points);
  box[1] = task.inputs;
  box[1].start = task.group * inputs + task.inputs.start;
  for (auto [axis, range] : llvm::enumerate(llvm::drop_begin(box, 2))) {
    auto known = [&](int64_t count, int64_t otherwise) {
      return count > 0 ? window(axis, count).constant().value_or(otherwise) : otherwise;
    };
    range = {range.start * op.getStrides()[axis], window(axis, range.extent), known(range.least, 0),
             known(range.usual, -1)};
  }
  Buffer patch{task.patch, dtype, patchStrides, startsOf(box)};
  emitter.forEach(box, Order::rowMajor(std::ssize(box)).axes,
                  [&](ElementSource &source, ArrayRef<Index> at) {
                    patch.store(source.element(op.getInput(), at).to(dtype), at);
                  });
}

void CorrelateEmitter::stageBlock(const Task &task, ArrayRef<Range> points, Index block) {
  Box box(points);
  box[1] = pieceOf(outputs, registers.block(), task.outputs.start / registers.block() + block);
  box[1].start = task.group * outputs + box[1].start;
  Buffer staged{task.block, dtype, blockStrides, startsOf(box)};
  emitter.forEach(box, Order::channelsLast(std::ssize(box)).axes,
                  [&](ElementSource &source, ArrayRef<Index> at) {
                    staged.store(source.element(op.getDy(), at).to(dtype), at);
                  });
}

void CorrelateEmitter::multiply(const Task &task, ArrayRef<Range> points, Index block) {
  SmallVector<SumLoop> loops = {{points[0].extent, patchStrides[0], blockStrides[0]}};
  Indices rowShape = {task.inputs.extent}, rowSteps = {patchStrides[1]};
  for (auto [axis, taps] : llvm::enumerate(kernel)) {
    loops.push_back({points[axis + 2].extent, patchStrides[axis + 2] * op.getStrides()[axis],
                     blockStrides[axis + 2]});
    rowShape.push_back(taps);
    rowSteps.push_back(patchStrides[axis + 2] * op.getDilations()[axis]);
  }
  Index rows = product(rowShape);
  auto columns = llvm::map_to_vector(llvm::seq(registers.columns), [&](int64_t column) {
    return advance(builder, task.block, column * registers.lanes * bytesOf(dtype));
  });
  emitFor(builder, 0, rows, registers.pixels, [&](Index first) {
    // The last register tile may run past the end. It computes the last row again.
    auto starts = llvm::map_to_vector(llvm::seq(registers.pixels), [&](int64_t next) {
      Index offset = dot(delinearize(min(first + next, rows - 1), rowShape), rowSteps);
      return advance(builder, task.patch, offset * bytesOf(dtype));
    });
    for (auto [number, sum] :
         llvm::enumerate(emitMicroKernel(builder, registers, dtype, starts, columns, loops))) {
      auto [row, column] = std::div(static_cast<int64_t>(number), registers.columns);
      Index offset =
          (first + row) * sumStride + block * registers.block() + column * registers.lanes;
      storeAt(
          builder,
          arith::AddFOp::create(builder, loadAt(builder, sum.getType(), task.sums, offset), sum),
          task.sums, offset);
    }
  });
}

void CorrelateEmitter::storeResult(const Task &task, Index part) {
  Box box = wholeOf(shape);
  box[0] = {part, 1};
  box[1] = task.outputs;
  box[1].start = task.group * outputs + task.outputs.start;
  box[2] = task.inputs;
  Buffer sums{task.sums, dtype, {0, 1, product(kernel) * sumStride}, startsOf(box)};
  for (Index stride : rowMajorStrides(kernel))
    sums.strides.push_back(stride * sumStride);
  emitter.emitResult(box,
                     [&](ElementSource &, ArrayRef<Index> at) { return sums.load(builder, at); });
}

void CorrelateEmitter::emit() {
  Indices points = emitter.shapes.of(op.getDy());
  points[1] = 1;
  int64_t rank = std::ssize(points), wanted = blockBytes / (registers.block() * bytesOf(dtype));
  RowTiling batches(points, {}, Order::rowMajor(rank).axes,
                    {.elements = wanted, .neighbours = wanted});
  Cut channels{inputs, max(ceilDiv(inputs, max(taskRows / product(kernel), 1)), 1)};

  Indices block = batches.tileShape(false), patch = block;
  block[1] = registers.block();
  patch[1] = channels.longest();
  for (size_t axis : llvm::seq(kernel.size()))
    patch[axis + 2] = window(axis, max(patch[axis + 2], 1));
  patchStrides = rowMajorStrides(patch);
  blockStrides = denseStrides(block, Order::channelsLast(rank).axes);
  Index sumCount = roundUp(channels.longest() * product(kernel), registers.pixels) * sumStride;
  Index blockStart = TileMemory::bytesOf(dtype, patch);
  Index sumsStart = blockStart + TileMemory::bytesOf(dtype, block);
  nest::ReserveOp::create(builder, nest::Memory::Scratch, 0,
                          (sumsStart + sumCount * bytesOf(dtype)).value(builder));

  Cut shares{batches.tiles(), shape[0]};
  Indices counts = {shape[0], op.getGroupsAttr().getInt(), channels.count,
                    ceilDiv(outputs, sumStride)};
  emitTasks(builder, counts, [&](ArrayRef<Index> at, Value scratch) {
    Task task{at[1],
              channels.piece(at[2]),
              pieceOf(outputs, sumStride, at[3]),
              scratch,
              advance(builder, scratch, blockStart),
              advance(builder, scratch, sumsStart)};
    Buffer flat{task.sums, dtype, {1}};
    emitter.forEach(wholeOf(sumCount), 0, [&](ElementSource &, ArrayRef<Index> index) {
      flat.store(Scalar::constant(builder, dtype, 0), index);
    });
    Range share = shares.piece(at[0]);
    emitFor(builder, share.start, select(product(points) > 0, share.start + share.extent, 0), 1,
            [&](Index tile) {
              Box box = batches.rowsOf(tile);
              stagePatch(task, box);
              emitFor(builder, 0, ceilDiv(task.outputs.extent, registers.block()), 1,
                      [&](Index number) {
                        stageBlock(task, box, number);
                        multiply(task, box, number);
                      });
            });
    storeResult(task, at[0]);
  });
}

void emitCorrelate(CorrelateOp correlate, KernelEmitter &emitter, const CpuTarget &target) {
  if (!product(emitter.shapes.of(correlate)).is(0))
    CorrelateEmitter(correlate, emitter, target).emit();
}

} // namespace weft::ir
