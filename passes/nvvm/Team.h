// Threads of one block that combine their values: by shuffles within a warp, and through shared
// memory between warps.
#pragma once

#include "passes/nvvm/Grid.h"

namespace weft::ir::nvvm {

/// `size` threads whose numbers are `stride` apart. Both are powers of two. Every thread of the
/// block must reach each call.
class Team {
public:
  Team(Thread &thread, Index size, Index stride) : thread(thread), size(size), stride(stride) {}

  /// This thread's place in the team.
  Index rank() const { return thread.number / stride % size; }
  /// Gives every member the same totals, to the bit.
  Scalars combine(llvm::ArrayRef<Scalar> values, llvm::ArrayRef<Combiner> combiners) const;

  struct Scan {
    Scalar total, before;
  };
  /// The sum of all the members' values, and that of those of lower rank.
  Scan scan(Scalar value) const;

private:
  /// Gives the next state, from what some other members have in all, and whether they rank below
  /// this thread's own group.
  using Absorb = llvm::function_ref<Scalars(Scalars state, Scalars theirs, Condition areLower)>;
  /// The first `count` of `state` are what a thread shows the others. `restart` gives a state that
  /// has counted none of the warps.
  Scalars exchange(Scalars state, size_t count, Absorb absorb,
                   llvm::function_ref<Scalars(Scalars)> restart) const;

  Thread &thread;
  Index size, stride;
};

inline Scalar identityLike(Scalar value, Combiner combiner) {
  return value.like(identityOf(combiner));
}

/// The same whichever comes first. `maximum` alone would keep the first of two zeros.
Scalar combineEvenly(Combiner combiner, Scalar a, Scalar b);

} // namespace weft::ir::nvvm
