// Winograd's minimal filtering: y = A' ((G g) * (B' x)), with the Toom-Cook matrices of a few
// points.
#pragma once

#include "passes/lowering/Loops.h"

namespace weft::ir {

/// The algorithm along one axis: `outputs` results from `taps` taps at a time. One of each is the
/// direct algorithm.
struct WinogradAxis {
  static constexpr int64_t maxSpan = 6;

  int64_t outputs = 1, taps = 1;
  /// Each input at an odd index equals the next, which makes one point's value 0. For F(4, 3).
  bool isDoubled = false;

  /// Whether there is such an algorithm for a kernel of this size.
  bool suits(int64_t kernel) const;
  /// The inputs under one tile.
  int64_t span() const { return outputs + taps - 1; }
  /// The multiplications for one tile.
  int64_t points() const { return span() - (isDoubled ? 1 : 0); }
  /// A long kernel is cut into pieces that lie a tile apart, so they share the transformed input.
  int64_t pieces(int64_t kernel) const { return llvm::divideCeilSigned(kernel, taps); }

  /// G.
  double weight(int64_t point, int64_t tap) const;
  /// From `span` values to `points`, and from those to `outputs`.
  Scalars transformInput(Scalars inputs) const;
  Scalars transformOutput(Scalars products) const;
};

/// One for each spatial axis. The points of a tile are counted in row-major order.
struct Winograd {
  llvm::SmallVector<WinogradAxis, 3> axes;

  /// One property of each axis.
  auto each(auto property) const {
    return llvm::map_to_vector(axes,
                               [&](WinogradAxis axis) { return std::invoke(property, axis); });
  }
  int64_t points() const;

  /// As an axis's, for values in row-major order.
  Scalars transformInput(Scalars inputs) const;
  Scalars transformOutput(Scalars products) const;
};

} // namespace weft::ir
