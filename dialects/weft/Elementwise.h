// What the record of an elementwise op is written with.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// What an elementwise op takes and gives.
struct TypeRule {
  enum Kind { Bools = 1, Integers = 2, Floats = 4, Complexes = 8 };
  /// The dtype of the operands that an op's body sees. f16 and bf16 become f32, unless `Unwidened`.
  enum Computes {
    Same,
    Unwidened,
    /// Bools and integers become f32.
    AsFloat,
    /// Bools become i64.
    AsNumber
  };
  enum Gives { Common, Real, Bool };

  /// The kinds that the common dtype may be of.
  int takes;
  Computes computes;
  Gives gives;
  /// Each operand must be of such a kind too.
  bool checksEach = false;
  /// The first operand is a bool that takes no part in promotion.
  bool hasCondition = false;
};

inline std::optional<double> optionOf(mlir::Operation *op, llvm::StringRef name) {
  auto number = op->getAttrOfType<mlir::FloatAttr>(name);
  return number ? std::optional(number.getValueAsDouble()) : std::nullopt;
}

/// Whether `exponent` is a constant for which `pow` takes a few instructions.
bool isShortPower(mlir::Value exponent);

/// alpha * y, which scales each part of a complex number and wraps around for an integer.
Scalar scaled(Scalar y, std::optional<double> alpha);

/// Checks an op's options, given the operands' common dtype.
using OptionRule = llvm::LogicalResult (*)(mlir::Operation *op, mlir::Type dtype);
llvm::LogicalResult verifyAlpha(mlir::Operation *op, mlir::Type dtype);
llvm::LogicalResult verifyDecimals(mlir::Operation *op, mlir::Type dtype);
llvm::LogicalResult verifyOrder(mlir::Operation *op, mlir::Type dtype);

/// `options` may be null.
mlir::FailureOr<Inferred> inferElementwise(mlir::Operation *op, TypeRule types, OptionRule options,
                                           ShapeRule &rule);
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

/// A record's formula, given the operands, the result and its gradient.
using Derivative = llvm::function_ref<Expr(llvm::ArrayRef<Expr> operands, Expr z, Expr g)>;
Expr elementwiseGradient(mlir::OpOperand &operand, Expr g, TypeRule types, Masks masks,
                         InUnion inUnion, Derivative derivative);

// Formulas that are too long for a record.
/// Half of `g` at a tie, as in PyTorch.
Expr shareOfExtremum(Expr loses, Expr ties, Expr g);
Expr powerSlope(Expr x, Expr y, Expr g);
Expr exponentSlope(Expr x, Expr y, Expr z, Expr g);
Expr angleSlope(Expr x, Expr g);
Expr signSlope(Expr x, Expr z, Expr g);
Expr logitSlope(Expr x, std::optional<double> eps, Expr g);
Expr sincSlope(Expr x, Expr z);
Expr polygammaOf(Expr x, double order);

} // namespace weft::ir
