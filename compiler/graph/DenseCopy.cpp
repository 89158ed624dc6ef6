#include "compiler/graph/DenseCopy.h"

#include "compiler/graph/ListText.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace weft {

/// Whether the distance in bytes between any two elements fits in 63 bits.
static bool isAddressable(const Shape &shape, const std::vector<int64_t> &strides, int64_t bytes) {
  uint64_t span = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    span = llvm::SaturatingMultiplyAdd<uint64_t>(shape[axis] - 1,
                                                 llvm::AbsoluteValue(strides[axis]), span);
  return span <= uint64_t(INT64_MAX / bytes);
}

Result<Array> denseCopy(const ArrayView &view) {
  const Shape &shape = view.shape;
  if (!view.strides.empty() && view.strides.size() != shape.size())
    return Error{llvm::formatv("expected {0} strides, one for each axis, or none; got {1}",
                               shape.size(), view.strides.size())};
  Result<Array> copy = Array::allocate(view.dtype, shape);
  if (!copy || copy->elementCount() == 0)
    return copy;
  if (!view.data)
    return Error{"the data is null, but the shape " + listText(shape) + " is not empty"};
  const std::vector<int64_t> &strides = view.strides.empty() ? copy->strides() : view.strides;
  int64_t bytes = bytesOf(view.dtype);
  if (!isAddressable(shape, strides, bytes))
    return Error{"the strides reach beyond any address"};

  const char *from = static_cast<const char *>(view.data);
  char *to = static_cast<char *>(copy->data());
  Shape index(shape.size(), 0);
  for (int64_t left = copy->elementCount(); left > 0; --left, to += bytes) {
    std::memcpy(to, from, bytes);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        from += strides[axis] * bytes;
        break;
      }
      from -= (shape[axis] - 1) * strides[axis] * bytes;
      index[axis] = 0;
    }
  }
  return copy;
}

} // namespace weft
