// An OpBuilder that folds pure ops and emits each only once.
#pragma once

#include "mlir/IR/Builders.h"

#include "llvm/ADT/DenseMap.h"

namespace weft::ir {

/// Equal expressions give one SSA value, so comparing values compares expressions. The builder
/// remembers the ops that it made: erase none of them while it is in use.
class Builder : public mlir::ImplicitLocOpBuilder {
public:
  /// Constants go to the start of `entry`, which must enclose every insertion point.
  Builder(mlir::Location location, mlir::Block &entry);

  /// For an op with one result whose value depends on its operands alone.
  template <typename Op, typename... Args>
  mlir::Value pure(Args &&...args) {
    return intern(Op::create(*this, std::forward<Args>(args)...));
  }

  /// A copy of the single-result `op` with other operands and result type, made as by `pure`.
  mlir::Value copy(mlir::Operation *op, mlir::ValueRange operands, mlir::Type type);

  mlir::Value constant(mlir::TypedAttr value);
  /// `type` may be a vector, whose lanes then all hold the value.
  mlir::Value integer(mlir::Type type, int64_t value);
  mlir::Value real(mlir::Type type, double value);

  /// What `pure` gives for `op`, which was just made.
  mlir::Value intern(mlir::Operation *op);

private:
  bool isVisible(mlir::Operation *op) const;

  mlir::Block &entry;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  llvm::DenseMap<size_t, llvm::SmallVector<mlir::Operation *, 1>> byHash;
};

/// Erases the ops under `root` that have no effect and no use.
void eraseDeadOps(mlir::Operation *root);

} // namespace weft::ir
