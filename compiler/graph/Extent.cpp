#include "compiler/graph/Extent.h"

#include "compiler/graph/ListText.h"
#include "weft/abi.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace weft {

std::string describeArray(DType dtype, const Shape &shape) {
  return "an array of " + std::string(nameOf(dtype)) + " " + listText(shape);
}

/// Leaves room to round the bytes up to the alignment.
static uint64_t mostElements(DType dtype) { return (INT64_MAX - WEFT_ALIGNMENT) / bytesOf(dtype); }

static bool namesEachAxis(const std::vector<int32_t> &order, size_t rank) {
  uint32_t seen = 0;
  for (uint32_t axis : order)
    seen |= axis < rank ? 1U << axis : 0;
  return order.size() == rank && seen == (1U << rank) - 1;
}

Result<Extent> Extent::dense(DType dtype, const Shape &shape, const std::vector<int32_t> &order) {
  if (bytesOf(dtype) == 0)
    return Error{llvm::formatv("the dtype has the unknown value {0}", static_cast<int>(dtype))};
  if (shape.size() > WEFT_MAX_RANK)
    return Error{
        llvm::formatv("the rank must be {0} at most, got {1}", WEFT_MAX_RANK, shape.size())};
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    return Error{"no size may be negative, got " + listText(shape)};
  if (!order.empty() && !namesEachAxis(order, shape.size()))
    return Error{llvm::formatv("the order must name each of {0} axes once, got {1}", shape.size(),
                               listText(order))};

  // An empty axis counts as 1, so that no stride is 0.
  Extent extent{std::vector<int64_t>(shape.size())};
  uint64_t span = 1;
  for (size_t place = shape.size(); place-- > 0;) {
    size_t axis = order.empty() ? place : order[place];
    extent.strides[axis] = static_cast<int64_t>(span);
    span = llvm::SaturatingMultiply<uint64_t>(span, std::max<int64_t>(shape[axis], 1));
  }
  if (span > mostElements(dtype))
    return Error{describeArray(dtype, shape) + " has more bytes than 63 bits can count"};
  extent.bytes = llvm::is_contained(shape, 0) ? 0 : static_cast<int64_t>(span) * bytesOf(dtype);
  return extent;
}

Result<Extent> Extent::of(const ArrayView &view) {
  if (!view.strides.empty() && view.strides.size() != view.shape.size())
    return Error{llvm::formatv("expected {0} strides, one for each axis, or none; got {1}",
                               view.shape.size(), view.strides.size())};
  Result<Extent> rowMajor = dense(view.dtype, view.shape, {});
  if (!rowMajor || rowMajor->bytes == 0)
    return rowMajor;
  if (!view.data)
    return Error{"the data is null, but the shape " + listText(view.shape) + " is not empty"};
  if (view.strides.empty())
    return rowMajor;

  uint64_t span = 1, below = 0;
  for (auto [size, stride] : llvm::zip_equal(view.shape, view.strides)) {
    auto reach = llvm::SaturatingMultiply<uint64_t>(size - 1, llvm::AbsoluteValue(stride));
    span = llvm::SaturatingAdd(span, reach);
    below += stride < 0 ? reach : 0;
  }
  if (span > mostElements(view.dtype))
    return Error{"the strides reach beyond any address"};
  int64_t bytes = bytesOf(view.dtype);
  return Extent{view.strides, static_cast<int64_t>(span) * bytes,
                static_cast<int64_t>(below) * bytes};
}

} // namespace weft
