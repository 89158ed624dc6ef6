// Reverse-mode differentiation of a graph, into more of the same public ops.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

/// Whether it is a float or complex tensor, and so can have a gradient.
bool isInexact(mlir::Value value);

/// Adds to the end of `graph` the gradient, for each of `inputs`, of the sum of each output times
/// its cotangent. A null cotangent is 1, for a real output with one element. Inputs and outputs may
/// be any of the graph's values. Each gradient has its input's type. Fails after a diagnostic.
mlir::FailureOr<llvm::SmallVector<mlir::Value>>
backpropagate(mlir::func::FuncOp graph, mlir::ValueRange outputs,
              llvm::ArrayRef<mlir::Value> cotangents, mlir::ValueRange inputs);

enum class GradientKind { Grad, ValueAndGrad, Vjp };

/// Makes `graph` give the gradients for the arguments named in `inputs`, or for all that are float
/// or complex if there are none. That of `x` is the output `x.grad`, with `.grad` again if that is
/// taken.
///
/// `Grad` and `ValueAndGrad` are of the first output, and the latter keeps the outputs, before the
/// gradients. `Vjp` takes an argument `y.grad` for each float or complex output `y`, after the
/// others.
llvm::LogicalResult differentiate(mlir::func::FuncOp graph, GradientKind kind,
                                  llvm::ArrayRef<std::string> inputs);

} // namespace weft::ir
