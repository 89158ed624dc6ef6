#include "passes/cpu/ConvSchedule.h"

#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

/// Each pixel of a register tile has its own pointer, and x86 has few registers for those.
static constexpr int64_t maxPixels = 8;
/// Two FMA units with a latency of four cycles need this many independent sums.
static constexpr double sumsForFullRate = 8;

/// A chunk of the filter stays in the L1 cache while the tile's pixels pass by.
static constexpr int64_t filterBytes = int64_t{20} << 10;
/// The patch and the sums share the L2 cache.
static constexpr int64_t patchBytes = int64_t{128} << 10;
static constexpr int64_t sumBytes = int64_t{128} << 10;
/// Tasks are cut smaller until there are this many, while each stays worth waking a thread for.
static constexpr double wantedTasks = 32;
static constexpr double leastProductsPerTask = 1 << 21;

static int64_t lanesOf(Type dtype, const CpuTarget &target) {
  return target.vectorBits / (8 * bytesOf(dtype));
}

RegisterTile RegisterTile::forBlock(ConvLanes kind, int64_t block, Type dtype,
                                    const CpuTarget &target) {
  RegisterTile tile{kind, lanesOf(dtype, target), 0, 0};
  tile.columns = std::max<int64_t>(block / tile.channelsPerColumn(), 1);
  // Beside the sums: a register for each column, one for the pixel, and one for a product.
  int64_t spare = target.vectorRegisters - tile.columns - (target.hasFma ? 1 : 2);
  tile.pixels = std::clamp<int64_t>(spare / tile.columns, 1, maxPixels);
  return tile;
}

/// The share of `size` in the next multiple of `step`.
static double usefulShare(Index size, int64_t step) {
  int64_t known = std::max<int64_t>(size.constant().value_or(step), 1);
  return static_cast<double>(known) / static_cast<double>(llvm::alignTo(known, step));
}

/// The share of the FMA units' peak that the tile would turn into results.
static double efficiency(const RegisterTile &tile, Index outputs, Index width) {
  auto sums = static_cast<double>(tile.pixels * tile.columns);
  // A vector of neighbouring pixels is seldom aligned, and half the time takes two loads.
  double pixelLoads = tile.kind == ConvLanes::Width    ? 1.5
                      : tile.kind == ConvLanes::Groups ? static_cast<double>(tile.columns)
                                                       : 1;
  double loads = static_cast<double>(tile.pixels) * pixelLoads + static_cast<double>(tile.columns);
  double cycles = std::max({sums, loads, sumsForFullRate}) + 0.1 * loads;
  return sums / cycles * usefulShare(outputs, tile.block()) * usefulShare(width, tile.pixelWidth());
}

RegisterTile RegisterTile::choose(Index outputs, Index width, bool isDepthwiseChannelsLast,
                                  Type dtype, const CpuTarget &target) {
  int64_t lanes = lanesOf(dtype, target), maxColumns = target.vectorRegisters > 16 ? 4 : 3;
  SmallVector<RegisterTile> candidates;
  for (int64_t columns = 1; columns <= maxColumns; ++columns) {
    ConvLanes kind = isDepthwiseChannelsLast ? ConvLanes::Groups : ConvLanes::Channels;
    if (outputs.constant() || columns == 2)
      candidates.push_back(forBlock(kind, columns * lanes, dtype, target));
    if (!isDepthwiseChannelsLast && (outputs < 2 * lanes).isTrue())
      candidates.push_back(forBlock(ConvLanes::Width, columns, dtype, target));
  }
  return *llvm::max_element(candidates, [&](const RegisterTile &a, const RegisterTile &b) {
    return efficiency(a, outputs, width) < efficiency(b, outputs, width);
  });
}

Expr packForCpu(const BareConv &conv, const CpuTarget &target) {
  Expander &ops = conv.input.ops();
  Type sumType = arithmeticType(conv.input.dtype());
  bool isDepthwise = conv.isChannelsLast && conv.groups > 4 && conv.isDepthwise();
  // With one channel in each lane, the groups are as the output channels of a single group.
  int64_t groups = isDepthwise ? 1 : conv.groups;
  RegisterTile tile = RegisterTile::choose(conv.outputs() / groups, conv.result.back(), isDepthwise,
                                           sumType, target);
  Expr packed =
      ops.make<PackFilterOp>(sumType, conv.filter.value(), groups, tile.block(), conv.batch);
  return ops.of(PackedConvOp::create(ops.builder, conv.resultType(), conv.input.value(),
                                     packed.value(), conv.outputs().value(ops.builder), conv.needed,
                                     conv.strides, conv.dilations, tile.kind));
}

ConvGeometry::ConvGeometry(PackedConvOp conv, Shapes &shapes)
    : strides(conv.getStrides()), dilations(conv.getDilations()) {
  Indices result = shapes.of(conv), filter = shapes.of(conv.getFilter());
  filter.erase(filter.begin(), filter.end() - strides.size() - 4);
  auto *channels = result.begin() + conv.channelAxis();
  batch.assign(result.begin(), channels);
  groups = filter[0];
  blocks = filter[1];
  inputChannels = filter[2];
  outputChannels = *channels / groups;
  output.assign(channels + 1, result.end());
  kernel.assign(filter.begin() + 3, filter.end() - 1);
}

static int64_t guess(Index size, int64_t usual) {
  return std::max<int64_t>(size.constant().value_or(usual), 1);
}

/// The multiple of `step`, about `limit` at most, that cuts `size` into the most even parts.
static int64_t evenPart(Index size, int64_t limit, int64_t step = 1) {
  limit = std::max(limit / step * step, step);
  int64_t whole = guess(size, limit);
  return llvm::alignTo(llvm::divideCeil(whole, llvm::divideCeil(whole, limit)), step);
}

/// A tile of about `pixels`, in rows long enough to stream and with little halo around it.
static SmallVector<int64_t, 3> shapeTile(ArrayRef<Index> output, int64_t pixels, int64_t step) {
  constexpr int64_t rowLength = 32, anySize = 1 << 12;
  int64_t rows = 1;
  for (Index size : output.drop_back())
    rows = std::min(rows * std::min(guess(size, anySize), anySize), pixels);
  SmallVector<int64_t, 3> tile(output.size());
  tile.back() = evenPart(output.back(), std::max(std::min(rowLength, pixels), pixels / rows), step);
  int64_t left = std::max<int64_t>(pixels / tile.back(), 1);
  if (output.size() == 3) {
    tile[0] = evenPart(output[0], static_cast<int64_t>(std::sqrt(left)));
    left /= tile[0];
  }
  if (output.size() > 1)
    tile[output.size() - 2] = evenPart(output[output.size() - 2], left);
  return tile;
}

ConvTiling::ConvTiling(const ConvGeometry &geometry, const RegisterTile &registers,
                       int64_t elementBytes) {
  constexpr int64_t usualKernel = 3, usualSize = 256, leastChunk = 16, leastChannels = 64;
  double taps = 1;
  for (Index size : geometry.kernel)
    taps *= static_cast<double>(guess(size, usualKernel));
  auto fitting = static_cast<int64_t>(filterBytes / (taps * registers.block() * elementBytes));
  chunk = evenPart(geometry.inputChannels, std::clamp<int64_t>(fitting, leastChunk, 128));
  if ((geometry.inputChannels > chunk).isTrue())
    chunk = evenPart(geometry.inputChannels, std::clamp<int64_t>(fitting, leastChunk, 128), 8);
  bool isDepthwise = registers.kind == ConvLanes::Groups;
  blocks = evenPart(geometry.blocks, (isDepthwise ? 64 : 256) / registers.block());

  for (int64_t pixels = 4096;;) {
    tile = shapeTile(geometry.output, pixels, registers.pixelWidth());
    isUnfolded.clear();
    double patch = 1, area = 1;
    auto tasks = static_cast<double>(guess(product(geometry.batch), 1) * guess(geometry.groups, 1) *
                                     llvm::divideCeil(guess(geometry.blocks, 1), blocks));
    for (auto [axis, size] : llvm::enumerate(tile)) {
      int64_t kernel = guess(geometry.kernel[axis], usualKernel), stride = geometry.strides[axis];
      int64_t window = (size - 1) * stride + (kernel - 1) * geometry.dilations[axis] + 1;
      bool needsNeighbours = registers.kind == ConvLanes::Width && axis + 1 == tile.size();
      isUnfolded.push_back(kernel * size < window || (needsNeighbours && stride > 1));
      patch *= static_cast<double>(isUnfolded.back() ? kernel * size : window);
      area *= static_cast<double>(size);
      tasks *= static_cast<double>(llvm::divideCeil(guess(geometry.output[axis], usualSize), size));
    }
    auto channels = static_cast<double>(blocks * registers.block());
    double products =
        area * channels * taps * static_cast<double>(guess(geometry.inputChannels, 64));
    double staged = isDepthwise ? channels : static_cast<double>(chunk);
    bool fits = patch * staged * static_cast<double>(elementBytes) <= patchBytes &&
                area * channels * static_cast<double>(elementBytes) <= sumBytes;
    bool wantsMoreTasks = tasks < wantedTasks && products > 2 * leastProductsPerTask;
    // Below a few register tiles, reading the filter would take longer than using it.
    int64_t leastPixels = (fits ? 8 : 1) * registers.pixels * registers.pixelWidth();
    if (fits && wantsMoreTasks && area < 256 && channels > leastChannels && blocks > 1)
      blocks = evenPart(geometry.blocks, blocks / 2);
    else if ((!fits || wantsMoreTasks) && pixels > leastPixels)
      pixels = pixels * 7 / 8;
    else if (!fits && chunk > 1)
      chunk = evenPart(geometry.inputChannels, chunk / 2);
    else
      break;
  }
}

} // namespace weft::ir
