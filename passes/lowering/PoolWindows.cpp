#include "passes/lowering/PoolWindows.h"

using namespace mlir;

namespace weft::ir {

/// With more taps or more elements in a cell, the code loops over the taps.
static constexpr int64_t maxUnrolled = 32;

PoolWindows::PoolWindows(UnpoolOp op, Builder &builder)
    : op(op), builder(builder), taps(product(Indices(op.getWindow())).constant().value()),
      isUnrolled(taps <= maxUnrolled &&
                 (product(Indices(op.getStrides())) <= maxUnrolled).isTrue()) {}

Indices PoolWindows::placeOf(ArrayRef<Index> window, Index tap) {
  Indices place(window);
  for (auto [axis, step] : llvm::enumerate(delinearize(tap, Indices(op.getWindow()))))
    place[axis + 2] = place[axis + 2] * op.getStrides()[axis] + step * op.getDilations()[axis];
  return place;
}

PoolWindows::Best PoolWindows::start() {
  return {Scalar::constant(builder, getElementTypeOrSelf(op.getInput()), -INFINITY), number(-1)};
}

/// Taps come last first, so one that ties or is NaN takes over.
static Scalar beats(Scalar value, Scalar best) { return (value >= best) | isNan(value); }

PoolWindows::Best PoolWindows::challenge(ElementSource &source, ArrayRef<Index> window, Index tap,
                                         Best best) {
  Indices place = placeOf(window, tap);
  Scalar value = source.element(op.getInput(), place), wins = beats(value, best.value);
  if (op.getValid())
    wins = wins & source.element(op.getValid(), place);
  return {select(wins, value, best.value), select(wins, number(tap), best.tap)};
}

// Taps that are not valid count as the lowest value, which keeps their masks out of the chain of
// comparisons. If that value wins, the first valid tap has it.
Scalar PoolWindows::winnerOf(ElementSource &source, ArrayRef<Index> window) {
  const Best none = start();
  Best best = none;
  Scalar firstValid = none.tap;
  for (int64_t tap : llvm::reverse(llvm::seq(taps))) {
    Indices place = placeOf(window, tap);
    Scalar value = source.element(op.getInput(), place);
    if (op.getValid()) {
      Scalar isValid = source.element(op.getValid(), place);
      value = select(isValid, value, none.value);
      firstValid = select(isValid, number(tap), firstValid);
    }
    Scalar wins = tap + 1 == taps ? Scalar(builder, true) : beats(value, best.value);
    best = {select(wins, value, best.value), select(wins, number(tap), best.tap)};
  }
  return op.getValid() ? select(best.value == none.value, firstValid, best.tap) : best.tap;
}

} // namespace weft::ir
