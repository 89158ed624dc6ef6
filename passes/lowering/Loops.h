// Control flow, emitted from C++ callbacks.
#pragma once

#include "dialects/scalar/Scalar.h"

namespace weft::ir {

/// Emits no branch where `condition` is known.
void emitIf(Builder &builder, Condition condition, llvm::function_ref<void()> body,
            llvm::function_ref<void()> otherwise = nullptr);

/// Emits no loop where there is known to be one iteration.
void emitFor(Builder &builder, Index start, Index stop, int64_t step,
             llvm::function_ref<void(Index)> body);

using Scalars = llvm::SmallVector<Scalar>;

/// Each one's value, and then its imaginary part if it has one.
llvm::SmallVector<mlir::Value> partsOf(llvm::ArrayRef<Scalar> scalars);
/// The reverse, for scalars with the dtypes of `like`.
Scalars fromParts(mlir::ValueRange parts, llvm::ArrayRef<Scalar> like);

/// What `body` gives if `condition` holds, and else `otherwise`.
Scalars emitChoice(Builder &builder, Condition condition, llvm::function_ref<Scalars()> body,
                   llvm::ArrayRef<Scalar> otherwise);

/// A loop of `count` iterations, each of which makes new values of `carried`. Gives the last.
Scalars emitSteps(Builder &builder, Index count, llvm::ArrayRef<Scalar> carried,
                  llvm::function_ref<Scalars(Index, Scalars)> body);

/// The same, for as long as the last of `carried`, an integer, is not 0.
Scalars emitUntilZero(Builder &builder, llvm::ArrayRef<Scalar> carried,
                      llvm::function_ref<Scalars(Scalars)> body);

/// Nested loops, the first outermost, from 0 to each of `extents`.
void emitLoops(Builder &builder, llvm::ArrayRef<Index> extents,
               llvm::function_ref<void(llvm::ArrayRef<Index>)> body);

/// Runs `body` once for each point of `counts`, as parallel tasks. Neighbours along the last axis
/// are likely to run on one thread.
mlir::Operation *
emitTasks(Builder &builder, llvm::ArrayRef<Index> counts,
          llvm::function_ref<void(llvm::ArrayRef<Index> at, mlir::Value scratch)> body);

} // namespace weft::ir
