// An implicit GEMM, one task for each tile of the output. A task's scratch holds:
//
//   the patch  the input under the tile, a chunk of channels at a time, with every map before the
//              convolution (a pad, a resize, a cast) applied;
//   the table  where in the patch each pixel of the tile starts: the im2col lookup;
//   the sums   the tile's results, from which the maps after the convolution read.
//
// So the micro-kernel sees no border and no layout. With one tap, an input that is stored
// channels-last is its own patch.
//
// With pairs, two neighbouring bf16 channels count as one f32 channel, except as they are staged.
//
// Winograd's algorithm is another way from the patch to the sums. It would spread a NaN or an
// infinity over its tile, so a task whose sums are not all finite starts again by the direct one.

#include "passes/cpu/ConvEmitter.h"

#include "dialects/nest/Ops.h"
#include "dialects/weft/DTypes.h"
#include "passes/cpu/winograd/Stages.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"
#include "passes/lowering/Signature.h"

using namespace mlir;

namespace weft::ir {

namespace {

class ConvEmitter {
public:
  ConvEmitter(PackedConvOp conv, KernelEmitter &emitter, const Orders &orders,
              const CpuTarget &target)
      : conv(conv), emitter(emitter), builder(emitter.builder),
        dtype(conv.getType().getElementType()), geometry(conv, emitter.shapes),
        registers(RegisterTile::choose(conv.getLanes(), geometry.outputChannels,
                                       geometry.output.back(), dtype, target)),
        winograd(conv.getTransformed()
                     ? std::make_unique<WinogradStages>(conv, emitter, geometry, registers, target)
                     : nullptr),
        tiling(winograd ? winograd->convTiling() : ConvTiling(geometry, registers, bytesOf(dtype))),
        isPlanar(winograd ? winograd->isPlanar()
                          : conv.getLanes() == ConvLanes::Width ||
                                (conv.getLanes() == ConvLanes::Channels && !conv.getPairs() &&
                                 !orders.isChannelsLast(conv.getInput(), conv.channelAxis()))),
        neededOrder(conv.getNeeded() ? orders.of(conv.getNeeded()) : Order()),
        input(inputAsPatch()) {
    registers.hasPairs = conv.getPairs();
  }

  void emit();

private:
  /// One task's part of the output, and its scratch.
  struct Task {
    Indices image;
    Index group;
    Range blocks, channels;
    Box pixels;
    /// The tile's size in the register tile's pixels. Winograd's is always the whole tile.
    Indices steps;
    Value scratch, patch, table, sums;
  };

  std::optional<Buffer> inputAsPatch();
  void trimRegisterTile();
  void layOutScratch();
  Task describeTask(ArrayRef<Index> at, Value scratch);
  void fillTable(const Task &task);
  void stagePatch(const Task &task, Index firstChannel, const Range &channels);
  SmallVector<SumLoop> sumLoops(const ConvWeights &weights, const Range &chunk);
  void multiply(const Task &task, const Range &chunk, Condition isFirstChunk);
  Box resultBox(const Task &task) const;
  Condition isNeeded(const Task &task);
  /// As (channel, pixel...).
  Buffer sumsOf(const Task &task) const;
  void forEachChunk(const Task &task, function_ref<void(const Range &, Condition isFirst)> body);
  void computeSums(const Task &task);
  void computeSumsByWinograd(const Task &task);
  void storeResult(const Task &task);

  Index taskChannels() const { return tiling.blocks * registers.block(); }
  bool isDepthwise() const { return registers.kind == ConvLanes::Groups; }
  Index window(size_t axis, Index pixels) const {
    return (pixels - 1) * geometry.strides[axis] +
           (geometry.kernel[axis] - 1) * geometry.dilations[axis] + 1;
  }
  Value skip(Value pointer, Index elements) {
    return advance(builder, pointer, elements * bytesOf(dtype));
  }

  PackedConvOp conv;
  KernelEmitter &emitter;
  Builder &builder;
  Type dtype;
  ConvGeometry geometry;
  RegisterTile registers;
  std::unique_ptr<WinogradStages> winograd;
  ConvTiling tiling;
  /// The patch follows the input's order where it can, so that staging transposes nothing.
  bool isPlanar;
  Order neededOrder;
  /// Set where nothing is staged.
  std::optional<Buffer> input;

  /// In the patch, in elements: from one channel, pixel or tap to the next, and from one of the
  /// patch's own indices along each axis to the next.
  Index channelStep;
  Indices pixelSteps, tapSteps, patchSteps;
  /// In the sums, in elements.
  Index sumPixelStep, sumChannelStep;
  /// In bytes.
  Index patchBytes, tableStart, sumsStart, productsStart, scratchBytes;
};

} // namespace

std::optional<Buffer> ConvEmitter::inputAsPatch() {
  if (registers.kind != ConvLanes::Channels || !product(geometry.kernel).is(1))
    return std::nullopt;
  std::optional<Buffer> view = emitter.buffers.findView(conv.getInput());
  if (!view || !view->strides[conv.channelAxis()].is(1))
    return std::nullopt;
  if (!conv.getPairs())
    return view->dtype == dtype ? view : std::nullopt;
  view->strides[conv.channelAxis()] = 2;
  for (Index &stride : view->strides) {
    if (!(stride % 2).is(0))
      return std::nullopt;
    stride = stride / 2;
  }
  return view;
}

void ConvEmitter::trimRegisterTile() {
  std::optional<int64_t> pixels = product(geometry.output).constant();
  if (pixels && registers.pixelWidth() == 1 && (product(tiling.tile) >= *pixels).isTrue())
    registers.trimFor(*pixels);
}

void ConvEmitter::layOutScratch() {
  size_t rank = tiling.tile.size();
  Index channels = isDepthwise() ? taskChannels() : tiling.chunk;
  int64_t bytes = bytesOf(dtype);
  auto spread = [&](Index plane) { return overAllSets(plane, bytes); };
  pixelSteps.resize(rank);
  tapSteps.resize(rank);
  patchSteps.resize(rank);
  Index size = isPlanar ? 1 : channels;
  for (size_t axis = rank; axis-- > 0;) {
    Index tile = tiling.tile[axis];
    bool isUnfolded = tiling.isUnfolded[axis];
    patchSteps[axis] = size;
    pixelSteps[axis] = size * (isUnfolded ? 1 : geometry.strides[axis]);
    tapSteps[axis] = size * (isUnfolded ? tile : geometry.dilations[axis]);
    size = size * (winograd     ? winograd->patchExtent(axis)
                   : isUnfolded ? geometry.kernel[axis] * tile
                                : window(axis, tile));
  }
  channelStep = isPlanar ? spread(size) : 1;
  Index patchSize = isPlanar ? channelStep * channels : size;

  if (input) {
    channelStep = 1;
    patchSize = 0;
    for (auto [step, own, stride] :
         llvm::zip_equal(pixelSteps, ArrayRef(input->strides).take_back(rank), geometry.strides))
      step = own * stride;
  }

  Index entries = roundUp(product(ArrayRef(tiling.tile).drop_back()) *
                              ceilDiv(tiling.tile.back(), registers.pixelWidth()),
                          registers.pixels);
  bool isWidth = registers.kind == ConvLanes::Width;
  sumPixelStep =
      isWidth ? 1
              : spread(tiling.blocks.constant().value_or(tiling.usualBlocks) * registers.block());
  sumChannelStep = isWidth ? spread(entries * registers.lanes) : 1;
  Index sumsSize = isWidth ? sumChannelStep * taskChannels() : sumPixelStep * entries;
  tableStart = patchBytes = roundUp(patchSize * bytes, WEFT_ALIGNMENT);
  Index tableBytes = (entries + registers.pixels) * 8, sumsBytes = sumsSize * bytes;
  // The sums take the place of the transformed input, and the products that of a single chunk.
  bool hasOneChunk = (geometry.inputChannels <= tiling.chunk).isTrue();
  if (winograd) {
    tableBytes = max(tableBytes, winograd->tableBytes());
    sumsBytes = roundUp(max(sumsBytes, winograd->inputBytes()), WEFT_ALIGNMENT);
    tableStart = max(tableStart, hasOneChunk ? winograd->productBytes() : 0);
  }
  sumsStart = tableStart + roundUp(tableBytes, WEFT_ALIGNMENT);
  scratchBytes = sumsStart + sumsBytes;
  if (winograd && !hasOneChunk)
    productsStart = std::exchange(scratchBytes, scratchBytes + winograd->productBytes());
}

/// As `pieceOf`, for a step that may be dynamic, and is a multiple of `unit`.
static Range pieceOf(Index size, Index step, Index number, int64_t usual, int64_t unit = 1) {
  if (std::optional<int64_t> known = step.constant())
    return pieceOf(size, *known, number);
  Index start = number * step;
  int64_t least = size.constant() ? (*size.constant() + unit - 1) % unit + 1 : 0;
  return {start, min(size - start, step), least, usual};
}

ConvEmitter::Task ConvEmitter::describeTask(ArrayRef<Index> at, Value scratch) {
  Indices image(at.take_front(geometry.batch.size()));
  at = at.drop_front(image.size());
  Task task{.image = image,
            .group = at[0],
            .blocks = pieceOf(tiling.allBlocks, tiling.blocks, at.back(), tiling.usualBlocks),
            .channels = pieceOf(geometry.outputChannels, taskChannels(), at.back(),
                                tiling.usualBlocks * registers.block(), registers.block()),
            .scratch = scratch,
            .patch = scratch,
            .table = advance(builder, scratch, tableStart),
            .sums = advance(builder, scratch, sumsStart)};
  image.push_back(task.group * geometry.inputChannels);
  for (auto [axis, size] : llvm::enumerate(geometry.output)) {
    task.pixels.push_back(pieceOf(size, tiling.tile[axis], at[axis + 1], tiling.usualTile[axis]));
    task.steps.push_back(winograd ? tiling.tile[axis] : task.pixels.back().extent);
    image.push_back(task.pixels.back().start * geometry.strides[axis]);
  }
  if (input)
    task.patch = skip(input->base, dot(image, input->strides));
  task.steps.back() = ceilDiv(task.steps.back(), registers.pixelWidth());
  return task;
}

void ConvEmitter::fillTable(const Task &task) {
  Indices steps = pixelSteps;
  steps.back() = steps.back() * registers.pixelWidth();
  fillPixelTable(builder, registers, task.table, {task.patch, dtype, steps}, task.steps);
}

void ConvEmitter::stagePatch(const Task &task, Index firstChannel, const Range &channels) {
  // The nest's axes are the channel, then for each spatial axis the tap and the position.
  int64_t each = conv.getPairs() ? 2 : 1;
  Box box = {{0, channels.extent * each, channels.least * each,
              std::max<int64_t>(channels.usual * each, -1)}};
  Buffer patch{task.patch, conv.getPairs() ? builder.getBF16Type() : dtype, {channelStep}};
  for (auto [axis, pixels] : llvm::enumerate(task.pixels)) {
    if (tiling.isUnfolded[axis]) {
      box.append({{0, geometry.kernel[axis]}, {0, pixels.extent, pixels.least, pixels.usual}});
    } else {
      int64_t least = window(axis, std::max<int64_t>(pixels.least, 1)).constant().value_or(1);
      int64_t usual = tiling.tile[axis].constant().value_or(tiling.usualTile[axis]);
      usual = window(axis, usual).constant().value_or(usual);
      box.append({{0, 1}, {0, window(axis, pixels.extent), least, usual}});
    }
    patch.strides.append({tapSteps[axis] * each, patchSteps[axis] * each});
  }
  SmallVector<int64_t> order = Order::rowMajor(std::ssize(box)).axes;
  if (!isPlanar)
    std::rotate(order.begin(), order.begin() + 1, order.end());

  emitter.forEach(box, order, [&](ElementSource &source, ArrayRef<Index> at) {
    Indices from = task.image;
    from.push_back(firstChannel * each + at[0]);
    for (auto [axis, pixels] : llvm::enumerate(task.pixels)) {
      Index tap = at[2 * axis + 1], position = at[2 * axis + 2];
      int64_t stride = geometry.strides[axis];
      from.push_back(pixels.start * stride + tap * geometry.dilations[axis] +
                     position * (tiling.isUnfolded[axis] ? stride : 1));
    }
    patch.store(source.element(conv.getInput(), from).to(patch.dtype), at);
  });
}

SmallVector<SumLoop> ConvEmitter::sumLoops(const ConvWeights &weights, const Range &chunk) {
  ArrayRef<Index> filterSteps = weights.steps();
  SmallVector<SumLoop> loops = {{chunk.extent, channelStep, filterSteps[0]}};
  for (auto [taps, inputStep, filterStep] :
       llvm::zip_equal(geometry.kernel, tapSteps, filterSteps.drop_front()))
    if (!taps.is(1))
      loops.push_back({taps, inputStep, filterStep});
  for (SumLoop &loop : loops)
    loop.mayUnroll = !winograd;
  // Only loops with static steps are unrolled.
  auto isStatic = [](const SumLoop &loop) { return loop.inputStep.constant().has_value(); };
  auto ordered = llvm::filter_to_vector(loops, std::not_fn(isStatic));
  ordered.append(llvm::filter_to_vector(loops, isStatic));
  return ordered;
}

void ConvEmitter::multiply(const Task &task, const Range &chunk, Condition isFirstChunk) {
  ConvWeights weights(conv.getFilter(), emitter, geometry, registers, task.image, task.group);
  emitFor(builder, 0, task.blocks.extent, 1, [&](Index block) {
    Index channel = block * registers.block();
    SmallVector<Value> columns = weights.columnsOf(task.blocks.start + block, chunk.start);
    Value next = weights.after(task.blocks.start + block, task.blocks, chunk);
    emitFor(builder, 0, ceilDiv(product(task.steps), registers.pixels), 1, [&](Index number) {
      Index first = number * registers.pixels;
      Index skipped = isDepthwise() ? channel : input ? chunk.start : 0;
      SmallVector<Value> sums = emitMicroKernel(
          builder, registers, dtype,
          pixelsInTable(builder, registers, task.table, first, skipped * bytesOf(dtype)), columns,
          sumLoops(weights, chunk), weights.shareOf(next, number, usualTurns));
      Index pixelStep = sumPixelStep * registers.pixelWidth();
      storeSums(builder, registers, sums, task.sums, first * pixelStep + channel * sumChannelStep,
                pixelStep, sumChannelStep, isFirstChunk);
    });
  });
}

Box ConvEmitter::resultBox(const Task &task) const {
  Box box = llvm::map_to_vector<5>(task.image, [](Index index) { return Range{index, 1}; });
  box.push_back(task.channels);
  box.back().start = task.group * geometry.outputChannels + task.channels.start;
  box.append(task.pixels);
  return box;
}

Condition ConvEmitter::isNeeded(const Task &task) {
  Value needed = conv.getNeeded();
  if (!needed)
    return true;
  Box box = resultBox(task);
  for (auto [range, size] : llvm::zip_equal(box, emitter.shapes.of(needed)))
    range = size.is(1) ? Range{0, 1} : range;
  return emitter.holdsAnywhere(
      box, neededOrder.axes, task.table, [&](ElementSource &source, ArrayRef<Index> at) {
        return source.broadcastElement(needed, emitter.shapes.of(conv), at);
      });
}

Buffer ConvEmitter::sumsOf(const Task &task) const {
  Indices row = task.steps;
  row.back() = row.back() * registers.pixelWidth();
  Buffer sums{task.sums, dtype, {sumChannelStep}};
  for (Index step : rowMajorStrides(row))
    sums.strides.push_back(step * sumPixelStep);
  return sums;
}

void ConvEmitter::storeResult(const Task &task) {
  Box box = resultBox(task);
  Buffer sums = sumsOf(task);
  emitter.emitResult(box, [&](ElementSource &, ArrayRef<Index> at) {
    Indices inTile;
    for (auto [index, range] : llvm::zip_equal(at, box))
      inTile.push_back(index - range.start);
    return sums.load(builder, ArrayRef(inTile).drop_front(task.image.size()));
  });
}

void ConvEmitter::forEachChunk(const Task &task,
                               function_ref<void(const Range &, Condition)> body) {
  // Summing a chunk at a time also keeps the rounding error of a long sum small. With no input
  // channels there is still one chunk, which writes zeros.
  Index chunks = max(ceilDiv(geometry.inputChannels, tiling.chunk), 1);
  emitFor(builder, 0, chunks, 1, [&](Index number) {
    Range chunk = pieceOf(geometry.inputChannels, tiling.chunk, number);
    if (isDepthwise())
      stagePatch(task, task.channels.start, task.channels);
    else if (!input)
      stagePatch(task, task.group * geometry.inputChannels + chunk.start, chunk);
    body(chunk, number == 0);
  });
}

void ConvEmitter::computeSums(const Task &task) {
  fillTable(task);
  forEachChunk(task,
               [&](const Range &chunk, Condition isFirst) { multiply(task, chunk, isFirst); });
}

void ConvEmitter::computeSumsByWinograd(const Task &task) {
  WinogradStages::Task own{
      .group = task.group,
      .blocks = task.blocks,
      .pixels = llvm::map_to_vector<5>(task.pixels, [](Range range) { return range.extent; }),
      .patch = {task.patch, dtype, {channelStep}},
      .sums = sumsOf(task),
      .table = task.table,
      .inputs = task.sums,
      .products = advance(builder, task.scratch, productsStart)};
  own.patch.strides.append(patchSteps);
  auto start = [&] {
    winograd->fillTable(own);
    emitIf(builder, winograd->readsPastPatch(own), [&] {
      emitter.forEach(
          wholeOf(patchBytes / bytesOf(dtype)), 0, [&](ElementSource &, ArrayRef<Index> at) {
            Buffer{task.patch, dtype, {1}}.store(Scalar::constant(builder, dtype, 0), at);
          });
    });
  };

  // A loop, so that the maps before the convolution are emitted once.
  enum Attempt : uint8_t { Done, Direct, Fast };
  Scalar first = Scalar::constant(builder, builder.getI32Type(), Fast);
  emitUntilZero(builder, first, [&](Scalars attempt) {
    Condition isFast(builder, (attempt[0] == first).value());
    emitIf(builder, isFast, start, [&] { fillTable(task); });
    forEachChunk(task, [&](const Range &chunk, Condition isFirst) {
      emitIf(
          builder, isFast, [&] { winograd->addChunk(own, chunk, isFirst); },
          [&] { multiply(task, chunk, isFirst); });
    });
    Scalar done = first.like(Done);
    return emitChoice(
        builder, isFast,
        [&] { return Scalars{select(winograd->finish(own), done, first.like(Direct))}; }, done);
  });
}

void ConvEmitter::emit() {
  Indices counts = geometry.batch;
  counts.push_back(geometry.groups);
  for (auto [size, tile] : llvm::zip_equal(geometry.output, tiling.tile))
    counts.push_back(ceilDiv(size, tile));
  counts.push_back(ceilDiv(tiling.allBlocks, tiling.blocks));
  if (product(counts).is(0))
    return;
  trimRegisterTile();
  layOutScratch();
  nest::ReserveOp::create(builder, nest::Memory::Scratch, 0, scratchBytes.value(builder));

  Operation *launch = emitTasks(builder, counts, [&](ArrayRef<Index> at, Value scratch) {
    Task task = describeTask(at, scratch);
    emitIf(builder, isNeeded(task),
           [&] { winograd ? computeSumsByWinograd(task) : computeSums(task); });
    storeResult(task);
  });
  if (Attribute mark = conv->getDiscardableAttr(markAttribute))
    launch->setDiscardableAttr(markAttribute, mark);
}

void emitConv(PackedConvOp conv, KernelEmitter &emitter, const Orders &orders,
              const CpuTarget &target) {
  ConvEmitter(conv, emitter, orders, target).emit();
}

} // namespace weft::ir
