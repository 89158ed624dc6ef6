// Ops that cut one tensor into several.
#include "compiler/graph/Call.h"
#include "dialects/weft/ShapeRule.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// Each part is an op, and one number could otherwise ask for more than memory holds.
static constexpr int64_t maxParts = 65536;

static std::optional<Tensor> mistakeInCount(const Call &call, const Tensor &x, int64_t count) {
  if (count >= 1 && count <= maxParts)
    return std::nullopt;
  return call.fail(x, "the number of parts must be from 1 to " + Twine(maxParts) + ", got " +
                          Twine(count));
}

/// `count` parts of `length` elements, or of as many as are left.
static Tensors cutEvery(const Call &call, const Tensor &x, int64_t axis, const Size &length,
                        int64_t count) {
  if (auto mistake = mistakeInCount(call, x, count))
    return {*mistake};
  Tensors parts;
  for (int64_t i = 0; i < count; ++i)
    parts.push_back(call.slice(x, axis, {i * length, (i + 1) * length}));
  return parts;
}

static Tensors cutToSizes(const Call &call, const Tensor &x, int64_t axis, ArrayRef<Size> lengths) {
  Size size = x.size(axis, call.caller);
  SmallVector<Size> ends = {0};
  for (const Size &length : lengths)
    ends.push_back(ends.back() + call.within(x, length, 0, size, "each size"));
  Size total = call.within(x, ends.back(), size, size, "the sum of the sizes");
  if (lengths.empty() && size.known() != 0)
    return {call.fail(x, "expected one size or more, got 0")};
  // Every part depends on the total, so whichever is used brings the check with it.
  Tensors parts;
  for (auto [i, length] : llvm::enumerate(lengths))
    parts.push_back(call.slice(x, axis, {ends[i], minimum(ends[i + 1], total)}, length.known()));
  return parts;
}

static Tensor needsStaticSize(const Call &call, const Tensor &x, int64_t axis) {
  return call.fail(x, "the number of parts depends on the size of axis " + Twine(axis) +
                          ", which must be static, got shape " + shapeText(x));
}

Tensors split(const Tensor &x, const Cuts &sizes, int64_t axis, Caller caller) {
  Call call{"split", caller};
  if (auto mistake = call.mistakeInAxis(x, axis, rankOf(x)))
    return {*mistake};
  axis = ir::positiveAxis(axis, rankOf(x));
  if (const auto *lengths = std::get_if<List<Size>>(&sizes.value))
    return cutToSizes(call, x, axis, *lengths);
  int64_t size = x.shape()[axis], length = std::get<int64_t>(sizes.value);
  if (size == dynamic)
    return {needsStaticSize(call, x, axis)};
  if (length < 0 || (length == 0 && size > 0))
    return {call.fail(x, "the size of a part must be positive, got " + Twine(length))};
  return cutEvery(call, x, axis, length, size == 0 ? 1 : llvm::divideCeilSigned(size, length));
}

Tensors chunk(const Tensor &x, int64_t chunks, int64_t axis, Caller caller) {
  Call call{"chunk", caller};
  if (auto mistake = call.mistakeInAxis(x, axis, rankOf(x)))
    return {*mistake};
  axis = ir::positiveAxis(axis, rankOf(x));
  if (chunks <= 0)
    return {call.fail(x, "the number of chunks must be positive, got " + Twine(chunks))};
  if (chunks == 1)
    return {x};
  int64_t size = x.shape()[axis];
  if (size == dynamic)
    return {needsStaticSize(call, x, axis)};
  int64_t length = llvm::divideCeilSigned(size, chunks);
  return cutEvery(call, x, axis, length, size == 0 ? chunks : llvm::divideCeilSigned(size, length));
}

static Tensors cutAlong(const Call &call, const Tensor &x, int64_t axis, int64_t leastRank,
                        const Cuts &cuts) {
  if (rankOf(x) < leastRank)
    return {
        call.fail(x, "expected rank " + Twine(leastRank) + " or more, got shape " + shapeText(x))};
  if (const auto *indices = std::get_if<List<Size>>(&cuts.value)) {
    Tensors parts;
    std::optional<Size> start;
    for (const Size &stop : *indices)
      parts.push_back(call.slice(x, axis, {std::exchange(start, stop), stop}));
    parts.push_back(call.slice(x, axis, {start}));
    return parts;
  }
  int64_t count = std::get<int64_t>(cuts.value);
  if (auto mistake = mistakeInCount(call, x, count))
    return {*mistake};
  Size size = x.size(axis, call.caller), length = floorDiv(size, count);
  Size rest = call.within(x, size - length * count, 0, 0,
                          "the size of axis " + Twine(axis) + " modulo " + Twine(count));
  // Adding the 0 makes the parts depend on the check.
  return cutEvery(call, x, axis, length + rest, count);
}

Tensors hsplit(const Tensor &x, const Cuts &cuts, Caller caller) {
  return cutAlong({"hsplit", caller}, x, rankOf(x) == 1 ? 0 : 1, 1, cuts);
}

Tensors vsplit(const Tensor &x, const Cuts &cuts, Caller caller) {
  return cutAlong({"vsplit", caller}, x, 0, 2, cuts);
}

Tensors dsplit(const Tensor &x, const Cuts &cuts, Caller caller) {
  return cutAlong({"dsplit", caller}, x, 2, 3, cuts);
}

} // namespace weft
