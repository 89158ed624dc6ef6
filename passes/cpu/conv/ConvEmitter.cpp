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

#include "passes/cpu/conv/ConvEmitter.h"

#include "dialects/nest/Ops.h"
#include "passes/lowering/Loops.h"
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
