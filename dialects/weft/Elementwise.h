// What the record of an elementwise op is written with.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// What an elementwise op takes and gives.
struct TypeRule {
  enum Gives { Common, Real, Bool };
  bool takesBool = true;
  bool takesComplex = true;
  /// Integers and bools are computed as f32.
  bool toFloat = false;
  /// The first operand is a bool that takes no part in promotion.
  bool hasCondition = false;
  Gives gives = Common;
};

mlir::FailureOr<Inferred> inferElementwise(mlir::Operation *op, TypeRule types, ShapeRule &rule);
llvm::SmallVector<Scalar> promotedOperands(mlir::Operation *op, TypeRule types,
                                           ElementSource &source, llvm::ArrayRef<Index> at);
mlir::OpFoldResult foldNeutral(mlir::Operation *op, llvm::ArrayRef<mlir::Attribute> constants,
                               std::optional<double> neutral);

/// What a binary op does, under a union of masks, with a `y` whose `x` is masked. An attribute
/// `alpha` scales that `y` first.
enum class InUnion { Refuses, Keeps, Negates };

llvm::LogicalResult verifyMasks(mlir::Operation *op, Masks masks, InUnion inUnion);
Parts expandElementwise(mlir::Operation *op, Masks masks, InUnion inUnion, Expander &ops);
Parts expandWhere(mlir::Operation *op, Expander &ops);

} // namespace weft::ir
