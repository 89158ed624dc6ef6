// The indices in a region, as polynomials.
#pragma once

#include "dialects/nest/Ops.h"
#include "passes/lowering/Polynomial.h"

#include "llvm/ADT/DenseSet.h"

namespace weft::ir {

/// Sums and products are opened up. Every other index is an atom.
class IndexForms {
public:
  /// `interior` holds `nest.fold` and `nest.inside` ops whose index is taken to be in range.
  explicit IndexForms(mlir::Region &region, llvm::DenseSet<mlir::Operation *> interior = {})
      : region(&region), interior(std::move(interior)) {}

  Polynomial polynomial(mlir::Value index);
  mlir::Value atom(unsigned number) const { return atoms[number]; }
  bool isInterior(mlir::Operation *op) const { return interior.contains(op); }
  /// For an op of which `isAccess` holds.
  Polynomial offsetOf(mlir::Operation *access) { return polynomial(access->getOperands().back()); }

protected:
  unsigned numberOf(mlir::Value atom);

private:
  bool isInside(mlir::Operation *op) const { return region->isAncestor(op->getParentRegion()); }
  Polynomial expand(mlir::Value index);
  void rejoinQuotients(Polynomial &sum);

  mlir::Region *region;
  llvm::DenseSet<mlir::Operation *> interior;
  llvm::SmallVector<mlir::Value> atoms;
  llvm::DenseMap<mlir::Value, unsigned> atomNumbers;
  llvm::DenseMap<mlir::Value, Polynomial> polynomials;
  /// How deep `expand` is in products outside the region.
  size_t openProducts = 0;
};

inline bool isAccess(mlir::Operation *op) {
  return mlir::isa<nest::LoadOp, nest::StoreOp, nest::AccumulateOp>(op);
}
inline mlir::Value baseOf(mlir::Operation *access) { return access->getOperands().end()[-2]; }
/// Of the value that is read or written.
inline mlir::Type accessedType(mlir::Operation *access) {
  return (mlir::isa<nest::LoadOp>(access) ? access->getResult(0) : access->getOperand(0)).getType();
}

} // namespace weft::ir
