// Grids of threads, and the memory that they reach.
#pragma once

#include "passes/lowering/KernelEmitter.h"
#include "passes/lowering/Loops.h"

namespace weft::ir::nvvm {

inline constexpr int64_t warpSize = 32;
/// In a block, but for a conv's.
inline constexpr int64_t blockThreads = 256;
/// The most that one instruction loads or stores.
inline constexpr int64_t vectorBytes = WEFT_GPU_ALIGNMENT;

/// Marks a kernel whose indices fit in 32 bits.
inline constexpr llvm::StringLiteral narrowAttribute = "weft.narrow";

/// Before any of their ops is made. They are slow to load, so no pass depends on them.
void loadDialects(mlir::MLIRContext &context);

struct Thread {
  Builder &builder;
  nest::GridOp grid;
  Index block, number;
};

nest::GridOp emitGrid(Builder &builder, Place gpu, Index blocks, int64_t threads,
                      llvm::function_ref<void(Thread &)> body);
/// If there are any, it loads the dialects too.
llvm::SmallVector<nest::GridOp> gridsIn(mlir::Operation *root);
/// Tells later passes that the grid runs only if `size` is a multiple of `unit`.
void assumeMultiple(Builder &builder, nest::GridOp grid, Index size, int64_t unit);
/// Unless it is told that one block at a time will do, ptxas spills a few registers to fit more.
void forbidSpills(nest::GridOp grid);
void emitBarrier(Builder &builder);

/// How many neighbouring elements a thread takes, so that it can move them as one vector. It
/// divides a static `size`.
int64_t runLength(mlir::Type dtype, Index size);
/// The indices of the `number`-th run of `length` along an axis. All are inside it, so the last
/// run may repeat some.
Indices runAt(Index number, int64_t length, Index size);

/// Arrays in the GPU's workspace, side by side. They must be added outside every branch and loop.
class Workspace {
public:
  explicit Workspace(KernelEmitter &emitter) : emitter(emitter) {}
  Buffer add(mlir::Type dtype, Index count, Indices strides);

private:
  KernelEmitter &emitter;
  Index used;
};

/// Real elements at the start of the block's shared memory. All such arrays overlap.
class SharedArray {
public:
  SharedArray(Thread &thread, mlir::Type dtype, int64_t size);
  Scalar load(Index offset) const;
  void store(Scalar value, Index offset, bool isAsync = false) const;
  mlir::Value address(Index offset) const;

private:
  Builder &builder;
  mlir::Value base;
  mlir::Type dtype;
};

/// Of the base of an access in a grid.
inline bool isShared(mlir::Value base) { return llvm::isa<mlir::BlockArgument>(base); }
/// An element's address, in the address space of global or of shared memory.
mlir::Value addressOf(Builder &builder, mlir::Type type, mlir::Value base, Index offset);

} // namespace weft::ir::nvvm
