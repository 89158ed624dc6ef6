// How a ConvEmitter's task gets from its patch to its sums.
//
// Winograd's algorithm is another way from the patch to the sums. It would spread a NaN or an
// infinity over its tile, so a task whose sums are not all finite starts again by the direct one.

#include "passes/cpu/conv/ConvEmitter.h"
#include "passes/cpu/conv/ConvPadding.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

void ConvEmitter::fillTable(const Task &task) {
  Indices steps = pixelSteps;
  steps.back() = steps.back() * registers.pixelWidth();
  fillPixelTable(builder, registers, task.table, {task.patch, dtype, steps}, task.steps);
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

} // namespace weft::ir
