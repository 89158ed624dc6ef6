// The weft dialect and its ops, but for the elementwise ones, which passes know by their traits.
#pragma once

#include "dialects/weft/Interfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/weft/Dialect.h.inc"
#include "dialects/weft/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/weft/Attributes.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/weft/Types.h.inc"

#define GET_OP_CLASSES
#include "dialects/weft/Ops.h.inc"

namespace weft::ir {

/// The value that changes nothing. For integers it is to be saturated.
double identityOf(Combiner combiner);
Scalar combine(Combiner combiner, Scalar a, Scalar b);
/// As a tree, so that the steps do not wait for each other.
Scalar combineInPairs(Combiner combiner, llvm::ArrayRef<Scalar> values);

/// A `weft.only_where`, unless `needed` is nothing.
Expr onlyWhere(Expr values, Expr needed);

/// An optional attribute's number.
inline double numberOr(const std::optional<llvm::APFloat> &given, double otherwise) {
  return given ? given->convertToDouble() : otherwise;
}

} // namespace weft::ir
