// The order of the work in a group of kernels. It falls into phases:
//
//   even  sweeps over the elements: maps of whole rows, and then all the reductions;
//   odd   work for each row: the reductions' epilogues, and the maps that follow from them.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

struct RowPhases {
  /// At least one has a `reduce`.
  RowPhases(llvm::ArrayRef<KernelOp> kernels, Shapes &shapes);

  struct Member {
    KernelOp kernel;
    ReduceOp reduce;
    /// The phase in which its result is stored, and that in which its `reduce` sweeps.
    int phase = 0, sweep = -1;
  };
  llvm::SmallVector<Member> sweptIn(int phase) const {
    return llvm::filter_to_vector(members, [&](const Member &own) { return own.sweep == phase; });
  }
  static bool canSkip(llvm::ArrayRef<Member> swept) {
    return llvm::all_of(swept, [](Member member) { return member.reduce.getNeeded(); });
  }
  /// If `canSkip`: whether any of the reductions needs the row at `at`.
  static Scalar isNeeded(llvm::ArrayRef<Member> swept, ElementSource &source,
                         llvm::ArrayRef<Index> at);

  llvm::SmallVector<Member> members;
  /// The reduction that says most about how the rows lie.
  ReduceOp first;
  int phases = 0;

private:
  int latestPhase(mlir::Value value, llvm::DenseSet<mlir::Value> &seen) const;
  void assignPhases();
};

/// The dtype in which a long reduction's totals are kept: a float sum's is 64 bits wide.
mlir::Type longTotalType(ReduceOp reduce);

/// `values`, one for each axis of the domain, at the axes of the kernel's result that run with
/// them.
template <typename List>
List alongResult(KernelOp kernel, const List &values, typename List::value_type otherwise) {
  List moved(kernel.getType().getRank(), otherwise);
  for (auto [axis, value] : llvm::zip_equal(kernel.getRows().value(), values))
    if (axis >= 0)
      moved[axis] = value;
  return moved;
}

} // namespace weft::ir
