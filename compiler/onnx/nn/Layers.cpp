#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

static constexpr int64_t largestCount = 1 << 20;

Translations neuralTranslations() {
  Translations all;
  for (auto table : {activationTranslations, attentionTranslations, convTranslations,
                     normTranslations, poolTranslations, quantizedTranslations,
                     recurrentTranslations, samplingTranslations, signalTranslations})
    llvm::append_range(all, table());
  return all;
}

Tensor floatInput(Node &node, size_t i) {
  node.require(isFloat(node.dtype(i)),
               "input " + Twine(i) + " must be float, got " + nameOf(node.dtype(i)));
  return node.input(i);
}

Tensor integerInput(Node &node, size_t i) {
  node.require(isInteger(node.dtype(i)),
               "input " + Twine(i) + " must be integers, got " + nameOf(node.dtype(i)));
  return node.input(i);
}

Sizes shapeOfRank(Node &node, size_t i, int64_t low, int64_t high) {
  int64_t rank = node.rank(i);
  if (rank < low || rank > high)
    node.refuse("input " + Twine(i) + " must have rank " + Twine(rank < low ? low : high) +
                (low == high  ? ""
                 : rank < low ? " or more"
                              : " or less") +
                ", got " + Twine(rank));
  return node.shape(i);
}

Tensor shapedInput(Node &node, size_t i, const Sizes &shape) {
  Sizes sizes = shapeOfRank(node, i, std::ssize(shape));
  bool isProved = true;
  for (auto [axis, size, wanted] : llvm::enumerate(sizes, shape))
    if (!node.same(size, wanted)) {
      size = node.within(size, wanted, wanted,
                         "the size of axis " + Twine(axis) + " of input " + Twine(i));
      isProved = false;
    }
  return isProved ? node.input(i) : weft::reshape(node.input(i), sizes);
}

Tensor broadcastInput(Node &node, size_t i, const Sizes &shape) {
  Sizes sizes = shapeOfRank(node, i, 0, std::ssize(shape));
  for (auto [size, wanted] : llvm::zip(llvm::reverse(sizes), llvm::reverse(shape)))
    if (size.known() != 1 && !node.same(size, wanted))
      return broadcastTo(node.input(i), shape);
  return node.input(i);
}

int64_t countAttr(Node &node, llvm::StringRef name, std::optional<int64_t> otherwise) {
  int64_t count = node.intAttr(name, otherwise);
  node.require(count >= 1 && count <= largestCount,
               name + " must be from 1 to " + Twine(largestCount) + ", got " + Twine(count));
  return count;
}

void requireLength(Node &node, llvm::StringRef name, size_t length, size_t wanted) {
  node.require(length == wanted,
               name + " must have " + Twine(wanted) + " entries, got " + Twine(length));
}

Tensor widened(const Tensor &x) {
  return x.dtype() == DType::F16 || x.dtype() == DType::BF16 ? to(x, DType::F32) : x;
}

Tensor along(Node &node, const Tensor &vector, int64_t axis, int64_t rank) {
  Sizes shape = node.shapeOf(vector);
  shape.insert(shape.end(), rank - axis - 1, 1);
  return node.reshape(vector, shape);
}

Tensor splitAxis(Node &node, const Tensor &x, int64_t axis, int64_t count) {
  Sizes shape = node.shapeOf(x);
  if (std::optional<int64_t> size = shape[axis].known())
    node.require(*size % count == 0, "cannot cut an axis of size " + Twine(*size) + " into " +
                                         Twine(count) + " equal parts");
  shape[axis] = floorDiv(shape[axis], count);
  shape.insert(shape.begin() + axis, count);
  return node.reshape(x, shape);
}

Tensor joinAxes(Node &node, const Tensor &x, int64_t axis) {
  Sizes shape = node.shapeOf(x);
  shape[axis] = shape[axis] * shape[axis + 1];
  shape.erase(shape.begin() + axis + 1);
  return node.reshape(x, shape);
}

Tensor repeatEach(Node &node, const Tensor &x, int64_t axis, int64_t count) {
  if (count == 1)
    return x;
  Sizes shape = node.shapeOf(x);
  shape.insert(shape.begin() + axis + 1, count);
  return joinAxes(node, broadcastTo(node.unsqueeze(x, axis + 1), shape), axis);
}

Tensor take(Node &node, const Tensor &x, int64_t axis, const Tensor &indices) {
  Sizes shape = node.shapeOf(x), inner = node.shapeOf(indices);
  shape.insert(shape.erase(shape.begin() + axis), inner.begin(), inner.end());
  return node.reshape(indexSelect(x, axis, ravel(indices)), shape);
}

Sizes joined(Sizes front, llvm::ArrayRef<Size> back) {
  llvm::append_range(front, back);
  return front;
}

Ints Sliding::list(Node &node, llvm::StringRef name, size_t count, int64_t least) {
  Ints entries = node.intsAttr(name, Ints(count, least));
  requireLength(node, name, entries.size(), count);
  for (int64_t entry : entries)
    node.require(entry >= least && entry <= largestCount, name + " must be from " + Twine(least) +
                                                              " to " + Twine(largestCount) +
                                                              ", got " + Twine(entry));
  return entries;
}

Sliding::Sliding(Node &node, Ints taps)
    : kernel(std::move(taps)), strides(list(node, "strides", kernel.size(), 1)),
      dilations(list(node, "dilations", kernel.size(), 1)),
      autoPad(static_cast<AutoPad>(
          node.choiceAttr("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}))) {
  for (int64_t size : kernel)
    node.require(size >= 1 && size <= largestCount, "the kernel's sizes must be from 1 to " +
                                                        Twine(largestCount) + ", got " +
                                                        Twine(size));
  Ints pads = list(node, "pads", 2 * kernel.size(), 0);
  node.require(autoPad == AutoPad::NotSet || llvm::all_of(pads, std::logical_not()),
               "expected pads or auto_pad, got both");
  low.assign(pads.begin(), pads.begin() + kernel.size());
  high.assign(pads.begin() + kernel.size(), pads.end());
}

Size Sliding::before(const Size &total) const {
  return autoPad == AutoPad::SameUpper ? floorDiv(total, 2) : ceilDiv(total, 2);
}

void Sliding::fit(Node &node, const Sizes &image) {
  if (!isSame())
    return;
  for (auto [axis, size, stride] : llvm::enumerate(image, strides)) {
    // The last window starts this far before the image's end.
    Size rest = stride == 1 ? Size(1) : size - (ceilDiv(size, stride) - 1) * stride;
    Size total = reach(axis) == 1 ? Size(0) : maximum(reach(axis) - rest, 0);
    low[axis] = node.simplify(before(total));
    high[axis] = node.simplify(total - low[axis]);
  }
}

Sizes Sliding::places(const Sizes &image) const {
  Sizes counts;
  for (auto [axis, size] : llvm::enumerate(image))
    counts.push_back(floorDiv(size + low[axis] + high[axis] - reach(axis), strides[axis]) + 1);
  return counts;
}

} // namespace weft::onnx
