// Where the lanes hold a pixel's channels, a sampler's coordinates are scalar work, and can be most of
// all the work. It is done ahead for a batch of pixels, as a nest of its own with those in the lanes.
#pragma once

#include "passes/cpu/vectorize/NestPlan.h"
#include "passes/cpu/vectorize/Scopes.h"

namespace weft::ir {

class Batch {
public:
  /// Nothing unless the plan has enough scalar work along its innermost other axis.
  static std::optional<Batch> of(const NestPlan &plan, const CpuTarget &target);

  /// Emits a scalar nest for the batch that holds the steps from `start` on, and gives it. `scopes` has
  /// the positions along the other axes.
  nest::ForEachOp emitNest(Builder &builder, const Scopes &scopes, Index start);
  /// Tells `scopes` what that nest found for the current step.
  void recall(Builder &builder, Scopes &scopes) const;

  unsigned axis = 0;
  int64_t steps = 0;

private:
  nest::ForEachOp nest;
  /// The results of the work that the rest of the nest reads.
  llvm::SetVector<mlir::Value> results;
  llvm::SmallVector<Axes> resultAxes;
  /// On the stack, one for each of `results`.
  llvm::SmallVector<mlir::Value> arrays;
  Index first;
};

} // namespace weft::ir
