#include "compiler/graph/DenseCopy.h"

#include "compiler/graph/Extent.h"

#include <cstring>

namespace weft {

static Result<Array> gather(const ArrayView &view) {
  Result<Extent> extent = Extent::of(view);
  if (!extent)
    return extent.error();
  const Shape &shape = view.shape;
  Result<Array> copy = Array::allocate(view.dtype, shape);
  if (!copy)
    return copy;

  const std::vector<int64_t> &strides = extent->strides;
  int64_t bytes = bytesOf(view.dtype);
  const char *from = static_cast<const char *>(view.data);
  char *to = static_cast<char *>(copy->data());
  if (strides == copy->strides() && extent->bytes > 0) {
    std::memcpy(to, from, extent->bytes);
    return copy;
  }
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

Result<Array> denseCopy(const ArrayView &view) {
  if (view.device == Device())
    return gather(view);
  Result<Array> onHost = Array::copyOf(view, Device());
  return onHost ? gather(*onHost) : onHost;
}

} // namespace weft
