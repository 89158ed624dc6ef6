#include "passes/nvvm/ConvTiles.h"

#include "dialects/weft/Convs.h"
#include "dialects/weft/ops/Slices.h"
#include "passes/nvvm/Grid.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {
namespace nvvm {

/// Every GPU since sm_80 gives a block this much, and an H100 holds two such blocks at once.
static constexpr int64_t maxSharedBytes = 96 << 10;
/// With fewer blocks, part of a large GPU is idle.
static constexpr double wantedBlocks = 128;

static int64_t count(ArrayRef<Index> sizes) { return product(sizes).constant().value(); }

Indices ConvTiles::tile() const {
  return llvm::map_to_vector<5>(axes, [](const Axis &axis) { return Index(axis.tile); });
}

Indices ConvTiles::patch() const {
  return llvm::map_to_vector<5>(axes, [](const Axis &axis) { return Index(axis.extent()); });
}

int64_t ConvTiles::rows() const { return count(tile()); }

int64_t ConvTiles::steps() const {
  int64_t all = units;
  for (const Axis &axis : axes)
    all *= axis.taps;
  return all;
}

// Eight threads, which write the units of one or a few pixels, then meet in no bank.
int64_t ConvTiles::pitch() const {
  return static_cast<int64_t>(llvm::alignTo(count(patch()), 8, 8 / units % 8));
}

static SmallVector<ConvTiles::Axis> axesOf(size_t batch, ArrayRef<Index> kernel,
                                           ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations,
                                           size_t folded) {
  SmallVector<ConvTiles::Axis> axes(batch);
  for (auto [axis, size, stride, dilation] : llvm::enumerate(kernel, strides, dilations))
    axes.push_back(
        {1, stride, dilation, axis + folded >= kernel.size() ? size.constant().value() : 1});
  return axes;
}

ConvTiles ConvTiles::of(TiledConvOp conv, Shapes &shapes) {
  auto kernel =
      llvm::map_to_vector(conv.getKernel(), [&](Value size) { return shapes.index(size); });
  ConvTiles tiles{
      conv.getInput().getType().getElementType(), conv.getTensorCores(),
      axesOf(conv.channelAxis(), kernel, conv.getStrides(), conv.getDilations(), conv.getFolded()),
      conv.getFilter().getType().getShape().end()[-2], conv.getUnitsAttr().getInt()};
  for (auto [axis, size] : llvm::zip_equal(tiles.axes, conv.getTile()))
    axis.tile = size;
  return tiles;
}

namespace {
/// Tries every tile whose sizes are powers of two, under a rough model of the time that it takes.
class Search {
public:
  Search(const BareConv &conv, bool usesTensorCores);

  ConvTiles best;
  size_t bestFolded = 0;

private:
  void tryTiles(size_t axis, int64_t rows);
  double cycles() const;

  ConvTiles trial;
  size_t folded = 0;
  double fewest = INFINITY;
  /// For each of the tile's axes: the result's size, or a guess, and the longest tile.
  SmallVector<double> sizes;
  SmallVector<int64_t> longest;
  double groups, inputs, outputs, taps = 1;
  /// Whether the number of blocks is known, and that of the stages.
  bool isStatic, knowsStages;
};
} // namespace

static double guess(Index size, int64_t otherwise) {
  return static_cast<double>(std::max<int64_t>(size.constant().value_or(otherwise), 1));
}

Search::Search(const BareConv &conv, bool usesTensorCores)
    : trial{conv.input.dtype(), usesTensorCores}, groups(static_cast<double>(conv.groups)),
      inputs(guess(conv.filter.shape()[conv.batch + 1], 64)),
      outputs(guess(conv.outputs() / conv.groups, 64)), isStatic(product(conv.result).constant()) {
  Indices kernel = conv.kernel(), filter = conv.filter.shape(), result = conv.result;
  size_t batch = result.size() - kernel.size() - 1;
  knowsStages = (conv.input.shape()[batch] * product(kernel)).constant().has_value();
  result.erase(result.begin() + batch);
  for (auto [axis, size] : llvm::enumerate(result)) {
    sizes.push_back(guess(size, axis < batch ? 16 : kernel.size() == 1 ? 1024 : 64));
    // A tile has one filter.
    bool isShared =
        axis + 1 >= batch && (std::cmp_greater_equal(axis, conv.batch) || filter[axis].is(1));
    longest.push_back(isShared ? 256 : 1);
  }
  for (Index size : kernel)
    taps *= guess(size, 3);

  for (; folded <= kernel.size(); ++folded) {
    if (folded > 0 && !(kernel[kernel.size() - folded] <= 1024).isTrue())
      break;
    trial.axes = axesOf(batch, kernel, conv.strides, conv.dilations, folded);
    int64_t narrowest = usesTensorCores ? 8 : 4;
    for (trial.columns = narrowest; trial.columns <= 16 * narrowest; trial.columns *= 2) {
      int64_t warpsDown = ConvTiles::warps * trial.warpColumns() / trial.columns;
      for (int64_t rows = 2 * narrowest; rows <= (trial.dtype.isF64() ? 32 : 64); rows *= 2)
        for (trial.units = 1; trial.units <= 8; trial.units *= 2)
          tryTiles(0, rows * warpsDown);
      if (static_cast<double>(trial.columns) >= outputs)
        break;
    }
  }
}

/// Shares out `rows` among the axes from `axis` on.
void Search::tryTiles(size_t axis, int64_t rows) {
  if (axis + 1 < sizes.size()) {
    for (int64_t tile = 1;
         tile <= std::min(rows, longest[axis]) && static_cast<double>(tile) < 2 * sizes[axis];
         tile *= 2) {
      trial.axes[axis].tile = tile;
      tryTiles(axis + 1, rows / tile);
    }
    return;
  }
  trial.axes[axis].tile = rows;
  if (double own = cycles(); own < fewest) {
    fewest = own;
    best = trial;
    bestFolded = folded;
  }
}

double Search::cycles() const {
  double patch = 1, blocks = groups * std::ceil(outputs / static_cast<double>(trial.columns));
  for (auto [axis, size] : llvm::zip_equal(trial.axes, sizes)) {
    patch *= static_cast<double>(axis.extent());
    blocks *= std::ceil(size / static_cast<double>(axis.tile));
  }
  auto steps = static_cast<double>(trial.steps()), units = static_cast<double>(trial.units);
  double stages =
      std::ceil(inputs / static_cast<double>(unitSize(trial.dtype)) / units) * taps * units / steps;
  if (patch > maxSharedBytes ||
      trial.stageSize() * vectorBytes * (stages > 1 || !knowsStages ? 2 : 1) > maxSharedBytes)
    return INFINITY;

  auto columns = static_cast<double>(trial.columns),
       sums = static_cast<double>(trial.rows()) * columns;
  double reads = static_cast<double>(trial.warpRows() + trial.warpColumns()) / 2;
  // Eight rows that are not side by side in the patch meet in a bank.
  if (trial.axes.back().tile < 8 && trial.axes.back().taps > 1)
    reads *= 1.5;
  double stage = 150 + patch * units + steps * columns / 2 +
                 (trial.usesTensorCores ? 2 * std::ceil(steps / 2) * (reads + sums / 256)
                                        : steps * (reads + sums / 32));
  return std::max(blocks, isStatic ? wantedBlocks : 0) * (500 + stages * stage + sums / 16);
}

} // namespace nvvm

static Expr sumOverWindows(const BareConv &conv) {
  Indices kernel = conv.kernel(), weights(kernel.size() + 1, 1);
  weights[0] = conv.groups;
  weights.append(kernel);
  Expr windows = windowsOf(conv.input, ArrayRef(conv.result).drop_front(2), kernel, conv.strides,
                           conv.dilations);
  Expr terms = toArithmetic(windows) * toArithmetic(conv.filter).reshape(weights);
  auto taps = llvm::to_vector(llvm::seq(conv.input.rank(), windows.rank()));
  Expr sums = Slices({terms}, taps, Slices::Passes::One).reduce(Combiner::Add, terms).squeeze(taps);
  if (!conv.isChannelsLast)
    return sums;
  return sums.ops().make<ToOp>(sums.dtype(), sums.value(), MemoryFormat::ChannelsLast,
                               StringAttr());
}

Expr packForGpu(const BareConv &conv, Place gpu, bool allowsTf32) {
  if (conv.batch == 0 && conv.isDepthwise())
    return sumOverWindows(conv);
  Expander &ops = conv.input.ops();
  Type dtype = conv.input.dtype();
  bool usesTensorCores = arithmeticType(dtype) != dtype || (dtype.isF32() && allowsTf32);
  nvvm::Search search(conv, usesTensorCores);
  const nvvm::ConvTiles &tiles = search.best;
  Expr packed = ops.make<PackTilesOp>(dtype, conv.filter.value(), conv.groups, tiles.columns,
                                      tiles.units, search.bestFolded, conv.batch);
  auto tile = llvm::map_to_vector(tiles.axes, [](const auto &axis) { return axis.tile; });
  return ops.of(TiledConvOp::create(ops.builder, conv.resultType(), conv.input.value(),
                                    packed.value(), conv.outputs().value(ops.builder),
                                    valuesOf(ops.builder, conv.kernel()), conv.needed, conv.strides,
                                    conv.dilations, conv.groups, tile, tiles.units,
                                    search.bestFolded, usesTensorCores, gpu));
}

} // namespace weft::ir
