// What each value in a nest's body depends on.
#pragma once

#include "passes/lowering/IndexForms.h"

namespace weft::ir {

/// A set of a nest's axes, one bit each.
using Axes = uint64_t;
inline Axes only(size_t axis) { return Axes{1} << axis; }

/// The nest's axes are the first atoms, in order.
class NestAnalysis : public IndexForms {
public:
  explicit NestAnalysis(nest::ForEachOp nest, llvm::DenseSet<mlir::Operation *> interior = {});

  Axes axesOf(mlir::Value value);
  Axes axesOf(const Monomial &monomial);
  Axes axesOf(const Polynomial &polynomial);

  /// How far `offset` moves with each step along `axis`. Empty unless that is the same everywhere.
  std::optional<Polynomial> strideOf(const Polynomial &offset, unsigned axis);

  /// For an op that writes or accumulates: the choice, if there is one, that gives it a value which
  /// needs no load wherever a mask is false.
  mlir::arith::SelectOp guardOf(mlir::Operation *op);

  /// The ops with effects, the interior ops and what they need, in order, without the polynomials'
  /// arithmetic.
  llvm::ArrayRef<mlir::Operation *> neededOps() const { return needed; }
  /// The op's operands, with the atoms of each index in its place.
  llvm::SmallVector<mlir::Value> inputsOf(mlir::Operation *op);

private:
  nest::ForEachOp nest;
  llvm::DenseMap<mlir::Value, Axes> dependences;
  llvm::SmallVector<mlir::Operation *> needed;
};

/// Whether a condition says only that indices are in range, which they nearly always are.
bool isBoundsTest(mlir::Value condition);

} // namespace weft::ir
