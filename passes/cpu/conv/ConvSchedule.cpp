#include "passes/cpu/conv/ConvSchedule.h"

#include "dialects/weft/Convs.h"
#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

/// Each pixel of a register tile has its own pointer, and x86 has few registers for those.
static constexpr int64_t maxPixels = 8;
static constexpr int64_t usualKernel = 3;
/// Two FMA units with a latency of four cycles need this many independent sums.
static constexpr double sumsForFullRate = 8;

/// Channels times taps in a chunk: enough to hide the trip of the sums to scratch, and few enough
/// for a block's weights to stay in cache while the tile's pixels pass by.
static constexpr double termsInChunk = 288;
/// The patch and the sums share the L2 cache. A depthwise conv does little with each element, and
/// gains by a patch that is nearer.
static constexpr int64_t patchBytes = int64_t{128} << 10, depthwisePatchBytes = int64_t{48} << 10;
static constexpr int64_t sumBytes = int64_t{128} << 10;
/// Of the whole rows that a task keeps for its group.
static constexpr int64_t rowElements = 1 << 14;
/// Tasks are cut smaller until there are this many, while each stays worth waking a thread for.
static constexpr int64_t tasksPerCore = 8;
static constexpr int64_t leastProductsPerTask = 1 << 19;
/// To stage and store an element takes as long as this many products.
static constexpr int64_t productsPerElement = 32;

RegisterTile RegisterTile::forBlock(ConvLanes kind, int64_t block, Type dtype,
                                    const CpuTarget &target) {
  RegisterTile tile{kind, target.lanes(dtype), 0, 0};
  tile.columns = std::max<int64_t>(block / tile.channelsPerColumn(), 1);
  // Beside the sums: a register for each column, one for the pixel, and one for a product.
  int64_t spare = target.vectorRegisters - tile.columns - (target.hasFma ? 1 : 2);
  tile.pixels = std::clamp<int64_t>(spare / tile.columns, 1, maxPixels);
  return tile;
}

void RegisterTile::trimFor(int64_t count) {
  constexpr int64_t leastSums = 10;
  int64_t fewer = pixels - 1;
  if (fewer * columns >= leastSums && llvm::alignTo(count, fewer) < llvm::alignTo(count, pixels))
    pixels = fewer;
  pixels = std::min(pixels, count);
}

Index overAllSets(Index plane, int64_t elementBytes) {
  int64_t line = WEFT_ALIGNMENT / elementBytes;
  return roundUp(plane, 2 * line) + line;
}

/// The share of `size` in the next multiple of `step`.
static double usefulShare(Index size, int64_t step) {
  int64_t known = std::max<int64_t>(size.constant().value_or(step), 1);
  return static_cast<double>(known) / static_cast<double>(llvm::alignTo(known, step));
}

double RegisterTile::efficiency(Index outputs, Index width) const {
  auto sums = static_cast<double>(pixels * columns);
  // A vector of neighbouring pixels is seldom aligned, and half the time takes two loads.
  double pixelLoads = kind == ConvLanes::Width    ? 1.5
                      : kind == ConvLanes::Groups ? static_cast<double>(columns)
                                                  : 1;
  double loads = static_cast<double>(pixels) * pixelLoads + static_cast<double>(columns);
  double cycles = std::max({sums, loads, sumsForFullRate}) + 0.1 * loads;
  return sums / cycles * usefulShare(outputs, block()) * usefulShare(width, pixelWidth());
}

RegisterTile RegisterTile::choose(ConvLanes kind, Index outputs, Index width, Type dtype,
                                  const CpuTarget &target) {
  int64_t step = kind == ConvLanes::Width ? 1 : target.lanes(dtype);
  SmallVector<RegisterTile> candidates;
  for (int64_t columns = 1; columns <= (target.vectorRegisters > 16 ? 4 : 3); ++columns)
    if (outputs.constant() || columns == 2)
      candidates.push_back(forBlock(kind, columns * step, dtype, target));
  return *llvm::max_element(candidates, [&](const RegisterTile &a, const RegisterTile &b) {
    return a.efficiency(outputs, width) < b.efficiency(outputs, width);
  });
}

static int64_t guess(Index size, int64_t usual) {
  return std::max<int64_t>(size.constant().value_or(usual), 1);
}

double tapsOf(ArrayRef<Index> kernel) {
  double taps = 1;
  for (Index size : kernel)
    taps *= static_cast<double>(guess(size, usualKernel));
  return taps;
}

ConvGeometry::ConvGeometry(PackedConvOp conv, Shapes &shapes, int64_t cores)
    : strides(conv.getStrides()), dilations(conv.getDilations()),
      tileScale(std::exp2(static_cast<int64_t>(conv.getTileScale()))), cores(cores) {
  Indices result = shapes.of(conv);
  PackedFilterShape filter(conv, shapes);
  auto *channels = result.begin() + conv.channelAxis();
  batch.assign(result.begin(), channels);
  groups = filter.groups;
  panels = filter.panels;
  panelWidth = filter.width;
  inputChannels = filter.inputs;
  outputChannels = *channels / groups;
  output.assign(channels + 1, result.end());
  kernel = filter.kernel;
}

SmallVector<Sliding> slidingOf(const ConvGeometry &geometry) {
  SmallVector<Sliding> axes;
  for (auto [taps, stride, dilation] :
       llvm::zip_equal(geometry.kernel, geometry.strides, geometry.dilations))
    axes.push_back({guess(taps, usualKernel), stride, dilation});
  return axes;
}

static int64_t usualPart(Index size, int64_t limit, int64_t step = 1) {
  return evenPart(guess(size, limit), limit, step).constant().value();
}

/// A tile of about `pixels`, in rows long enough to stream and with little halo around it. Where it
/// can, it is a whole number of register tiles.
static Indices shapeTile(ArrayRef<Index> output, Index pixels, const RegisterTile &registers) {
  int64_t width = registers.pixelWidth(), rowLength = width > 1 ? 512 : 32;
  Index rows = clamp(product(output.drop_back()), 1, pixels);
  Indices tile(output.size());
  tile.back() = evenPart(output.back(), max(min(rowLength, pixels), pixels / rows),
                         select(rows == 1, width * registers.pixels, width));
  Index left = max(pixels / tile.back(), 1);
  if (output.size() == 3) {
    tile[0] = evenPart(output[0], select(left < 4, 1, select(left < 16, 2, 4)));
    left = max(left / tile[0], 1);
  }
  if (output.size() > 1) {
    Index step = 1, height = max(output.end()[-2], 1);
    for (int64_t count : {3, 2, 1})
      step = select((tile.back() / width * count % registers.pixels == 0) & (left * 3 >= 2 * count),
                    count, step);
    Index parts = max((height + left / 2) / left, 1);
    tile.end()[-2] = min(roundUp(ceilDiv(height, parts), step), height);
  }
  return tile;
}

int64_t ConvTiling::fitCaches(const ConvGeometry &geometry, const RegisterTile &registers,
                              int64_t elementBytes) {
  constexpr int64_t usualSize = 256, leastChunk = 16, maxChunk = 256;
  int64_t fitting = std::clamp(static_cast<int64_t>(termsInChunk / tapsOf(geometry.kernel)),
                               leastChunk, maxChunk);
  chunk = usualPart(geometry.inputChannels, fitting,
                    (geometry.inputChannels > fitting).isTrue() ? 8 : 1);
  bool isDepthwise = registers.kind == ConvLanes::Groups;
  usualBlocks = usualPart(allBlocks, (isDepthwise ? 64 : 256) / registers.block());
  auto channels = static_cast<double>(usualBlocks * registers.block());
  auto output = llvm::map_to_vector<5>(geometry.output,
                                       [](Index size) { return Index(guess(size, usualSize)); });

  for (int64_t pixels = 4096;;) {
    usualTile = llvm::map_to_vector<3>(shapeTile(output, pixels, registers),
                                       [](Index size) { return size.constant().value(); });
    isUnfolded.clear();
    auto patch = static_cast<double>(elementBytes) / geometry.tileScale, sums = patch * channels;
    for (auto [axis, size] : llvm::enumerate(usualTile)) {
      int64_t kernel = guess(geometry.kernel[axis], usualKernel), stride = geometry.strides[axis];
      int64_t window = (size - 1) * stride + (kernel - 1) * geometry.dilations[axis] + 1;
      bool needsNeighbours = registers.kind == ConvLanes::Width && axis + 1 == usualTile.size();
      isUnfolded.push_back(kernel * size < window || (needsNeighbours && stride > 1));
      patch *= static_cast<double>(isUnfolded.back() ? kernel * size : window);
      sums *= static_cast<double>(size);
    }
    if (patch * (isDepthwise ? channels : static_cast<double>(chunk)) <=
            (isDepthwise ? depthwisePatchBytes : patchBytes) &&
        sums <= sumBytes)
      return pixels;
    if (pixels > registers.pixels * registers.pixelWidth())
      pixels = pixels * 7 / 8;
    else if (chunk > 1)
      chunk = usualPart(geometry.inputChannels, chunk / 2);
    else
      return pixels;
  }
}

/// The pixels of a tile beside whose products it costs little to stage the rows above and below it.
static int64_t pixelsForHalo(const ConvGeometry &geometry, int64_t channels) {
  constexpr double share = 1.0 / 16, usualRow = 32;
  SmallVector<Sliding> axes = slidingOf(geometry);
  size_t rank = axes.size();
  auto halo = [&](size_t axis) { return static_cast<double>(axes[axis].under<int64_t>(1) - 1); };
  double staged = rank < 2 ? 0 : halo(rank - 2) * (usualRow + halo(rank - 1)) * productsPerElement;
  return static_cast<int64_t>(
      std::min(staged / share / tapsOf(geometry.kernel) / static_cast<double>(channels), 1e6));
}

void ConvTiling::cutIntoTasks(const ConvGeometry &geometry, const RegisterTile &registers,
                              int64_t maxPixels, Task task) {
  // Below these, reading the filter or the input would take longer than using it.
  int64_t unit = registers.pixels * registers.pixelWidth();
  int64_t leastPixels = std::min(
      std::max(8 * unit, pixelsForHalo(geometry, usualBlocks * registers.block())), maxPixels);
  int64_t leastBlocks = llvm::divideCeil(64, registers.block());

  Index images = max(product(geometry.batch) * geometry.groups, 1);
  Index pixels = images * product(geometry.output);
  Index products = pixels * geometry.outputChannels *
                   (geometry.inputChannels * product(geometry.kernel) + productsPerElement);
  Index tasks = powerOfTwo(max(products, 0) / leastProductsPerTask,
                           static_cast<int64_t>(llvm::PowerOf2Ceil(tasksPerCore * geometry.cores)));
  tasks = task == Task::Other ? 1 : tasks;
  Index parts = task == Task::Tile ? max(ceilDiv(allBlocks, usualBlocks), 1) : 1;
  // Even so, a second task is worth more.
  Index mostParts = task == Task::Tile ? max(allBlocks / leastBlocks, 1) : 1;
  Index least = min(leastPixels, max(ceilDiv(max(pixels * mostParts, 0), 2), 2 * unit));
  Index most = task == Task::Pixels
                   ? clamp(rowElements / max(geometry.outputChannels, 1), leastPixels, maxPixels)
                   : maxPixels;
  tile = shapeTile(geometry.output, clamp(max(pixels * parts, 0) / tasks, least, most), registers);
  Index tiles = images;
  for (auto [size, extent] : llvm::zip_equal(geometry.output, tile))
    tiles = tiles * ceilDiv(size, extent);
  blocks = usualBlocks;
  if (usualBlocks > leastBlocks && task == Task::Tile) {
    parts = max(min(ceilDiv(tasks, max(tiles, 1)), allBlocks / leastBlocks), parts);
    blocks = max(ceilDiv(allBlocks, parts), 1);
  }
}

/// Whether a patch that all the taps share has no gaps, and is of a bounded size.
static bool hasCompactWindow(const ConvGeometry &geometry) {
  constexpr double maxReach = 1 << 10;
  double all = 1;
  for (const Sliding &axis : slidingOf(geometry)) {
    auto reach = axis.under<int64_t>(1);
    all *= axis.stride > reach ? INFINITY : static_cast<double>(reach);
  }
  return all <= maxReach;
}

ConvTiling::ConvTiling(const ConvGeometry &geometry, const RegisterTile &registers,
                       int64_t elementBytes, Task task)
    : allBlocks(ceilDiv(geometry.outputChannels, registers.block())) {
  int64_t mostPixels = fitCaches(geometry, registers, elementBytes);
  if (registers.kind == ConvLanes::Groups && hasCompactWindow(geometry))
    *this = withHalo(geometry, registers, usualBlocks,
                     static_cast<int64_t>(geometry.tileScale * depthwisePatchBytes) / elementBytes);
  else
    cutIntoTasks(geometry, registers, mostPixels, task);
}

ConvTiling ConvTiling::withHalo(const ConvGeometry &geometry, const RegisterTile &registers,
                                int64_t blocks, int64_t patchElements) {
  SmallVector<Sliding> axes = slidingOf(geometry);
  // The channels are innermost, and are not cut further.
  Indices shape = geometry.output;
  shape.push_back(blocks * registers.block());
  axes.emplace_back();
  Tiles tiles = haloTiles(shape, axes, Order::rowMajor(std::ssize(shape)).axes, patchElements);
  ConvTiling tiling(geometry, registers, ArrayRef(tiles.usual).drop_back(), blocks, 1);
  tiling.tile.assign(tiles.extents.begin(), tiles.extents.end() - 1);
  return tiling;
}

ConvTiling::ConvTiling(const ConvGeometry &geometry, const RegisterTile &registers,
                       ArrayRef<int64_t> tile, int64_t blocks, int64_t chunk)
    : tile(tile.begin(), tile.end()),
      allBlocks(ceilDiv(geometry.outputChannels, registers.block())), blocks(blocks),
      usualTile(tile), usualBlocks(blocks), isUnfolded(tile.size(), false), chunk(chunk) {}

} // namespace weft::ir
