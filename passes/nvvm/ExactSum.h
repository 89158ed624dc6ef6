// A sum of a few terms that is the same in any order.
#pragma once

#include "passes/lowering/Loops.h"

namespace weft::ir::nvvm {

/// Runs a loop in which each iteration gives `body` one term for each sum.
using Terms = llvm::function_ref<Scalars(
    Scalars carried,
    llvm::function_ref<Scalars(llvm::ArrayRef<Scalar> terms, Scalars carried)> body)>;

/// Integers take one walk over the terms. Floats take two: one finds the largest, and one adds them
/// as 64-bit fixed-point numbers on that scale, two of them for an `f64`. Of n terms, each keeps
/// 61 - log2(n) bits below the largest, or twice that. `zeros` has one entry for each sum.
Scalars sumInAnyOrder(llvm::ArrayRef<Scalar> zeros, Terms terms);

} // namespace weft::ir::nvvm
