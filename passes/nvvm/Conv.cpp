// A convolution as an implicit GEMM. While the warps multiply one stage, the next is on its way to
// a second buffer, with every map before the conv applied. At the end the sums go through shared
// memory too, so that the maps after the conv store them in the result's own order.

#include "dialects/weft/Convs.h"
#include "passes/nvvm/Schedules.h"
#include "passes/nvvm/Team.h"
#include "passes/nvvm/WarpTile.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;

namespace weft::ir::nvvm {

static constexpr int64_t threads = ConvTiles::warps * warpSize;
/// So many of a thread's loads are in flight at once.
static constexpr int64_t unitsAtOnce = 4;

namespace {

class ConvEmitter {
public:
  ConvEmitter(TiledConvOp conv, KernelEmitter &emitter, const Orders &orders);
  void emit();

private:
  struct Block {
    Thread &thread;
    Elements &source;
    /// The tile's first pixel.
    Indices start;
    Index group, firstColumn;
    /// In the packed filter.
    Indices filterAt;
  };

  Indices withChannel(ArrayRef<Index> pixel, Index channel) const;
  void forItems(const Block &block, int64_t count, int64_t unrolled,
                function_ref<void(Index item, Condition isReal)> body);
  Scalars loadUnit(const Block &block, ArrayRef<Index> pixel, Index number);
  void stagePatch(const Block &block, const SharedArray &memory, Index stage, Index start);
  void stageFilter(const Block &block, const SharedArray &memory, Index stage, Index start);
  Condition locate(const Block &block, Index row, Index column, Indices &at);
  Condition isNeeded(const Block &block);
  void storeSums(const Block &block, const WarpTile &warp, ArrayRef<Scalar> sums);
  void emitBlock(Thread &thread, Elements &source);

  TiledConvOp conv;
  KernelEmitter &emitter;
  Builder &builder;
  ConvTiles tiles;
  int64_t channelAxis, unit;
  bool isChannelsLast;
  /// The sizes along the tile's axes.
  Indices input, output;
  /// In each group.
  Index inputChannels, outputChannels;
  /// The stages count over the kernel's axes that are not folded, and then over the channels.
  Indices stages;
  /// The blocks count over the tiles along each axis, the groups, and a group's columns.
  Indices blocks;
};

} // namespace

ConvEmitter::ConvEmitter(TiledConvOp conv, KernelEmitter &emitter, const Orders &orders)
    : conv(conv), emitter(emitter), builder(emitter.builder),
      tiles(ConvTiles::of(conv, emitter.shapes)), channelAxis(conv.channelAxis()),
      unit(unitSize(tiles.dtype)),
      isChannelsLast(orders.isChannelsLast(conv.getInput(), channelAxis)),
      input(emitter.shapes.of(conv.getInput())), output(emitter.shapes.of(conv)) {
  int64_t groups = conv.getGroupsAttr().getInt();
  inputChannels = input[channelAxis] / groups;
  outputChannels = output[channelAxis] / groups;
  input.erase(input.begin() + channelAxis);
  output.erase(output.begin() + channelAxis);
  for (Value size : conv.getKernel().drop_back(conv.getFolded()))
    stages.push_back(emitter.shapes.index(size));
  stages.push_back(ceilDiv(inputChannels, tiles.units * unit));
  for (auto [size, axis] : llvm::zip_equal(output, tiles.axes))
    blocks.push_back(ceilDiv(size, axis.tile));
  blocks.append({groups, ceilDiv(outputChannels, tiles.columns)});
}

Indices ConvEmitter::withChannel(ArrayRef<Index> pixel, Index channel) const {
  Indices at(pixel);
  at.insert(at.begin() + channelAxis, channel);
  return at;
}

/// Shares out `count` items among the threads. One that is not real repeats the last.
void ConvEmitter::forItems(const Block &block, int64_t count, int64_t unrolled,
                           function_ref<void(Index, Condition)> body) {
  int64_t rounds = llvm::divideCeilSigned(count, threads);
  int64_t steps = llvm::divideCeilSigned(rounds, unrolled);
  unrolled = llvm::divideCeilSigned(rounds, steps);
  emitFor(builder, 0, steps, 1, [&](Index step) {
    for (int64_t next : llvm::seq(unrolled)) {
      Index item = block.thread.number + (step * unrolled + next) * threads;
      if (((steps - 1) * unrolled + next + 1) * threads <= count)
        body(item, true);
      else
        body(min(item, count - 1), item < count);
    }
  });
}

/// The `number`-th unit of the group's channels, with zeros beyond them.
Scalars ConvEmitter::loadUnit(const Block &block, ArrayRef<Index> pixel, Index number) {
  bool isWhole = (inputChannels % unit).is(0);
  Index units = inputChannels / unit;
  bool mayOverrun = !(inputChannels % (tiles.units * unit)).is(0);
  return llvm::map_to_vector(llvm::seq(unit), [&](int64_t next) {
    Index channel = number * unit + next;
    Condition exists = !mayOverrun ? true : isWhole ? number < units : channel < inputChannels;
    if (mayOverrun)
      channel = isWhole ? min(number, units - 1) * unit + next : min(channel, inputChannels - 1);
    Indices at = withChannel(pixel, block.group * inputChannels + channel);
    return block.source.when(
        exists, [&] { return block.source.element(conv.getInput(), at); },
        Scalar::constant(builder, tiles.dtype, 0));
  });
}

void ConvEmitter::stagePatch(const Block &block, const SharedArray &memory, Index stage,
                             Index start) {
  Indices taps = delinearize(stage, stages), patch = tiles.patch();
  Index chunk = taps.pop_back_val();
  taps.insert(taps.begin(), channelAxis, 0);
  taps.resize(patch.size());
  int64_t pixels = product(patch).constant().value();
  forItems(block, pixels * tiles.units, block.source.branches ? 1 : unitsAtOnce,
           [&](Index item, Condition isReal) {
             // Neighbouring threads take what is side by side in the input.
             Index place = isChannelsLast || tiles.units == 1 ? item / tiles.units : item % pixels;
             Index number = isChannelsLast || tiles.units == 1 ? item % tiles.units : item / pixels;
             Indices pixel = delinearize(place, patch);
             for (auto [own, index, axis] : llvm::enumerate(pixel, tiles.axes)) {
               index = axis.taps > 1
                           ? block.start[own] * axis.stride + index
                           : (block.start[own] + index) * axis.stride + taps[own] * axis.dilation;
               // What lies beyond the input feeds only sums that are never stored.
               if (!(output[own] % axis.tile).is(0))
                 index = min(index, input[own] - 1);
             }
             Scalars values = loadUnit(block, pixel, chunk * tiles.units + number);
             emitIf(builder, isReal, [&] {
               for (int64_t next : llvm::seq(unit))
                 memory.store(values[next], (start + number * tiles.pitch() + place) * unit + next,
                              /*isAsync=*/true);
             });
           });
}

void ConvEmitter::stageFilter(const Block &block, const SharedArray &memory, Index stage,
                              Index start) {
  forItems(block, tiles.steps() * tiles.columns, 2 * unitsAtOnce,
           [&](Index item, Condition isReal) {
             emitIf(builder, isReal, [&] {
               for (int64_t next : llvm::seq(unit)) {
                 Indices at = block.filterAt;
                 at.append({stage, item / tiles.columns, item % tiles.columns, next});
                 memory.store(block.source.element(conv.getFilter(), at),
                              (start + item + tiles.filterStart()) * unit + next, /*isAsync=*/true);
               }
             });
           });
}

/// Sets `at` to the result's indices for a place in the tile, and says whether they are inside it.
Condition ConvEmitter::locate(const Block &block, Index row, Index column, Indices &at) {
  Condition isInside = true;
  auto along = [&](Index index, Index size, int64_t tile) {
    if (!(size % tile).is(0))
      isInside = isInside & (index < size);
    return index;
  };
  Indices pixel = delinearize(row, tiles.tile());
  for (auto [index, start, size, axis] : llvm::zip_equal(pixel, block.start, output, tiles.axes))
    index = along(start + index, size, axis.tile);
  at = withChannel(pixel, block.group * outputChannels +
                              along(block.firstColumn + column, outputChannels, tiles.columns));
  return isInside;
}

Condition ConvEmitter::isNeeded(const Block &block) {
  if (!conv.getNeeded())
    return true;
  int64_t columns = emitter.shapes.of(conv.getNeeded())[channelAxis].is(1) ? 1 : tiles.columns;
  int64_t count = tiles.rows() * columns;
  auto test = [&](Index step, Scalars any) {
    Indices at;
    Index item = min(step * threads + block.thread.number, count - 1);
    Condition isInside = locate(block, item / columns, item % columns, at);
    auto read = [&] {
      return Scalars{any[0] |
                     block.source.broadcastElement(conv.getNeeded(), emitter.shapes.of(conv), at)};
    };
    return emitChoice(builder, isInside, read, any);
  };
  Scalars own = emitSteps(builder, ceilDiv(count, threads), Scalar(builder, false), test);
  return {builder, Team(block.thread, threads, 1).combine(own, Combiner::Add)[0].value()};
}

void ConvEmitter::storeSums(const Block &block, const WarpTile &warp, ArrayRef<Scalar> sums) {
  int64_t inner = emitter.anchorOrder().back();
  bool isByRow = inner == channelAxis;
  int64_t length = isByRow ? tiles.columns : tiles.rows(),
          lines = tiles.rows() * tiles.columns / length;
  // With these gaps, a warp's stores meet in no bank.
  int64_t pitch = length + (tiles.usesTensorCores == isByRow ? 8 : 4);
  SharedArray memory(block.thread, sums[0].dtype(), lines * pitch);
  for (int64_t number : llvm::seq(std::ssize(sums))) {
    auto [row, column] = warp.placeOf(number);
    memory.store(sums[number], isByRow ? row * pitch + column : column * pitch + row);
  }
  emitBarrier(builder);

  Index size = isByRow ? outputChannels : output.back();
  int64_t run = 1;
  if (size.constant() && (isByRow || inner == std::ssize(output)))
    run = std::gcd(runLength(getElementTypeOrSelf(conv->getParentOp()->getResult(0)), size),
                   isByRow ? tiles.columns : tiles.axes.back().tile);
  forItems(block, lines * length / run, 1, [&](Index item, Condition isReal) {
    Index line = item / (length / run), first = item % (length / run) * run;
    Indices at;
    Condition isInside = isByRow ? locate(block, line, first, at) : locate(block, first, line, at);
    // The tile's rows are in runs too, which only this form shows.
    if (int64_t width = tiles.axes.back().tile; !isByRow)
      at.back() = block.start.back() + item % (width / run) * run;
    emitIf(builder, isReal & isInside, [&] {
      for (int64_t next : llvm::seq(run)) {
        Indices own = at;
        own[inner] = own[inner] + next;
        emitter.storeAnchor(block.source, own, memory.load(line * pitch + first + next));
      }
    });
  });
}

void ConvEmitter::emitBlock(Thread &thread, Elements &source) {
  Block block{thread, source, delinearize(thread.block, blocks)};
  Index column = block.start.pop_back_val();
  block.firstColumn = column * tiles.columns;
  block.group = block.start.pop_back_val();
  for (auto [start, axis] : llvm::zip_equal(block.start, tiles.axes))
    start = start * axis.tile;
  Indices filter = emitter.shapes.of(conv.getFilter());
  for (auto [size, start] : llvm::zip(ArrayRef(filter).drop_back(5), block.start))
    block.filterAt.push_back(size.is(1) ? 0 : start);
  block.filterAt.push_back(block.group * blocks.back() + column);

  int64_t buffers = (product(stages) <= 1).isTrue() ? 1 : 2;
  SharedArray memory(thread, tiles.dtype, buffers * tiles.stageSize() * unit);
  WarpTile warp(tiles, thread, memory);
  Index count = select(isNeeded(block), product(stages), 0);
  auto startOf = [&](Index stage) { return stage % buffers * tiles.stageSize(); };
  auto load = [&](Index stage) {
    stagePatch(block, memory, stage, startOf(stage));
    stageFilter(block, memory, stage, startOf(stage));
    NVVM::CpAsyncCommitGroupOp::create(builder);
  };
  auto wait = [&] {
    NVVM::CpAsyncWaitGroupOp::create(builder, 0U);
    emitBarrier(builder);
  };

  Scalars sums = warp.zeros();
  if (count.is(1)) {
    load(0);
    wait();
    sums = warp.addStage(sums, 0);
    emitBarrier(builder);
  } else if (!count.is(0)) {
    // One barrier says both that the next stage has come, and that no warp still reads the last.
    sums = emitSteps(builder, count + 1, sums, [&](Index stage, Scalars sofar) {
      emitIf(builder, stage < count, [&] { load(stage); });
      sofar = emitChoice(
          builder, stage > 0, [&] { return warp.addStage(sofar, startOf(stage + 1)); }, sofar);
      wait();
      return sofar;
    });
  }
  storeSums(block, warp, sums);
}

void ConvEmitter::emit() {
  emitter.emitVariants([&](Elements &source) {
    nest::GridOp grid = emitGrid(builder, emitter.place, product(blocks), threads,
                                 [&](Thread &thread) { emitBlock(thread, source); });
    forbidSpills(grid);
    return grid;
  });
}

void emitConv(TiledConvOp conv, KernelEmitter &emitter, const Orders &orders) {
  ConvEmitter(conv, emitter, orders).emit();
}

} // namespace weft::ir::nvvm
