// sum_to, and the ops that take or give indices.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/ScatteredSums.h"
#include "compiler/reference/Slices.h"

using namespace mlir;

namespace weft::reference {

Tensor run(ir::SumToOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index sizes = frame.list(op.getStaticSizes(), op.getSizes()), axes;
  for (int64_t axis = 0, added = x.rank() - std::ssize(sizes); axis < x.rank(); ++axis)
    if (axis < added || sizes[axis - added] == 1)
      axes.push_back(axis);
  Arithmetic math(x.dtype());
  Tensor sums = reduceSlices(x, axes, /*keepdim=*/true, x.dtype(), [&](const Slice &slice) {
    auto sumOf = [&](Element (*part)(const Element &)) {
      return math.finish(math.sum(math.parts(slice.values, x.dtype(), part)));
    };
    return under(isMasked(op.getInput()) ? slice.holds(1) : Validity::Valid,
                 joinParts(sumOf(realPart), isComplex(x.dtype()) ? sumOf(imagPart) : Element()));
  });
  int64_t offset = 0;
  return Tensor::generate(x.dtype(), {sizes.begin(), sizes.end()},
                          [&](const Index &) { return sums[offset++]; });
}

/// What `compute` gives if the indices are known and are below `size`. The result has `shape`.
static Tensor withIndices(Operation *op, const Tensor &indices, int64_t size, const Shape &shape,
                          function_ref<Tensor()> compute) {
  bool isKnown = true, isInRange = true;
  for (int64_t offset = 0; offset < indices.count(); ++offset) {
    Element index = indices[offset];
    isKnown &= index.bound == 0;
    isInRange &= index.bound != 0 || (index.integer >= 0 && index.integer < size);
  }
  if (isKnown && isInRange)
    return compute();
  Element unknown = isMasked(op->getResult(0)) ? anything : under(Validity::Valid, anything);
  Tensor result = Tensor::generate(resultDType(op), shape, [&](const Index &) { return unknown; });
  if (!isInRange)
    result.fault = faultOf(op, "an index is out of range", {&indices, &result});
  return result;
}

Tensor run(ir::IndexSelectOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &indices = frame[op.getIndices()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  Shape shape = x.shape();
  shape[axis] = indices.count();
  return withIndices(op, indices, x.size(axis), shape, [&] {
    return Tensor::generate(x.dtype(), shape, [&](Index index) {
      index[axis] = static_cast<int64_t>(indices[index[axis]].integer);
      return x.at(index);
    });
  });
}

Tensor run(ir::IndexSumOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &indices = frame[op.getIndices()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  Shape shape = x.shape();
  shape[axis] = frame.list(op.getStaticSizes(), op.getSizes()).front();
  return withIndices(op, indices, shape[axis], shape, [&] {
    Element zero = under(isMasked(op.getInput()) ? Validity::Masked : Validity::Valid, {});
    ScatteredSums totals(x.dtype(), shape, zero, /*inOrder=*/!frame.leeway.gpu);
    forEachIndex(x.shape(), [&](Index index) {
      Element term = x.at(index);
      index[axis] = static_cast<int64_t>(indices[index[axis]].integer);
      totals.add(totals.sums.offsetOf(index), term);
    });
    return totals.result();
  });
}

/// Where the element at `index` of the indices points, in `x`.
static int64_t offsetAt(const Tensor &x, int64_t axis, const Tensor &indices, Index index) {
  index[axis] = static_cast<int64_t>(indices.at(index).integer);
  return x.offsetOf(index);
}

Tensor run(ir::GatherOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &indices = frame[op.getIndices()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  return withIndices(op, indices, x.size(axis), indices.shape(), [&] {
    return Tensor::generate(x.dtype(), indices.shape(), [&](const Index &index) {
      return x[offsetAt(x, axis, indices, index)];
    });
  });
}

Tensor run(ir::ScatterOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()], &indices = frame[op.getIndices()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  ir::ScatterReduce reduce = op.getReduce();
  // The input's own elements come first.
  auto send = [&](function_ref<void(int64_t offset, const Element &)> receive) {
    for (int64_t offset = 0; offset < x.count(); ++offset)
      receive(offset, x[offset]);
    forEachIndex(indices.shape(), [&](const Index &index) {
      receive(offsetAt(x, axis, indices, index), frame[op.getValues()].at(index));
    });
  };
  return withIndices(op, indices, x.size(axis), x.shape(), [&] {
    if (reduce == ir::ScatterReduce::Sum) {
      ScatteredSums totals(x.dtype(), x.shape(), under(Validity::Masked, {}), !frame.leeway.gpu);
      send([&](int64_t offset, const Element &term) { totals.add(offset, term); });
      return totals.result();
    }
    Tensor result(x.dtype(), x.shape());
    if (reduce == ir::ScatterReduce::None) {
      send([&](int64_t offset, const Element &value) { result.set(offset, value); });
      return result;
    }
    std::vector<Slice> groups(x.count());
    send([&](int64_t offset, const Element &value) { groups[offset].add(value, 0, offset); });
    for (int64_t offset = 0; const Slice &group : groups) {
      Element value = anything;
      if (group.size() > 0 && group.isDecided())
        value = reduce == ir::ScatterReduce::Prod
                    ? productOf(x.dtype(), group)
                    : ranked(x.dtype(), group.values,
                             reduce == ir::ScatterReduce::Amax ? group.size() - 1 : 0);
      result.set(offset++, under(group.holds(1), value));
    }
    return result;
  });
}

/// The places of a slice of `length`, in order. One that is in doubt may be any.
static std::vector<Element> sortedPlaces(DType dtype, const Slice &slice, int64_t length,
                                         bool isFalling) {
  using Entry = std::pair<Element, int64_t>;
  auto isLess = [](const Element &x, const Element &y) {
    return !std::isnan(x.real) && (std::isnan(y.real) || precedes(x, y));
  };
  auto isBefore = [&](const Entry &a, const Entry &b) {
    bool rises = isLess(a.first, b.first), falls = isLess(b.first, a.first);
    return rises || falls ? falls == isFalling : a.second < b.second;
  };
  std::vector<Entry> entries;
  std::vector<bool> isValid(length);
  for (auto [value, place] : llvm::zip_equal(slice.values, slice.places)) {
    entries.emplace_back(value, place);
    isValid[place] = true;
  }
  llvm::sort(entries, isBefore);
  std::vector<Element> places;
  double doubt = slice.isDecided() ? 0 : static_cast<double>(length);
  auto append = [&](int64_t place) {
    places.emplace_back(fromNumber(DType::I64, Integer(place))).bound = doubt;
  };
  for (const Entry &entry : entries)
    append(entry.second);
  for (int64_t place : llvm::seq(length))
    if (!isValid[place])
      append(place);

  // From each end in turn: an entry is in doubt if one that has been passed may overtake it.
  for (int way : {1, -1}) {
    auto isAhead = [&](const Entry &a, const Entry &b) {
      return way > 0 ? isBefore(a, b) : isBefore(b, a);
    };
    std::optional<Entry> furthest;
    for (size_t step : llvm::seq(entries.size())) {
      size_t number = way > 0 ? step : entries.size() - 1 - step;
      auto end = [&](int side) {
        const auto &[value, place] = entries[number];
        return Entry(endOfBound(dtype, value, side * way * (isFalling ? -1 : 1)), place);
      };
      if (furthest && !isAhead(*furthest, end(-1)))
        places[number].bound = static_cast<double>(length);
      furthest = furthest ? std::max(*furthest, end(1), isAhead) : end(1);
    }
  }
  return places;
}

Tensor run(ir::TopkIndicesOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  int64_t axis = fromFront(static_cast<int64_t>(op.getAxis()), x.rank());
  Shape shape = x.shape();
  int64_t k = shape[axis] = frame.list(op.getStaticK(), op.getK()).front();
  Tensor result(DType::I64, shape);
  int64_t row = 0, inner = result.stride(axis);
  forEachSlice(x, axis, [&](const Slice &slice) {
    std::vector<Element> places = sortedPlaces(x.dtype(), slice, x.size(axis), !op.getSmallest());
    for (int64_t rank : llvm::seq(k))
      result.set((row / inner * k + rank) * inner + row % inner, places[rank]);
    ++row;
  });
  return result;
}

} // namespace weft::reference
