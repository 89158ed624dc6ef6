// What each value in a nest's body depends on.
#pragma once

#include "dialects/nest/Ops.h"
#include "passes/cpu/vectorize/Polynomial.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include "llvm/ADT/DenseSet.h"

namespace weft::ir {

/// A set of a nest's axes, one bit each.
using Axes = uint64_t;
inline Axes only(size_t axis) { return Axes{1} << axis; }

/// Sums and products of indices are seen as polynomials. Every other index is an atom, and the
/// nest's axes are the first atoms, in order.
class NestAnalysis {
public:
  /// `interior` holds `nest.fold` and `nest.inside` ops whose index is taken to be in range.
  explicit NestAnalysis(nest::ForEachOp nest, llvm::DenseSet<mlir::Operation *> interior = {});

  Polynomial polynomial(mlir::Value index);
  mlir::Value atom(unsigned number) const { return atoms[number]; }
  bool isInterior(mlir::Operation *op) const { return interior.contains(op); }

  Axes axesOf(mlir::Value value);
  Axes axesOf(const Monomial &monomial);
  Axes axesOf(const Polynomial &polynomial);

  /// For an op of which `isAccess` holds.
  Polynomial offsetOf(mlir::Operation *access);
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
  unsigned numberOf(mlir::Value atom);
  Polynomial expand(mlir::Value index);
  void rejoinQuotients(Polynomial &sum);

  nest::ForEachOp nest;
  llvm::DenseSet<mlir::Operation *> interior;
  llvm::SmallVector<mlir::Value> atoms;
  llvm::DenseMap<mlir::Value, unsigned> atomNumbers;
  llvm::DenseMap<mlir::Value, Polynomial> polynomials;
  llvm::DenseMap<mlir::Value, Axes> dependences;
  llvm::SmallVector<mlir::Operation *> needed;
};

inline bool isAccess(mlir::Operation *op) {
  return mlir::isa<nest::LoadOp, nest::StoreOp, nest::AccumulateOp>(op);
}

} // namespace weft::ir
