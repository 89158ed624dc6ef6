// Emits a kernel's maps as scalar nests. Schedules say which boxes; the maps say what is in them.
#pragma once

#include "passes/lowering/Buffers.h"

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

class KernelEmitter {
public:
  using Body = llvm::function_ref<void(ElementSource &, llvm::ArrayRef<Index> at)>;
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

  Shapes &shapes;
  Builder &builder;
  Buffers &buffers;

private:
  class Elements;
  void emitNests(llvm::ArrayRef<Range> box, llvm::ArrayRef<int64_t> order, Body body,
                 AnchorValue anchorValue);
  void storeResult(llvm::ArrayRef<Range> box, AnchorValue anchorValue);

  KernelOp kernel;
  AnchorOp anchor;
};

} // namespace weft::ir
