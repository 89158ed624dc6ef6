// Ops that take, place or mark elements by their indices.
#include "compiler/onnx/Importer.h"
#include "compiler/onnx/nn/Layers.h"

using namespace llvm;

namespace weft::onnx {

/// The indices along `axis`, with size 1 along the other axes.
static Tensor indicesAlong(Node &node, int64_t rank, int64_t axis, const Size &size) {
  Sizes shape = Ints(rank, 1);
  shape[axis] = size;
  return node.graph().iota(shape, axis);
}

static void gatherSlices(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.axis(node.intAttr("axis", 0), rankOf(x));
  Sizes shape = node.shape(0);
  // One index that the sizes decide makes a view.
  std::optional<Sizes> known = node.importer.folding.elementsOf(integerInput(node, 1));
  if (!known || known->size() != 1 || node.importer.symbols.dependsOnValues(known->front()))
    return node.output(take(node, x, axis, node.fromFront(node.input(1), shape[axis])));
  shape.insert(shape.erase(shape.begin() + axis), node.rank(1), 1);
  node.output(node.reshape(select(x, axis, known->front()), shape));
}

static void gatherElements(Node &node) {
  int64_t axis = node.axis(node.intAttr("axis", 0), node.rank(0));
  node.output(gather(node.input(0), axis, node.fromFront(node.input(1), node.shape(0)[axis])));
}

namespace {
/// Index tuples, as places along one axis that stands for all the axes that they address.
struct Tuples {
  Tuples(Node &node, int64_t batchAxes) {
    Sizes shape = node.shape(0);
    outer = node.shape(1);
    node.require(batchAxes >= 0 && batchAxes < std::ssize(outer) && batchAxes <= std::ssize(shape),
                 "the indices must have more axes than the " + Twine(batchAxes) +
                     " batch axes, got rank " + Twine(outer.size()));
    int64_t length = node.fixed(outer.back());
    node.require(length <= std::ssize(shape) - batchAxes,
                 "a tuple may have " + Twine(std::ssize(shape) - batchAxes) +
                     " indices at most, got " + Twine(length));
    std::copy_n(shape.begin(), batchAxes, outer.begin());
    Tensor indices = shapedInput(node, 1, outer);
    outer.pop_back();
    inner.assign(shape.begin() + batchAxes + length, shape.end());
    slices = node.reshape(
        node.input(0),
        joined({node.product(ArrayRef<Size>(shape).take_front(batchAxes + length))}, inner));

    places = node.scalar(0, DType::I64);
    Tensor isInside = node.scalar(true, DType::Bool);
    for (int64_t axis = 0; axis < batchAxes + length; ++axis) {
      Tensor size = node.fromSize(shape[axis]);
      Tensor index = axis < batchAxes
                         ? indicesAlong(node, std::ssize(outer), axis, shape[axis])
                         : node.fromFront(select(indices, -1, axis - batchAxes), shape[axis]);
      isInside = isInside & (index >= 0) & (index < size);
      places = places * size + index;
    }
    // One index that is out of range could otherwise pass for a step along the axis before.
    places = node.reshape(broadcastTo(where(isInside, places, -1), outer), {node.product(outer)});
  }

  /// The shape of the list of tuples, and of what each addresses.
  Sizes outer, inner;
  Tensor slices, places;
};
} // namespace

static void gatherTuples(Node &node) {
  Tuples tuples(node, node.intAttr("batch_dims", 0));
  node.output(node.reshape(indexSelect(tuples.slices, 0, tuples.places),
                           joined(tuples.outer, tuples.inner)));
}

static Tensor scatterAndReduce(Node &node, const Tensor &x, int64_t axis, const Tensor &indices,
                               const Tensor &updates) {
  using enum ScatterReduce;
  node.require(x.dtype() == updates.dtype(), "the data and the updates must have one dtype, got " +
                                                 Twine(nameOf(x.dtype())) + " and " +
                                                 nameOf(updates.dtype()));
  size_t reduction = node.choiceAttr("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (reduction < 5)
    return scatter(x, axis, indices, updates, std::array{None, Sum, Prod, Amax, Amin}[reduction]);
  // The sum must not overflow where the mean does not.
  DType dtype = x.dtype(), wide = isFloat(dtype) ? DType::F64 : DType::I64;
  node.require(isFloat(dtype) || isInteger(dtype), "no mean is taken of " + Twine(nameOf(dtype)));
  auto ones = [&](const Tensor &like) { return node.full(node.shapeOf(like), 1, wide); };
  Tensor counts = scatter(ones(x), axis, indices, ones(updates), Sum);
  auto sumOf = [&](const Tensor &own, const Tensor &sent) {
    return scatter(own, axis, indices, sent, Sum);
  };
  if (isFloat(dtype))
    return to(sumOf(to(x, wide), to(updates, wide)) / counts, dtype);
  // Integers are summed as a high and a low half.
  auto high = [&](const Tensor &t) {
    return to(bytesOf(dtype) == 8 ? t >> 32 : to(t, wide) >> 32, wide);
  };
  auto low = [&](const Tensor &t) { return to(t, wide) & UINT32_MAX; };
  Tensor highs = sumOf(high(x), high(updates)), lows = sumOf(low(x), low(updates));
  return to((floorDivide(highs, counts) << 32) +
                floorDivide(((highs % counts) << 32) + lows, counts),
            dtype);
}

static void scatterElements(Node &node) {
  int64_t axis = node.axis(node.intAttr("axis", 0), node.rank(0));
  Tensor indices = node.fromFront(node.input(1), node.shape(0)[axis]);
  node.output(scatterAndReduce(node, node.input(0), axis, indices, node.input(2)));
}

static void scatterTuples(Node &node) {
  Tuples tuples(node, 0);
  Size count = node.product(tuples.outer);
  Sizes shape = joined({count}, tuples.inner);
  Tensor updates = shapedInput(node, 2, joined(tuples.outer, tuples.inner));
  node.output(node.reshape(
      scatterAndReduce(node, tuples.slices, 0,
                       broadcastTo(along(node, tuples.places, 0, std::ssize(shape)), shape),
                       node.reshape(updates, shape)),
      node.shape(0)));
}

/// A vector of integers that lies along `axis`, which has `size` elements.
static Tensor vectorAlong(Node &node, size_t input, int64_t rank, int64_t axis, const Size &size) {
  integerInput(node, input);
  return along(node, to(shapedInput(node, input, {size}), DType::I64), axis, rank);
}

static void tensorScatter(Node &node) {
  Sizes cache = node.shape(0), shape = cache;
  int64_t rank = node.rank(0), axis = node.axis(node.intAttr("axis", -2), rank);
  node.require(axis != 0, "the axis may not be the batch axis");
  node.require(node.rank(1) == rank && node.dtype(1) == node.dtype(0),
               "the update must have the rank and the dtype of the cache");
  shape[axis] = node.shape(1)[axis];
  Tensor places = indicesAlong(node, rank, axis, shape[axis]);
  if (node.has(2))
    places = places + vectorAlong(node, 2, rank, 0, shape[0]);
  if (node.choiceAttr("mode", {"linear", "circular"}) == 1)
    places = places % node.fromSize(cache[axis]);
  node.output(
      scatter(node.input(0), axis, broadcastTo(places, shape), shapedInput(node, 1, shape)));
}

static void reverseSequence(Node &node) {
  Sizes shape = node.shape(0);
  int64_t rank = node.rank(0), batch = node.axis(node.intAttr("batch_axis", 1), rank);
  int64_t time = node.axis(node.intAttr("time_axis", 0), rank);
  node.require(batch != time, "the batch axis and the time axis must differ");
  Tensor steps = indicesAlong(node, rank, time, shape[time]);
  Tensor lengths = vectorAlong(node, 1, rank, batch, shape[batch]);
  // A length that is negative or too great gives an index that is out of range.
  Tensor places = where((steps < lengths) | (lengths < 0), lengths - 1 - steps, steps);
  node.output(gather(node.input(0), time, broadcastTo(places, shape)));
}

static void topK(Node &node) {
  node.ignoreAttr("sorted");
  Tensors found = topk(node.input(0), node.opset() < 10 ? node.intAttr("k") : node.size(1),
                       {node.intAttr("axis", -1), node.flagAttr("largest", true)});
  node.output(0, found[0]);
  node.output(1, found[1]);
}

static void oneHot(Node &node) {
  int64_t rank = node.rank(0) + 1, axis = node.axis(node.intAttr("axis", -1), rank);
  Size depth = !isFloat(node.dtype(1))
                   ? node.size(1)
                   : static_cast<int64_t>(std::fmin(std::fmax(node.number(1), -1), 0x1p62));
  Tensor indices = to(node.input(0), DType::I64);
  // Neither an old negative index nor a huge unsigned one counts from the end.
  if (node.opset() >= 11 && node.dtype(0) != DType::U64)
    indices = node.fromFront(indices, depth);
  Tensor values = shapedInput(node, 2, {2});
  node.output(where(node.unsqueeze(indices, axis) == indicesAlong(node, rank, axis, depth),
                    select(values, 0, 1), select(values, 0, 0)));
}

/// For each element of the last two axes: which diagonal it is on, with 0 for the main one.
static Tensor diagonals(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 2, INT64_MAX);
  return indicesAlong(node, 2, 1, shape.back()) - indicesAlong(node, 2, 0, shape.end()[-2]);
}

static void eyeLike(Node &node) {
  shapeOfRank(node, 0, 2);
  node.output(to(diagonals(node) == node.intAttr("k", 0), node.dtypeAttr("dtype", node.dtype(0))));
}

static void triangle(Node &node) {
  Tensor x = node.input(0), k = node.has(1) ? node.scalarInput(1) : node.scalar(0, DType::I64);
  node.require(k.dtype() == DType::I64, "k must be i64, got " + Twine(nameOf(k.dtype())));
  Tensor isKept = node.flagAttr("upper", true) ? diagonals(node) >= k : diagonals(node) <= k;
  node.output(where(isKept, x, node.scalar(0, x.dtype())));
}

Translations indexingTranslations() {
  return {
      {"EyeLike", 9, eyeLike},
      {"Gather", 1, gatherSlices},
      {"GatherElements", 11, gatherElements},
      {"GatherND", 11, gatherTuples},
      {"OneHot", 9, oneHot},
      {"ReverseSequence", 10, reverseSequence},
      {"Scatter", 9, scatterElements},
      {"ScatterElements", 11, scatterElements},
      {"ScatterND", 11, scatterTuples},
      {"TensorScatter", 24, tensorScatter},
      {"TopK", 1, topK},
      {"Trilu", 14, triangle},
  };
}

} // namespace weft::onnx
