// Where each stored value of a graph lies, and how its elements are read and written.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

struct Buffer {
  mlir::Value base;
  mlir::Type dtype;
  /// In elements.
  Indices strides;
  /// The indices of the element at `base`. Empty for all 0.
  Indices origin = {};

  Scalar load(Builder &builder, llvm::ArrayRef<Index> at) const;
  void store(Scalar value, llvm::ArrayRef<Index> at) const;
  /// Combines `value`, whose dtype may be narrower, into an element.
  void accumulate(Combiner combiner, Scalar value, llvm::ArrayRef<Index> at) const;

private:
  Index offsetOf(llvm::ArrayRef<Index> at) const;
};

/// `bytes` after `pointer`.
mlir::Value advance(Builder &builder, mlir::Value pointer, Index bytes);

/// The memory that the caller passes for `tensor`, the graph's `number`-th input or output.
Buffer parameterBuffer(Builder &builder, mlir::Value tensor, llvm::ArrayRef<Index> shape,
                       bool isInput, int64_t number);

/// The buffers of a graph whose memory is planned.
class Buffers {
public:
  /// Emits the addresses at the builder's insertion point.
  Buffers(mlir::func::FuncOp graph, Shapes &shapes);

  /// Null for a value that is computed inside a kernel, and for a constant with one value.
  const Buffer *find(mlir::Value tensor) const;
  /// For a result whose home is a tile, which its group's schedule places.
  void bind(mlir::Value tensor, Buffer buffer) { buffers[tensor] = std::move(buffer); }

  /// The byte that a failed `weft.check` sets.
  mlir::Value flagOf(mlir::Operation *check) const { return flags.at(check); }
  /// Memory in the arena that is a schedule's own until its launches are over.
  mlir::Value workspace(Index bytes);
  /// Once no more workspace will be asked for.
  void reserveArena();

private:
  void add(mlir::Value tensor, mlir::Value base, Indices strides);
  void addConstant(ConstantOp constant, int64_t number);
  /// Gives the bytes that they take.
  Index addSlots(mlir::func::FuncOp graph, Home home);

  Shapes &shapes;
  Builder &builder;
  llvm::DenseMap<mlir::Value, Buffer> buffers;
  llvm::DenseMap<mlir::Operation *, mlir::Value> flags;
  /// The arena holds the slots and the flags, and then the workspace.
  Index workspaceStart, workspaceBytes;
};

} // namespace weft::ir
