// What the norms share with their gradients, with attention and with the passes.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

inline constexpr double defaultEps = 1e-5;

/// The shapes that a norm's operands take first.
struct NormShapes {
  static NormShapes overLastAxes(llvm::ArrayRef<Index> shape, int64_t axis);
  static NormShapes byChannel(llvm::ArrayRef<Index> shape);
  static NormShapes byGroup(llvm::ArrayRef<Index> shape, int64_t groups);

  Indices input;
  /// That of the weight and the bias.
  Indices parameter;
  /// The statistics are over the axes of `input` from this one on.
  int64_t first;
};

/// What multiplies each channel, in the dtype of the op's arithmetic.
Expr factorOf(BatchNormOp op, Expander &ops);

/// A softmax is the product of these two, which have the dtype of its arithmetic.
struct Softmax {
  /// 0 where the input is masked.
  Expr powers;
  /// One for each slice.
  Expr scale;
};
Softmax softmaxOf(Parts input, int64_t axis);

} // namespace weft::ir
