// Emits a kernel's maps as scalar nests. Schedules say which boxes; the maps say what is in them.
#pragma once

#include "dialects/nest/Ops.h"
#include "passes/lowering/Elements.h"

namespace weft::ir {

/// A run of indices along one axis.
struct Range {
  Index start, extent;
  /// What is known of a dynamic `extent`: its least value, and its usual one or -1.
  int64_t least = 0, usual = -1;
};

using Box = llvm::SmallVector<Range, 5>;

Box wholeOf(llvm::ArrayRef<Index> shape);
Indices startsOf(llvm::ArrayRef<Range> box);
/// The `number`-th of the pieces, each `step` long but the last, into which `size` is cut.
Range pieceOf(Index size, int64_t step, Index number);
/// The same for a step that may be dynamic. It is a multiple of `unit`, and is usually `usual`.
Range pieceOf(Index size, Index step, Index number, int64_t usual, int64_t unit = 1);

class KernelEmitter {
public:
  using Body = llvm::function_ref<void(Elements &, llvm::ArrayRef<Index> at)>;
  using AnchorValue = llvm::function_ref<Scalar(ElementSource &, llvm::ArrayRef<Index> at)>;

  KernelEmitter(KernelOp kernel, Shapes &shapes, Buffers &buffers);

  /// Runs `body` at each point of `box`, which may be empty. `order` lists the axes as what `body`
  /// writes lies in memory. `body` may be emitted more than once.
  void forEach(llvm::ArrayRef<Range> box, llvm::ArrayRef<int64_t> order, Body body);

  /// The same, but each point once and in order, in the task that encloses it.
  void forEachInOrder(llvm::ArrayRef<Range> box, llvm::ArrayRef<int64_t> order, Body body);
  /// Whether `test` gives true at any point of `box`. Uses the four bytes at `scratch`.
  Condition holdsAnywhere(llvm::ArrayRef<Range> box, llvm::ArrayRef<int64_t> order,
                          mlir::Value scratch, AnchorValue test);

  /// Computes and stores `box` of the result of a kernel with no anchor.
  void emitResult(llvm::ArrayRef<Range> box);
  /// Computes and stores the part of the result that follows from `box` of the anchor's.
  void emitResult(llvm::ArrayRef<Range> box, AnchorValue anchorValue);

  /// Computes and stores one element of the result.
  void storeResult(Elements &source, llvm::ArrayRef<Index> at, AnchorValue anchorValue = nullptr);
  /// The same for the element that follows from the anchor's at `at`, which is `value`.
  void storeAnchor(Elements &source, llvm::ArrayRef<Index> at, Scalar value);
  Indices resultIndices(llvm::ArrayRef<Index> anchorIndices);
  /// The anchor's axes as the result lies in memory. Those of size 1 come first.
  llvm::SmallVector<int64_t> anchorOrder();

  /// `emit` gives a nest or a grid. What it gives first runs if `isSuitable`, and no tensor turns
  /// out to be empty or huge. Else `otherwise` runs, or what `emit` gives for a source that
  /// branches.
  void emitVariants(llvm::function_ref<mlir::Operation *(Elements &)> emit,
                    Condition isSuitable = true, llvm::function_ref<void()> otherwise = nullptr);

  Shapes &shapes;
  Builder &builder;
  Buffers &buffers;
  /// Where the nests run.
  Place place;

private:
  nest::ForEachOp emitNest(Elements &source, llvm::ArrayRef<Range> box,
                           llvm::ArrayRef<int64_t> order, Body body);
  Condition isNarrow(mlir::Operation *work, const Elements &source);

  KernelOp kernel;
  AnchorOp anchor;
};

} // namespace weft::ir
