// The loops and branches that enclose the code being emitted, and the values that each has.
#pragma once

#include "dialects/scalar/Index.h"
#include "passes/lowering/NestAnalysis.h"

namespace weft::ir {

/// Each value is emitted in the outermost loop in which it can be, and only once.
class Scopes {
public:
  /// The outermost scope is at the builder's insertion point.
  Scopes(Builder &builder, size_t rank) : builder(builder), positions(rank) {
    stack.push_back({0, builder.getInsertionBlock()});
  }

  /// Runs `body` in a new scope at the insertion point, where `axis` is at `position`.
  void inLoop(unsigned axis, Index position, llvm::function_ref<void()> body);
  /// Runs `body` in a new scope at the insertion point. Nothing that depends on the innermost
  /// loop's axis leaves it.
  void inBranch(llvm::function_ref<void()> body);
  /// The same, where the insertion point is in the scope for what depends on `axes`.
  void inBranchAt(Axes axes, llvm::function_ref<void()> body);

  /// 0 outside the axis's loop.
  Index position(unsigned axis) const { return positions[axis]; }

  /// Moves the builder to the scope for what depends on `axes`.
  void moveTo(Axes axes);
  /// Null if no enclosing scope has it.
  mlir::Value find(mlir::Value scalar) const;
  void remember(mlir::Value scalar, Axes axes, mlir::Value emitted);

private:
  struct Scope {
    Axes axes;
    mlir::Block *block;
    llvm::DenseMap<mlir::Value, mlir::Value> values = llvm::DenseMap<mlir::Value, mlir::Value>();
  };
  Scope &scopeFor(Axes axes);
  void nested(Axes axes, llvm::function_ref<void()> body);

  Builder &builder;
  Indices positions;
  std::vector<Scope> stack;
};

} // namespace weft::ir
