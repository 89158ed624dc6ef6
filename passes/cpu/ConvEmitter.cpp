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
#include "passes/cpu/ConvPadding.h"
#include "passes/graph/ZeroPads.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"
#include "passes/lowering/Signature.h"

using namespace mlir;

namespace weft::ir {

ConvEmitter::ConvEmitter(PackedConvOp conv, KernelEmitter &emitter, const Orders &orders,
                         const CpuTarget &target, Retile retile)
    : conv(conv), emitter(emitter), builder(emitter.builder),
      dtype(conv.getType().getElementType()), geometry(conv, emitter.shapes, target.cores),
      registers(RegisterTile::choose(conv.getLanes(), geometry.outputChannels,
                                     geometry.output.back(), dtype, target)),
      winograd(conv.getTransformed()
                   ? std::make_unique<WinogradStages>(conv, emitter, geometry, registers, target)
                   : nullptr),
      tiling(winograd ? winograd->convTiling()
             : retile ? retile(geometry, registers)
                      : ConvTiling(geometry, registers, bytesOf(dtype))),
      isPlanar(winograd ? winograd->isPlanar()
                        : conv.getLanes() == ConvLanes::Width ||
                              (conv.getLanes() == ConvLanes::Channels && !conv.getPairs() &&
                               !orders.isChannelsLast(conv.getInput(), conv.channelAxis()))),
      neededOrder(conv.getNeeded() ? orders.of(conv.getNeeded()) : Order()), input(inputAsPatch()) {
  registers.hasPairs = conv.getPairs();
  trimRegisterTile();
  layOutScratch();
}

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
  if (pixels > 0 && registers.pixelWidth() == 1 && (product(tiling.tile) >= *pixels).isTrue())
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
  allBytes = roundUp(sumsStart + sumsBytes, WEFT_ALIGNMENT);
  if (winograd && !hasOneChunk)
    productsStart = std::exchange(allBytes, allBytes + winograd->productBytes());
}

ConvEmitter::Task ConvEmitter::describeTask(ArrayRef<Index> image, Index group, Index part,
                                            const Box &pixels, Value scratch) {
  Task task{.image = Indices(image),
            .group = group,
            .blocks = pieceOf(tiling.allBlocks, tiling.blocks, part, tiling.usualBlocks),
            .channels = pieceOf(geometry.outputChannels, taskChannels(), part,
                                tiling.usualBlocks * registers.block(), registers.block()),
            .pixels = pixels,
            .scratch = scratch,
            .patch = scratch,
            .table = advance(builder, scratch, tableStart),
            .sums = advance(builder, scratch, sumsStart)};
  Indices corner(image);
  corner.push_back(group * geometry.inputChannels);
  for (auto [range, tile, stride] : llvm::zip_equal(pixels, tiling.tile, geometry.strides)) {
    task.steps.push_back(winograd ? tile : range.extent);
    corner.push_back(range.start * stride);
  }
  // An input that its group keeps has only now been placed.
  if (std::optional<Buffer> view = inputAsPatch())
    task.patch = skip(view->base, dot(corner, view->strides));
  task.steps.back() = ceilDiv(task.steps.back(), registers.pixelWidth());
  return task;
}

void ConvEmitter::fillTable(const Task &task) {
  Indices steps = pixelSteps;
  steps.back() = steps.back() * registers.pixelWidth();
  fillPixelTable(builder, registers, task.table, {task.patch, dtype, steps}, task.steps);
}

/// For a depthwise conv, or along the spatial axes of any: the part of the input that the task
/// reads.
Box ConvEmitter::patchBox(const Task &task) const {
  Box box = resultBox(task);
  for (auto [axis, range] :
       llvm::enumerate(MutableArrayRef<Range>(box).take_back(task.pixels.size()))) {
    int64_t least = window(axis, std::max<int64_t>(range.least, 1)).constant().value_or(1);
    int64_t usual = tiling.tile[axis].constant().value_or(tiling.usualTile[axis]);
    range = {range.start * geometry.strides[axis], window(axis, range.extent), least,
             window(axis, usual).constant().value_or(usual)};
  }
  return box;
}

PadOp ConvEmitter::clearedPad() {
  auto pad = conv.getInput().getDefiningOp<PadOp>();
  bool suits =
      pad && isSpatialZeroPad(pad, conv) && !stager && !llvm::is_contained(tiling.isUnfolded, true);
  return suits ? pad : PadOp();
}

/// Also where the task reaches the `clearedPad`. Those zeros then last through all the chunks.
void ConvEmitter::clearPatch(const Task &task, Condition isNeeded) {
  if (PadOp pad = clearedPad()) {
    Box box = patchBox(task), inner = insidePad(box, pad, emitter.shapes);
    for (auto [own, theirs] : llvm::drop_begin(llvm::zip_equal(box, inner), conv.channelAxis() + 1))
      isNeeded = isNeeded | (own.extent != theirs.extent);
  }
  emitIf(builder, isNeeded, [&] {
    Range all{0, patchBytes / bytesOf(dtype), WEFT_ALIGNMENT / bytesOf(dtype)};
    emitter.forEach(all, 0, [&](ElementSource &, ArrayRef<Index> at) {
      Buffer{task.patch, dtype, {1}}.store(Scalar::constant(builder, dtype, 0), at);
    });
  });
}

void ConvEmitter::stagePatch(const Task &task, Index firstChannel, const Range &channels) {
  if (stager) {
    Box box = patchBox(task);
    Buffer patch{task.patch, dtype, Indices(task.image.size()), startsOf(box)};
    patch.strides.push_back(channelStep);
    patch.strides.append(patchSteps);
    return stager(box, patch, advance(builder, task.scratch, allBytes));
  }
  // The nest's axes are the channel, then for each spatial axis the tap and the position.
  int64_t each = conv.getPairs() ? 2 : 1;
  Box box = {{0, channels.extent * each, channels.least * each,
              std::max<int64_t>(channels.usual * each, -1)}};
  Buffer patch{task.patch, conv.getPairs() ? builder.getBF16Type() : dtype, {channelStep}};
  PadOp pad = clearedPad();
  Box whole = patchBox(task), read = pad ? insidePad(whole, pad, emitter.shapes) : whole;
  size_t firstAxis = conv.channelAxis() + 1;
  for (auto [axis, pixels] : llvm::enumerate(task.pixels)) {
    if (tiling.isUnfolded[axis]) {
      box.append({{0, geometry.kernel[axis]}, {0, pixels.extent, pixels.least, pixels.usual}});
    } else {
      box.append({{0, 1}, read[firstAxis + axis]});
      box.back().start = pad ? box.back().start - whole[firstAxis + axis].start : 0;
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
    if (pad)
      for (auto [index, low] : llvm::zip_equal(from, lowsOf(pad, emitter.shapes)))
        index = index - low;
    patch.store(source.element(pad ? pad.getInput() : conv.getInput(), from).to(patch.dtype), at);
  });
}

SmallVector<SumLoop> ConvEmitter::sumLoops(const ConvWeights &weights, const Range &chunk,
                                           ArrayRef<Range> taps) {
  ArrayRef<Index> filterSteps = weights.steps();
  SmallVector<SumLoop> loops = {{chunk.extent, channelStep, filterSteps[0]}};
  for (auto [own, inputStep, filterStep] :
       llvm::zip_equal(taps, tapSteps, filterSteps.drop_front()))
    if (!own.extent.is(1))
      loops.push_back({own.extent, inputStep, filterStep});
  // For a narrow tile, a loop over the few taps that are left would be mostly overhead.
  if (conv.getFinite() && registers.columns == 1)
    std::rotate(loops.begin(), loops.begin() + 1, loops.end());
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
      Box taps = tapsOffPadding(conv, emitter, geometry, task.pixels, task.steps,
                                {first, registers.pixels});
      Index skipped = (isDepthwise() ? channel
                       : input       ? chunk.start
                                     : 0) +
                      dot(startsOf(taps), tapSteps);
      auto moved = llvm::map_to_vector(columns, [&](Value column) {
        return skip(column, dot(startsOf(taps), weights.steps().drop_front()));
      });
      SmallVector<Value> sums = emitMicroKernel(
          builder, registers, dtype,
          pixelsInTable(builder, registers, task.table, first, skipped * bytesOf(dtype)), moved,
          sumLoops(weights, chunk, taps), weights.shareOf(next, number, usualTurns));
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

/// `at` is (channel, pixel...), within the tile.
Scalar ConvEmitter::sumOfTaps(const Task &task, ArrayRef<Index> at) {
  Buffer patch{task.patch, dtype, {channelStep}};
  patch.strides.append(pixelSteps);
  patch.strides.append(tapSteps);
  Buffer weights = *emitter.buffers.find(conv.getFilter());
  std::optional<Scalar> sum;
  for (int64_t number : llvm::seq(product(geometry.kernel).constant().value())) {
    Indices tap = delinearize(number, geometry.kernel), inPatch(at);
    Indices inFilter(weights.strides.size() - tap.size() - 1);
    inPatch.append(tap);
    inFilter.append(tap);
    inFilter.push_back(task.channels.start + at[0]);
    Scalar pixel = patch.load(builder, inPatch);
    sum = multiplyAdd(pixel, weights.load(builder, inFilter), sum.value_or(pixel.like(0)));
  }
  return sum.value();
}

void ConvEmitter::storeResult(const Task &task) {
  Box box = resultBox(task);
  Buffer sums = sumsOf(task);
  emitter.emitResult(box, [&](ElementSource &, ArrayRef<Index> at) {
    Indices inTile;
    for (auto [index, range] : llvm::zip_equal(at, box))
      inTile.push_back(index - range.start);
    inTile.erase(inTile.begin(), inTile.begin() + task.image.size());
    return hasInlineSums() ? sumOfTaps(task, inTile) : sums.load(builder, inTile);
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
  clearPatch(task, false);
  if (hasInlineSums())
    return stagePatch(task, task.channels.start, task.channels);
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
  // A loop, so that the maps before the convolution are emitted once.
  enum Attempt : uint8_t { Done, Direct, Fast };
  Scalar first = Scalar::constant(builder, builder.getI32Type(), Fast);
  emitUntilZero(builder, first, [&](Scalars attempt) {
    Condition isFast(builder, (attempt[0] == first).value());
    emitIf(builder, isFast, [&] { winograd->fillTable(own); }, [&] { fillTable(task); });
    clearPatch(task, winograd->readsPastPatch(own));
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

void ConvEmitter::emitTask(const Task &task) {
  emitIf(builder, isNeeded(task),
         [&] { winograd ? computeSumsByWinograd(task) : computeSums(task); });
  storeResult(task);
}

Tiles ConvEmitter::tiles() const {
  Tiles all{emitter.shapes.of(PackedConvOp(conv)), Indices(geometry.batch.size(), 1),
            SmallVector<int64_t>(geometry.batch.size(), 1)};
  all.extents.push_back(taskChannels());
  all.extents.append(tiling.tile);
  all.usual.push_back(tiling.usualBlocks * registers.block());
  all.usual.append(tiling.usualTile);
  return all;
}

static Range pieceOf(const Range &whole, Index step, Index number, int64_t usual) {
  Range piece = pieceOf(whole.extent, step, number, usual);
  piece.start = whole.start + piece.start;
  return piece;
}

void ConvEmitter::emitBox(const Box &box, Value scratch) {
  size_t channelAxis = geometry.batch.size();
  Tiles all = tiles();
  // Like the tasks of a launch, neighbours share their pixels.
  Indices counts;
  for (auto [range, extent] : llvm::zip_equal(box, all.extents))
    counts.push_back(ceilDiv(range.extent, extent));
  std::rotate(counts.begin() + channelAxis, counts.begin() + channelAxis + 1, counts.end());
  emitLoops(builder, counts, [&](ArrayRef<Index> at) {
    Indices image;
    for (size_t axis : llvm::seq(channelAxis))
      image.push_back(box[axis].start + at[axis]);
    Box pixels;
    for (auto [axis, range] : llvm::enumerate(ArrayRef(box).drop_front(channelAxis + 1)))
      pixels.push_back(
          pieceOf(range, tiling.tile[axis], at[channelAxis + axis], tiling.usualTile[axis]));
    emitTask(describeTask(image, 0, box[channelAxis].start / taskChannels() + at.back(), pixels,
                          scratch));
  });
}

void ConvEmitter::emit(Stager ownStager, Index stagerBytes) {
  Indices counts = geometry.batch;
  counts.push_back(geometry.groups);
  for (auto [size, tile] : llvm::zip_equal(geometry.output, tiling.tile))
    counts.push_back(ceilDiv(size, tile));
  counts.push_back(ceilDiv(tiling.allBlocks, tiling.blocks));
  if (product(counts).is(0))
    return;
  stager = ownStager;
  nest::ReserveOp::create(builder, nest::Memory::Scratch, 0,
                          (allBytes + stagerBytes).value(builder));

  Operation *launch = emitTasks(builder, counts, [&](ArrayRef<Index> at, Value scratch) {
    size_t groupAxis = geometry.batch.size();
    Box pixels;
    for (auto [axis, size] : llvm::enumerate(geometry.output))
      pixels.push_back(
          pieceOf(size, tiling.tile[axis], at[groupAxis + 1 + axis], tiling.usualTile[axis]));
    emitTask(describeTask(at.take_front(groupAxis), at[groupAxis], at.back(), pixels, scratch));
  });
  if (Attribute mark = conv->getDiscardableAttr(markAttribute))
    launch->setDiscardableAttr(markAttribute, mark);
}

} // namespace weft::ir
