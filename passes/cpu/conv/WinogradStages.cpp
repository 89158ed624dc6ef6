// For each point of the tile, the sum over the channels is a small convolution of its own: its
// pixels are the tiles, and its taps the pieces of the kernel. The direct micro-kernel computes it.

#include "passes/cpu/conv/WinogradStages.h"

#include "passes/lowering/Memory.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

static constexpr int64_t bytes = sizeof(float), pointerBytes = 8;

static int64_t spread(int64_t elements) { return overAllSets(elements, bytes).constant().value(); }

WinogradStages::WinogradStages(PackedConvOp conv, KernelEmitter &emitter,
                               const ConvGeometry &geometry, const RegisterTile &registers,
                               const CpuTarget &target)
    : conv(conv), emitter(emitter), builder(emitter.builder), geometry(geometry),
      registers(registers) {
  for (auto [outputs, taps, isDoubled] : llvm::zip_equal(
           conv.getOutputs().value(), conv.getTaps().value(), conv.getDoubled().value()))
    algorithm.axes.push_back({outputs, taps, isDoubled});
  WinogradProblem problem(product(geometry.batch), geometry.groups.constant().value(),
                          geometry.inputChannels.constant().value(),
                          geometry.outputChannels.constant().value(), geometry.output,
                          geometry.kernel);
  tiling = WinogradTiling::choose(problem, algorithm, registers, target, geometry.tileScale / 2);
  for (auto [axis, kernel, tiles] : llvm::zip_equal(algorithm.axes, problem.kernel, tiling.tiles)) {
    pieces.push_back(axis.pieces(kernel));
    grid.push_back(tiles + pieces.back() - 1);
    entries *= grid.size() == tiling.tiles.size()
                   ? llvm::divideCeilSigned(tiles, registers.pixelWidth())
                   : tiles;
  }
  this->registers.trimFor(entries);
  entries = llvm::alignTo(entries, this->registers.pixels);

  int64_t plane = llvm::product_of(grid), channelStep = isPlanar() ? spread(plane) : 1;
  inputSteps = {spread((isPlanar() ? channelStep : plane) * tiling.chunk), channelStep};
  for (int64_t step : computeSuffixProduct(grid))
    inputSteps.push_back(step * (isPlanar() ? 1 : tiling.chunk));
  int64_t channels = tiling.blocks * registers.block();
  bool isWidth = registers.kind == ConvLanes::Width;
  productEntryStep = isWidth ? registers.lanes : channels;
  productChannelStep = isWidth ? entries * registers.lanes : 1;
  productPointStep = spread(entries * registers.pixelWidth() * channels);
}

ConvTiling WinogradStages::convTiling() const {
  SmallVector<int64_t, 3> tile;
  for (auto [axis, tiles] : llvm::zip_equal(algorithm.axes, tiling.tiles))
    tile.push_back(axis.outputs * tiles);
  return {geometry, registers, tile, tiling.blocks, tiling.chunk};
}

int64_t WinogradStages::patchExtent(size_t axis) const {
  return (grid[axis] - 1) * algorithm.axes[axis].outputs + algorithm.axes[axis].span();
}

int64_t WinogradStages::tableBytes() const { return (entries + registers.pixels) * pointerBytes; }

int64_t WinogradStages::inputBytes() const {
  // The lanes of the last row may run past it.
  return (inputSteps[0].constant().value() * algorithm.points() + registers.lanes) * bytes;
}

int64_t WinogradStages::productBytes() const {
  return productPointStep * algorithm.points() * bytes;
}

Indices WinogradStages::tilesOf(const Task &task, bool takesWholeRows) const {
  Indices tiles;
  for (auto [axis, pixels] : llvm::zip_equal(algorithm.axes, task.pixels))
    tiles.push_back(ceilDiv(pixels, axis.outputs));
  if (takesWholeRows)
    tiles.back() = tiling.tiles.back();
  return tiles;
}

Indices WinogradStages::entriesOf(const Task &task) const {
  Indices counts = tilesOf(task, registers.kind == ConvLanes::Width);
  counts.back() = ceilDiv(counts.back(), registers.pixelWidth());
  return counts;
}

Condition WinogradStages::readsPastPatch(const Task &task) const {
  Condition any = false;
  for (auto [axis, tiles, pixels, own, kernel] : llvm::zip_equal(
           algorithm.axes, tilesOf(task, isPlanar()), task.pixels, pieces, geometry.kernel))
    any = any | (tiles * axis.outputs + own * axis.taps != pixels + kernel);
  return any;
}

Box WinogradStages::boxOf(Range channels, ArrayRef<Index> tiles, ArrayRef<int64_t> usual) const {
  Box box = {channels};
  for (auto [count, most] : llvm::zip_equal(tiles, usual))
    box.push_back({0, count, 1, most});
  return box;
}

static SmallVector<int64_t> orderOf(const Box &box, bool isPlanar) {
  SmallVector<int64_t> order = Order::rowMajor(std::ssize(box)).axes;
  if (!isPlanar)
    std::rotate(order.begin(), order.begin() + 1, order.end());
  return order;
}

/// The indices of each pixel in a block of `sizes`, from the corner of the tile `at`.
static SmallVector<Indices> pixelsFrom(ArrayRef<Index> at, const Winograd &algorithm,
                                       ArrayRef<int64_t> sizes) {
  return llvm::map_to_vector(llvm::seq(computeProduct(sizes)), [&](int64_t number) {
    Indices pixel = {at[0]};
    for (auto [axis, tile, offset] :
         llvm::zip_equal(algorithm.axes, at.drop_front(),
                         mlir::delinearize(number, computeSuffixProduct(sizes))))
      pixel.push_back(tile * axis.outputs + offset);
    return pixel;
  });
}

void WinogradStages::fillTable(const Task &task) {
  Indices steps(ArrayRef(inputSteps).drop_front(2));
  steps.back() = steps.back() * registers.pixelWidth();
  fillPixelTable(builder, registers, task.table, {task.inputs, task.patch.dtype, steps},
                 entriesOf(task));
}

void WinogradStages::transformInput(const Task &task, const Range &chunk) {
  Indices tiles = tilesOf(task, isPlanar());
  for (auto [count, own] : llvm::zip_equal(tiles, pieces))
    count = count + own - 1;
  // Lanes may as well take the channels past a short chunk, which nothing reads.
  Box box = boxOf(isPlanar() ? Range{0, chunk.extent, 1, tiling.chunk} : Range{0, tiling.chunk},
                  tiles, grid);
  Buffer inputs{task.inputs, task.patch.dtype, inputSteps};
  emitter.forEach(box, orderOf(box, isPlanar()), [&](ElementSource &, ArrayRef<Index> at) {
    Scalars values;
    for (const Indices &pixel : pixelsFrom(at, algorithm, algorithm.each(&WinogradAxis::span)))
      values.push_back(task.patch.load(builder, pixel));
    Indices to(1);
    to.append(at.begin(), at.end());
    for (Scalar value : algorithm.transformInput(values)) {
      inputs.store(value, to);
      to[0] = to[0] + 1;
    }
  });
}

void WinogradStages::addChunk(const Task &task, const Range &chunk, Condition isFirstChunk) {
  transformInput(task, chunk);
  ConvWeights weights(conv.getTransformed(), emitter, geometry, registers, {}, task.group,
                      algorithm.points());
  SmallVector<SumLoop> loops = {{chunk.extent, inputSteps[1], weights.steps()[0]}};
  for (auto [count, inputStep, filterStep] :
       llvm::zip_equal(pieces, ArrayRef(inputSteps).drop_front(2), weights.steps().drop_front()))
    if (count > 1)
      loops.push_back({count, inputStep, filterStep});

  Type dtype = task.patch.dtype;
  Index count = ceilDiv(product(entriesOf(task)), registers.pixels);
  emitLoops(builder, {algorithm.points(), task.blocks.extent}, [&](ArrayRef<Index> at) {
    Index point = at[0], block = task.blocks.start + at[1];
    SmallVector<Value> columns = weights.columnsOf(block, chunk.start, point);
    Value next = weights.after(block, task.blocks, chunk, point);
    emitFor(builder, 0, count, 1, [&](Index number) {
      Index first = number * registers.pixels;
      SmallVector<Value> sums = emitMicroKernel(
          builder, registers, dtype,
          pixelsInTable(builder, registers, task.table, first, point * inputSteps[0] * bytes),
          columns, loops,
          weights.shareOf(next, number, std::min(entries / registers.pixels, usualTurns)));
      storeSums(builder, registers, sums, task.products,
                point * productPointStep + first * productEntryStep +
                    at[1] * registers.block() * productChannelStep,
                productEntryStep, productChannelStep, isFirstChunk);
    });
  });
}

Condition WinogradStages::finish(const Task &task) {
  bool isWidth = registers.kind == ConvLanes::Width;
  Indices steps = {productPointStep, productChannelStep};
  for (Index step : rowMajorStrides(entriesOf(task)))
    steps.push_back(step * productEntryStep);
  steps.back() = productEntryStep / registers.pixelWidth();
  Buffer products{task.products, task.sums.dtype, steps};

  // The table has done its work.
  Type byte = builder.getI8Type();
  storeAt(builder, builder.integer(byte, 0), task.table, 0);
  Range channels{0, task.blocks.extent * registers.block(), registers.block(),
                 tiling.blocks * registers.block()};
  Box box = boxOf(channels, tilesOf(task, isWidth), tiling.tiles);
  emitter.forEach(box, orderOf(box, isWidth), [&](ElementSource &, ArrayRef<Index> at) {
    Indices from(1);
    from.append(at.begin(), at.end());
    Scalars values;
    for (; values.size() < static_cast<size_t>(algorithm.points()); from[0] = from[0] + 1)
      values.push_back(products.load(builder, from));
    values = algorithm.transformOutput(values);
    for (auto [value, pixel] :
         llvm::zip_equal(values, pixelsFrom(at, algorithm, algorithm.each(&WinogradAxis::outputs))))
      task.sums.store(value, pixel);
    nest::ExpectOp::create(builder, isFinite(combineInPairs(Combiner::Add, values)).value(),
                           task.table);
  });
  return {builder, (Scalar(builder, byte, loadAt(builder, byte, task.table, 0)) == 0).value()};
}

} // namespace weft::ir
