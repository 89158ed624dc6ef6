// Where each stored value of a graph lies, and how its elements are read and written.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

struct Buffer {
  mlir::Value base;
  mlir::Type dtype;
  /// In elements.
  Indices strides;

  Scalar load(Builder &builder, llvm::ArrayRef<Index> at) const;
  void store(Scalar value, llvm::ArrayRef<Index> at) const;
};

/// `bytes` after `pointer`.
mlir::Value advance(Builder &builder, mlir::Value pointer, Index bytes);

/// The memory that the caller passes for `tensor`, the graph's `number`-th input or output.
Buffer parameterBuffer(Builder &builder, mlir::Value tensor, llvm::ArrayRef<Index> shape,
                       bool isInput, int64_t number);

/// The buffers of a graph whose memory is planned.
class Buffers {
public:
  /// Emits the addresses at the builder's insertion point, and reserves the memory.
  Buffers(mlir::func::FuncOp graph, Shapes &shapes);

  /// Null for a value that is computed inside a kernel, and for a constant with one value.
  const Buffer *find(mlir::Value tensor) const;

private:
  void add(mlir::Value tensor, mlir::Value base, Indices strides);
  void addConstant(ConstantOp constant, int64_t number);
  void addSlots(mlir::func::FuncOp graph, Home home);

  Shapes &shapes;
  Builder &builder;
  llvm::DenseMap<mlir::Value, Buffer> buffers;
};

} // namespace weft::ir
