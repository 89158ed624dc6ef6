#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> ReshapeOp::infer(ShapeRule &rule) {
  ArrayRef<int64_t> given = getStaticSizes();
  FailureOr<Indices> sizes = rule.list("sizes", given, getSizes(), std::ssize(given), "axis");
  if (failed(sizes))
    return failure();
  if (llvm::count(given, -1) > 1)
    return emitOpError() << "only one size may be -1, got " << llvm::count(given, -1);
  Indices input = rule.shapes.of(getInput());
  Indices shown = input;
  shown.append(*sizes);
  std::string message = "cannot reshape " + shapePlaceholders(input.size()) + " to " +
                        shapePlaceholders(given.size());

  Index *rest = nullptr;
  for (auto [number, size] : llvm::zip_equal(given, *sizes)) {
    if (number == -1) {
      rest = &size;
      size = 1;
    }
    rule.require(within(size, 0, maxSize), "sizes must be from 0 to 2^40, got {}", {size});
  }
  rule.requireCountable("result", *sizes);
  if (rest) {
    rule.require(product(*sizes) != 0, message + ": beside a 0, -1 could be any size", shown);
    // Sizes that both shapes have cancel, so that what is left is often static.
    Indices above = input, below;
    for (Index size : *sizes) {
      auto *twin = llvm::find_if(above, [&](Index other) { return other.sameAs(size); });
      if (twin == above.end())
        below.push_back(size);
      else
        above.erase(twin);
    }
    *rest = floorDiv(product(above), product(below));
  }
  rule.require(product(input) == product(*sizes), message + ": the number of elements differs",
               shown);
  return Inferred{getInput().getType().getElementType(), *sizes};
}

/// The axes whose size is not 1.
static SmallVector<int64_t> longAxes(ArrayRef<Index> shape) {
  return llvm::filter_to_vector(llvm::seq(std::ssize(shape)),
                                [&](int64_t axis) { return !shape[axis].is(1); });
}

Order ReshapeOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

Scalar ReshapeOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices from = source.shapes.of(getInput()), to = source.shapes.of(getResult());
  SmallVector<int64_t> fromAxes = longAxes(from), toAxes = longAxes(to);
  Indices index(from.size());
  // Runs of axes with the same number of elements on both sides map to each other alone. Keeping
  // them apart keeps divisions away from the axes that pass through.
  while (!fromAxes.empty()) {
    Indices runSizes;
    SmallVector<int64_t> run;
    Index fromCount = 1, toCount = 1, linear = 0;
    do {
      bool fromIsShorter = run.empty() || (fromCount.constant() && toCount.constant() &&
                                           (fromCount < toCount).isTrue());
      if (!fromAxes.empty() && (fromIsShorter || toAxes.empty())) {
        run.insert(run.begin(), fromAxes.pop_back_val());
        runSizes.insert(runSizes.begin(), from[run.front()]);
        fromCount = fromCount * from[run.front()];
      } else {
        int64_t axis = toAxes.pop_back_val();
        linear = linear + at[axis] * toCount;
        toCount = toCount * to[axis];
      }
    } while (!fromCount.sameAs(toCount) && !(fromAxes.empty() && toAxes.empty()));
    for (auto [axis, part] : llvm::zip_equal(run, delinearize(linear, runSizes)))
      index[axis] = part;
  }
  return source.element(getInput(), index);
}

Footprint ReshapeOp::footprint(OpOperand &, Shapes &shapes) {
  Indices from = shapes.of(getInput()), to = shapes.of(getResult());
  SmallVector<int64_t> fromAxes = longAxes(from), toAxes = longAxes(to);
  if (!llvm::equal(fromAxes, toAxes, [&](int64_t a, int64_t b) { return from[a].sameAs(to[b]); }))
    return {};
  // Only axes of size 1 come and go.
  SmallVector<int64_t> axes(from.size(), -1);
  for (auto [own, result] : llvm::zip_equal(fromAxes, toAxes))
    axes[own] = result;
  return {.axes = axes};
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getType().hasStaticShape() && inputIfSameType(*this))
    return getInput();
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return {};
  getInputMutable().assign(inner.getInput());
  return getResult();
}

} // namespace weft::ir
