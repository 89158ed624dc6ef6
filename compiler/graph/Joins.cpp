// Ops that bring several tensors to one shape, or into one tensor.
#include "compiler/graph/Call.h"
#include "dialects/weft/DTypes.h"
#include "dialects/weft/ShapeRule.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// PyTorch lets a tensor of shape {0} go with any other. This gives it a shape that does.
static void fitEmptyVectors(const Call &call, MutableArrayRef<Tensor> tensors, int64_t axis) {
  auto isEmptyVector = [](const Tensor &x) { return x.shape() == Shape{0}; };
  const Tensor *other = llvm::find_if_not(tensors, isEmptyVector);
  int64_t rank = other == tensors.end() ? 0 : rankOf(*other);
  if (rank < 2 || axis < -rank || axis >= rank)
    return;
  List<Size> shape = call.sizes(*other);
  shape[ir::positiveAxis(axis, rank)] = 0;
  for (Tensor &x : tensors)
    if (isEmptyVector(x))
      x = call.reshape(x, shape);
}

static Tensor join(const Call &call, std::vector<Tensor> tensors, int64_t axis) {
  if (auto mistake = call.mistakeIn(tensors))
    return *mistake;
  DType common = tensors[0].dtype();
  Tensor promotion = call.build(tensors[0], [&](Site &site) {
    for (const Tensor &x : tensors) {
      if (Type both = ir::promote(site.element(common), site.element(x.dtype())))
        common = static_cast<DType>(*ir::dtypeOf(both));
      else
        site.fail("the inputs must have a common dtype, got " + Twine(nameOf(common)) + " and " +
                  nameOf(x.dtype()));
    }
    return nullptr;
  });
  if (!promotion.status())
    return promotion;
  fitEmptyVectors(call, tensors, axis);
  for (Tensor &x : tensors) {
    if (x.status() && rankOf(x) != rankOf(tensors[0]))
      return call.fail(tensors[0], "the inputs must have one rank, got shapes " +
                                       shapeText(tensors[0]) + " and " + shapeText(x));
    x = call.to(x, common);
  }
  return call.build(tensors[0], [&](Site &site) {
    auto inputs =
        llvm::map_to_vector(tensors, [&](const Tensor &x) { return site.operand(x, "an input"); });
    return site.create<ir::ConcatOp>(site.pending(), inputs, site.builder.getI64IntegerAttr(axis));
  });
}

static Tensor joinReshaped(const Call &call, std::vector<Tensor> tensors, int64_t axis,
                           function_ref<Tensor(const Tensor &)> reshaped) {
  if (auto mistake = call.mistakeIn(tensors))
    return *mistake;
  llvm::transform(tensors, tensors.begin(), reshaped);
  return join(call, std::move(tensors), axis);
}

Tensor cat(const std::vector<Tensor> &tensors, int64_t axis, Caller caller) {
  return join({"cat", caller}, tensors, axis);
}

Tensor concat(const std::vector<Tensor> &tensors, int64_t axis, Caller caller) {
  return join({"concat", caller}, tensors, axis);
}

Tensor stack(const std::vector<Tensor> &tensors, int64_t axis, Caller caller) {
  Call call{"stack", caller};
  return joinReshaped(call, tensors, axis, [&](const Tensor &x) {
    int64_t rank = rankOf(tensors[0]) + 1;
    if (auto mistake = call.mistakeInAxis(x, axis, rank))
      return *mistake;
    if (!mayHaveOneShape(x, tensors[0]))
      return call.fail(x, "the inputs must have one shape, got " + shapeText(tensors[0]) + " and " +
                              shapeText(x));
    List<Size> shape = call.sizes(x);
    shape.insert(shape.begin() + ir::positiveAxis(axis, rank), 1);
    return call.reshape(x, shape);
  });
}

Tensor hstack(const std::vector<Tensor> &tensors, Caller caller) {
  Call call{"hstack", caller};
  int64_t axis = !tensors.empty() && rankOf(tensors[0]) > 1 ? 1 : 0;
  return joinReshaped(call, tensors, axis, [&](const Tensor &x) { return call.atLeast(x, 1); });
}

Tensor vstack(const std::vector<Tensor> &tensors, Caller caller) {
  Call call{"vstack", caller};
  return joinReshaped(call, tensors, 0, [&](const Tensor &x) { return call.atLeast(x, 2); });
}

static Size lengthOf(const Call &call, const Tensor &vectorOrScalar) {
  return rankOf(vectorOrScalar) == 0 ? 1 : call.sizes(vectorOrScalar)[0];
}

Tensor columnStack(const std::vector<Tensor> &tensors, Caller caller) {
  Call call{"columnStack", caller};
  return joinReshaped(call, tensors, 1, [&](const Tensor &x) {
    return rankOf(x) > 1 ? x : call.reshape(x, {lengthOf(call, x), 1});
  });
}

Tensors broadcastTensors(const std::vector<Tensor> &tensors, Caller caller) {
  Call call{"broadcastTensors", caller};
  if (tensors.empty())
    return {};
  if (auto mistake = call.mistakeIn(tensors))
    return {*mistake};
  // An elementwise op has the rule. Only its sizes are read, so it is never computed.
  Tensor common = getMask(tensors[0], caller);
  for (const Tensor &x : llvm::drop_begin(tensors))
    common = call.elementwise("bitwise_and", {common, getMask(x, caller)});
  if (!common.status())
    return {common};
  List<Size> shape = call.sizes(common);
  Tensors results;
  for (const Tensor &x : tensors)
    results.push_back(call.broadcastTo(x, shape));
  return results;
}

Tensors meshgrid(const std::vector<Tensor> &tensors, Indexing indexing, Caller caller) {
  Call call{"meshgrid", caller};
  if (auto mistake = call.mistakeIn(tensors))
    return {*mistake};
  if (indexing != Indexing::IJ && indexing != Indexing::XY)
    return {call.fail(tensors[0], "indexing has the unknown value " + Twine(int(indexing)))};
  auto axes = llvm::to_vector(llvm::seq(tensors.size()));
  if (indexing == Indexing::XY && axes.size() > 1)
    std::swap(axes[0], axes[1]);

  List<Size> ones = Shape(axes.size(), 1), grid = ones;
  for (auto [x, axis] : llvm::zip_equal(tensors, axes)) {
    if (rankOf(x) > 1)
      return {call.fail(x, "expected vectors or scalars, got shape " + shapeText(x))};
    if (x.dtype() != tensors[0].dtype())
      return {call.fail(x, "the inputs must have one dtype, got " +
                               Twine(nameOf(tensors[0].dtype())) + " and " + nameOf(x.dtype()))};
    grid[axis] = lengthOf(call, x);
  }
  Tensors results;
  for (auto [x, axis] : llvm::zip_equal(tensors, axes)) {
    List<Size> line = ones;
    line[axis] = grid[axis];
    results.push_back(call.broadcastTo(call.reshape(x, line), grid));
  }
  return results;
}

Tensor kron(const Tensor &x, const Tensor &y, Caller caller) {
  Call call{"kron", caller};
  if (auto mistake = call.mistakeIn({x, y}))
    return *mistake;
  int64_t rank = std::max(rankOf(x), rankOf(y));
  List<Size> blocks = call.sizes(call.atLeast(x, rank)), block = call.sizes(call.atLeast(y, rank));
  // Each axis of the result is a pair in the product: which block, and where in it. Those of size 1
  // are left out, to stay within the highest rank.
  List<Size> left, right, shape;
  for (auto [outer, inner] : llvm::zip_equal(blocks, block)) {
    if (outer.known() != 1) {
      left.push_back(outer);
      right.emplace_back(1);
    }
    if (inner.known() != 1) {
      left.emplace_back(1);
      right.push_back(inner);
    }
    shape.push_back(outer * inner);
  }
  Tensor product = call.elementwise("mul", {call.reshape(x, left), call.reshape(y, right)},
                                    {.masks = Masks::Intersection});
  return call.reshape(product, shape);
}

} // namespace weft
