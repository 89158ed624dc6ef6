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

namespace {
/// Axes of the input and of the result, outermost first, that hold the same elements.
struct Run {
  SmallVector<int64_t> from, to;
};
} // namespace

/// Runs map to each other alone. Keeping them apart keeps divisions away from the axes that pass
/// through.
static SmallVector<Run> runsOf(ArrayRef<Index> from, ArrayRef<Index> to) {
  SmallVector<int64_t> fromAxes = longAxes(from), toAxes = longAxes(to);
  SmallVector<Run> runs;
  while (!fromAxes.empty()) {
    Run &run = runs.emplace_back();
    Index fromCount = 1, toCount = 1;
    do {
      bool fromIsShorter = run.from.empty() || (fromCount.constant() && toCount.constant() &&
                                                (fromCount < toCount).isTrue());
      if (!fromAxes.empty() && (fromIsShorter || toAxes.empty())) {
        run.from.insert(run.from.begin(), fromAxes.pop_back_val());
        fromCount = fromCount * from[run.from.front()];
      } else {
        run.to.insert(run.to.begin(), toAxes.pop_back_val());
        toCount = toCount * to[run.to.front()];
      }
    } while (!fromCount.sameAs(toCount) && !(fromAxes.empty() && toAxes.empty()));
  }
  return runs;
}

/// A guess from the types alone: dynamic sizes in like places are taken to be equal.
static SmallVector<Run> likelyRuns(ShapedType input, ShapedType result) {
  auto sizesOf = [](ShapedType type) {
    constexpr int64_t anySize = 1009;
    return llvm::map_to_vector<5>(type.getShape(), [](int64_t size) {
      return Index(ShapedType::isDynamic(size) ? anySize : size);
    });
  };
  Indices from = sizesOf(input), to = sizesOf(result);
  SmallVector<int64_t> fromAxes = longAxes(from), toAxes = longAxes(to);
  SmallVector<Run> leading;
  for (size_t i = 0;
       i + 1 < std::min(fromAxes.size(), toAxes.size()) && from[fromAxes[i]].sameAs(to[toAxes[i]]);
       ++i) {
    leading.push_back({{fromAxes[i]}, {toAxes[i]}});
    from[fromAxes[i]] = to[toAxes[i]] = 1;
  }
  leading.append(runsOf(from, to));
  return leading;
}

// The elements stay where they are, if the axes of each run lie together and in order.
Order ReshapeOp::preferredOrder(OrderOf orderOf) {
  ShapedType input = getInput().getType();
  Order rowMajor = Order::rowMajor(getType().getRank());
  auto left = llvm::filter_to_vector(orderOf(getInput()).axes,
                                     [&](int64_t axis) { return input.getDimSize(axis) != 1; });
  if (llvm::is_sorted(left))
    return rowMajor;
  SmallVector<Run> runs = likelyRuns(input, getType());
  SmallVector<int64_t> axes;
  for (ArrayRef<int64_t> rest = left; !rest.empty();) {
    auto *run = llvm::find_if(runs, [&](const Run &own) {
      return rest.take_front(own.from.size()) == ArrayRef(own.from);
    });
    if (run == runs.end())
      return rowMajor;
    axes.append(run->to);
    rest = rest.drop_front(run->from.size());
  }
  Order order{llvm::filter_to_vector(
      rowMajor.axes, [&](int64_t axis) { return !llvm::is_contained(axes, axis); })};
  order.axes.append(axes);
  // To drop the last axes, as a pool does with its taps, undoes no request.
  order.isRequested =
      orderOf(getInput()).isRequested && getType().getRank() < input.getRank() &&
      llvm::all_of(
          input.getShape().drop_front(getType().getRank()), [](int64_t size) { return size == 1; });
  return order;
}

Scalar ReshapeOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices from = source.shapes.of(getInput()), to = source.shapes.of(getResult());
  Indices index(from.size());
  for (const Run &run : runsOf(from, to)) {
    Index linear = 0, count = 1;
    for (int64_t axis : llvm::reverse(run.to)) {
      linear = linear + at[axis] * count;
      count = count * to[axis];
    }
    auto sizes = llvm::map_to_vector(run.from, [&](int64_t axis) { return from[axis]; });
    for (auto [axis, part] : llvm::zip_equal(run.from, delinearize(linear, sizes)))
      index[axis] = part;
  }
  return source.element(getInput(), index);
}

Parts ReshapeOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Expr data = ops.again(input.data);
  if (!input.mask)
    return {data};
  // A run along all of which the mask is broadcast stays so.
  Indices from = input.data.shape(), to = data.shape(), sizes(to.size(), 1);
  SmallVector<int64_t> along;
  for (const Run &run : runsOf(from, to)) {
    if (productAlong(input.mask.shape(), run.from).is(1))
      continue;
    along.append(run.from);
    for (int64_t axis : run.to)
      sizes[axis] = to[axis];
  }
  // Where a tensor is empty, the two sides of a run need not be as long as each other.
  if (!productAlong(from, along).sameAs(product(sizes)))
    return {data, input.wholeMask().reshape(to)};
  return {data, input.maskAlong(along).reshape(sizes)};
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
