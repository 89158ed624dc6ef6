#include "passes/cpu/tiling/HaloTile.h"

using namespace mlir;

namespace weft::ir {

/// The innermost axis is cut in whole vectors, and into runs this long at least.
static constexpr int64_t innerUnit = 16, leastRun = 64;
/// A tile is this many times as thick as its halo, if there is room.
static constexpr int64_t thickness = 4;

Index evenPart(Index size, Index limit, Index step) {
  size = max(size, 1);
  return roundUp(ceilDiv(size, ceilDiv(size, max(limit / step * step, step))), step);
}

Tiles haloTiles(ArrayRef<Index> shape, ArrayRef<Sliding> axes, ArrayRef<int64_t> order,
                int64_t elements) {
  constexpr int64_t usualSize = 1 << 12;
  auto longAxes = llvm::filter_to_vector(order, [&](int64_t axis) { return !shape[axis].is(1); });
  int64_t inner = longAxes.empty() ? order.back() : longAxes.back();
  SmallVector<int64_t> limits;
  for (auto [axis, size, own] : llvm::enumerate(shape, axes)) {
    int64_t wanted = thickness * (own.under<int64_t>(1) - own.stride) / own.stride;
    wanted = std::max(wanted, std::cmp_equal(axis, inner) ? leastRun : 1);
    limits.push_back(std::min(wanted, size.constant().value_or(usualSize)));
  }
  auto patch = [&] {
    double count = 1;
    for (auto [limit, own] : llvm::zip_equal(limits, axes))
      count *= static_cast<double>(own.under(limit));
    return count / static_cast<double>(elements);
  };
  while (patch() > 8 && *llvm::max_element(limits) > 1)
    *llvm::max_element(limits) /= 2;

  Tiles tiles{Indices(shape), Indices(shape.size()), limits};
  // What dynamic sizes turn out to leave unused goes to the axes further out.
  Index planned = 1, taken = 1;
  for (int64_t axis : llvm::reverse(order)) {
    int64_t &limit = limits[axis], size = shape[axis].constant().value_or(usualSize);
    limit =
        std::min(static_cast<int64_t>(static_cast<double>(limit) / std::min(patch(), 1.0)), size);
    Index room = axes[axis].taps > 1 ? limit : planned * limit / taken;
    bool isWhole = (shape[axis] <= limit + limit / 2).isTrue();
    limit = isWhole ? size : limit;
    Index unit = axis == inner && limit >= innerUnit ? innerUnit : 1;
    tiles.extents[axis] =
        isWhole ? size : min(evenPart(shape[axis], room, unit), max(shape[axis], 1));
    tiles.usual[axis] = limit = tiles.extents[axis].constant().value_or(limit);
    planned = planned * axes[axis].under(limit);
    taken = taken * axes[axis].under(tiles.extents[axis]);
  }
  return tiles;
}

} // namespace weft::ir
