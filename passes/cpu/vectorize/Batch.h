// Where the lanes hold a pixel's channels, a sampler's coordinates are scalar work, and can be most
// of all the work. It is done ahead for a batch of pixels, as a nest of its own with those in the
// lanes.
#pragma once

#include "passes/cpu/vectorize/NestPlan.h"
#include "passes/cpu/vectorize/Scopes.h"

namespace weft::ir {

class Batch {
public:
  /// Nothing unless the plan has enough scalar work along its innermost other axis.
  static std::optional<Batch> of(const NestPlan &plan, const CpuTarget &target);

  /// Emits a scalar nest for the batch that holds the steps from `start` on, and gives it. `scopes`
  /// has the positions along the other axes.
  nest::ForEachOp emitNest(Builder &builder, const Scopes &scopes, Index start);
  /// Tells `scopes` what that nest found for the current step.
  void recall(Builder &builder, Scopes &scopes) const;

  /// Whether the axis is sure to be as long as a batch.
  bool isLong() { return nest.getLeast()[axis] >= steps; }

  unsigned axis = 0;
  int64_t steps = 0;

private:
  /// Of a result's array, in bytes.
  int64_t offsetOf(size_t result) const { return static_cast<int64_t>(result) * steps * 8; }

  nest::ForEachOp nest;
  /// The results of the work that the rest of the nest reads.
  llvm::SetVector<mlir::Value> results;
  llvm::SmallVector<Axes> resultAxes;
  /// On the stack, with an array for each of `results`.
  mlir::Value memory;
  Index first;
};

} // namespace weft::ir
