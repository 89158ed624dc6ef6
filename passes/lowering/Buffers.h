// Where each stored value of a graph lies, and how its elements are read and written.
#pragma once

#include "dialects/weft/Graph.h"

#include <map>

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

/// Marks the address of a tensor on a GPU that may lack WEFT_GPU_ALIGNMENT.
inline constexpr llvm::StringLiteral unalignedAttribute = "unaligned";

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
  /// The same, but also for a transpose or a reshape of a buffer, where strides can express it.
  /// It has no `origin`.
  std::optional<Buffer> findView(mlir::Value tensor) const;
  /// For a schedule that places a result itself, as it does one whose home is a tile.
  void bind(mlir::Value tensor, Buffer buffer) { buffers[tensor] = std::move(buffer); }

  /// Each place's arena has a byte for each `weft.check`, which is set if it fails there.
  mlir::Value flags(Place place) const;
  int64_t flagBytes() const { return checks.size(); }
  int64_t flagNumber(mlir::Operation *check) const { return checks.at(check).first; }
  /// In the place where the check runs.
  mlir::Value flagOf(mlir::Operation *check) const { return checks.at(check).second; }
  /// Memory in an arena that is a schedule's own until its launches are over.
  mlir::Value workspace(Index bytes, Place place);
  /// Once no more workspace will be asked for.
  void reserveArenas();

private:
  void add(mlir::Value tensor, mlir::Value base, Indices strides);
  void addConstant(ConstantOp constant, int64_t number);
  /// Gives the bytes that they take.
  Index addSlots(mlir::func::FuncOp graph, Home home, Place place);

  Shapes &shapes;
  Builder &builder;
  llvm::DenseMap<mlir::Value, Buffer> buffers;
  llvm::DenseMap<mlir::Operation *, std::pair<int64_t, mlir::Value>> checks;
  /// It holds the slots, the flags, and then the workspace.
  struct Arena {
    Index flagsStart, workspaceStart, workspaceBytes;
  };
  std::map<Place, Arena> arenas;
};

} // namespace weft::ir
