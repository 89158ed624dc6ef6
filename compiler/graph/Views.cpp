// Ops that move the elements of one tensor.
#include "compiler/graph/Call.h"
#include "dialects/weft/ShapeRule.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

Tensor reshape(const Tensor &x, const List<Size> &shape, Caller caller) {
  return Call{"reshape", caller}.reshape(x, shape);
}

Tensor view(const Tensor &x, const List<Size> &shape, Caller caller) {
  return Call{"view", caller}.reshape(x, shape);
}

Tensor reshapeAs(const Tensor &x, const Tensor &other, Caller caller) {
  Call call{"reshapeAs", caller};
  return call.reshape(call.mistakeIn({x, other}).value_or(x), call.sizes(other));
}

/// PyTorch lets a scalar stand for a vector where an axis is named.
static int64_t rankForAxes(const Tensor &x) { return std::max<int64_t>(rankOf(x), 1); }

static Tensor merge(const Call &call, const Tensor &x, int64_t first, int64_t last) {
  int64_t rank = rankForAxes(x);
  for (int64_t axis : {first, last})
    if (auto mistake = call.mistakeInAxis(x, axis, rank))
      return *mistake;
  int64_t begin = ir::positiveAxis(first, rank), end = ir::positiveAxis(last, rank);
  if (begin > end)
    return call.fail(x, "the first axis may not come after the last, got " + Twine(first) +
                            " and " + Twine(last));
  if (begin == end)
    return call.atLeast(x, 1);
  // A -1 would fail beside an empty axis.
  List<Size> shape = call.sizes(x);
  for (int64_t axis = begin + 1; axis <= end; ++axis)
    shape[begin] = shape[begin] * shape[axis];
  shape.erase(shape.begin() + begin + 1, shape.begin() + end + 1);
  return call.reshape(x, shape);
}

Tensor flatten(const Tensor &x, int64_t first, int64_t last, Caller caller) {
  return merge({"flatten", caller}, x, first, last);
}

Tensor ravel(const Tensor &x, Caller caller) { return merge({"ravel", caller}, x, 0, -1); }

Tensor atleast1d(const Tensor &x, Caller caller) { return Call{"atleast1d", caller}.atLeast(x, 1); }

static Tensor reorder(const Call &call, const Tensor &x, ArrayRef<int64_t> axes) {
  return call.build(x, [&](Site &site) {
    return site.create<ir::TransposeOp>(site.pending(), site.operand(x, "the input"), axes);
  });
}

Tensor permute(const Tensor &x, const std::vector<int64_t> &axes, Caller caller) {
  return reorder({"permute", caller}, x, axes);
}

static Tensor swapAxes(const Call &call, const Tensor &x, int64_t first, int64_t second) {
  int64_t rank = rankForAxes(x);
  for (int64_t axis : {first, second})
    if (auto mistake = call.mistakeInAxis(x, axis, rank))
      return *mistake;
  if (rank == 1)
    return x;
  auto axes = llvm::to_vector(llvm::seq(rank));
  std::swap(axes[ir::positiveAxis(first, rank)], axes[ir::positiveAxis(second, rank)]);
  return reorder(call, x, axes);
}

Tensor transpose(const Tensor &x, int64_t first, int64_t second, Caller caller) {
  return swapAxes({"transpose", caller}, x, first, second);
}

Tensor t(const Tensor &x, Caller caller) {
  Call call{"t", caller};
  if (rankOf(x) > 2)
    return call.fail(x, "expected rank 2 at most, got shape " + shapeText(x));
  return swapAxes(call, x, 0, -1);
}

Tensor broadcastTo(const Tensor &x, const List<Size> &shape, Caller caller) {
  return Call{"broadcastTo", caller}.broadcastTo(x, shape);
}

Tensor expand(const Tensor &x, const List<Size> &shape, Caller caller) {
  return Call{"expand", caller}.broadcastTo(x, shape);
}

Tensor expandAs(const Tensor &x, const Tensor &other, Caller caller) {
  Call call{"expandAs", caller};
  return call.broadcastTo(call.mistakeIn({x, other}).value_or(x), call.sizes(other));
}

Tensor slice(const Tensor &x, int64_t axis, const SliceOptions &options, Caller caller) {
  return Call{"slice", caller}.slice(x, axis, options);
}

/// `index`, plus `size` if it is negative.
static Size fromFront(const Size &index, const Size &size) {
  return index + size * minimum(maximum(-index, 0), 1);
}

Tensor narrow(const Tensor &x, int64_t axis, const Size &start, const Size &length, Caller caller) {
  Call call{"narrow", caller};
  if (auto mistake = call.mistakeInAxis(x, axis, rankOf(x)))
    return *mistake;
  axis = ir::positiveAxis(axis, rankOf(x));
  Size size = x.size(axis, caller);
  Size first = fromFront(call.within(x, start, -size, size, "the start"), size);
  Size count = call.within(x, length, 0, size - first, "the length");
  return call.slice(x, axis, {first, first + count}, length.known());
}

Tensor select(const Tensor &x, int64_t axis, const Size &index, Caller caller) {
  Call call{"select", caller};
  if (auto mistake = call.mistakeInAxis(x, axis, rankOf(x)))
    return *mistake;
  axis = ir::positiveAxis(axis, rankOf(x));
  List<Size> shape = call.sizes(x);
  Size size = shape[axis];
  Size first = fromFront(call.within(x, index, -size, size - 1, "the index"), size);
  shape.erase(shape.begin() + axis);
  return call.reshape(call.slice(x, axis, {first, first + 1}, 1), shape);
}

Tensor pad(const Tensor &x, const List<Size> &low, const List<Size> &high,
           const PadOptions &options, Caller caller) {
  return build("pad", x, caller, [&](Site &site) {
    auto before = site.list(low), after = site.list(high);
    Value value = options.value ? site.exactly(*options.value, "the value") : Value();
    return site.create<ir::PadOp>(site.pending(), site.operand(x, "the input"), value,
                                  before.values, after.values, before.numbers, after.numbers,
                                  site.choice<ir::PadMode>(options.mode, "mode"));
  });
}

} // namespace weft
