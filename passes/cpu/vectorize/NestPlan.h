// Decides how a scalar nest becomes vector loops, and reshapes the nest to suit.
#pragma once

#include "dialects/scalar/Index.h"
#include "passes/cpu/Target.h"
#include "passes/lowering/NestAnalysis.h"

namespace weft::ir {

struct NestPlan {
  /// Does what the original nest does, with axes merged and short ones unrolled. Has an axis.
  nest::ForEachOp nest;
  /// The axis along which the lanes of a vector lie.
  unsigned vectorAxis = 0;
  int64_t lanes = 1;
  /// An axis along which much of the work stays the same, such as a sampler's channels. Its loop
  /// goes innermost, so that the work is done once.
  /// Where the nest accumulates, it is an axis along which the totals stay the same.
  std::optional<unsigned> reuseAxis;
  /// A task's steps along it. More planes at once would evict each other from the L1 cache.
  int64_t reuseTile = 1;
  /// Whether the nest accumulates, and if so, whether all lanes go to one total.
  bool accumulates = false, combinesLanes = false;
  /// Whether a vector whose guards are all false takes a branch that loads less.
  bool skipsEmpty = false;
  /// Whether loads run across the vector axis, so that long rows would evict each other.
  bool transposes = false;
  /// Whether 32-bit lanes that lie within one vector of memory are best loaded whole, and permuted.
  bool permutes = false;
  /// Roughly the instructions for one vector.
  int64_t cost = 1;
  /// Where this does not hold, an axis is too short for the plan.
  Condition applies = true;
};

/// Emits the new nest, and those that lead to it, before `original`. They are all added to
/// `leftovers`, for the caller to erase once it has done with `builder`.
NestPlan planNest(Builder &builder, nest::ForEachOp original, const CpuTarget &target,
                  llvm::SmallVectorImpl<mlir::Operation *> &leftovers);

/// Strides up to this are loaded as whole vectors, and shuffled apart.
inline constexpr int64_t maxShuffledStride = 4;

} // namespace weft::ir
