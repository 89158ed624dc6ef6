// Matrix products, for the ops that are made of them and for their gradients.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// A packed operand has three axes more.
inline constexpr int64_t maxMatmulRank = 9;

/// Sums the valid terms, in the dtype that accumulates. The operands have one rank, of 2 or more.
/// Where `needed` is false, the result may be anything.
Expr productOf(Parts x, Parts y, Expr needed = {});
/// The same, masked where there is no such term.
Parts maskedProductOf(Parts x, Parts y);

/// With the last two axes swapped.
Expr transposed(Expr matrices);

/// The scores of `op` as (batch..., L, S), under the mask of the keys that each query sees, from
/// the `product` of the queries and the keys, which is needed only under that mask.
Parts scoresOf(AttentionOp op, Expander &ops,
               llvm::function_ref<Expr(Expr query, Expr keys, Expr seen)> product);
/// In the dtype of the op's arithmetic.
Expr scaleOf(AttentionOp op, Expander &ops);

/// An einsum's labels. A letter is its own code, and the axes of `...` count up to -1.
struct Equation {
  using Term = llvm::SmallVector<int, 8>;
  /// Fails after a diagnostic.
  static mlir::FailureOr<Equation> of(EinsumOp op);
  /// The text that `of` reads.
  std::string text() const;

  llvm::SmallVector<Term, 2> operands;
  Term result;
};

/// The labels in the order in which they first occur.
Equation::Term distinct(llvm::ArrayRef<int> labels);
/// `tensor`, whose distinct labels are `from`, with those of `to`. One that it lacked has size 1.
Expr relabelled(Expr tensor, llvm::ArrayRef<int> from, llvm::ArrayRef<int> to);

} // namespace weft::ir
