#include "Elements.h"

#include "Failure.h"

#include <bit>

namespace weft::cli {

DType partOf(DType dtype) {
  if (!isComplex(dtype))
    return dtype;
  return dtype == DType::Complex64 ? DType::F32 : DType::F64;
}

double loadFloat(DType dtype, const void *address) {
  switch (dtype) {
  case DType::F16:
    return load<_Float16>(address);
  case DType::BF16:
    return std::bit_cast<float>(uint32_t{load<uint16_t>(address)} << 16);
  case DType::F32:
    return load<float>(address);
  default:
    return load<double>(address);
  }
}

void storeFloat(DType dtype, void *address, double value) {
  switch (dtype) {
  case DType::F16:
    return store(address, static_cast<_Float16>(static_cast<float>(value)));
  case DType::BF16: {
    auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
    return store(address, static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16));
  }
  case DType::F32:
    return store(address, static_cast<float>(value));
  default:
    return store(address, value);
  }
}

static void copyAxis(const ArrayView &source, const Array &target, size_t axis, int64_t bytes,
                     const char *from, char *to) {
  if (axis == source.shape.size()) {
    std::memcpy(to, from, bytes);
    return;
  }
  for (int64_t i = 0; i < source.shape[axis]; ++i)
    copyAxis(source, target, axis + 1, bytes, from + i * source.strides[axis] * bytes,
             to + i * target.strides()[axis] * bytes);
}

Array copyOf(const ArrayView &view, const std::vector<int32_t> &order) {
  Array copy = orFail(Array::allocate(view.dtype, view.shape, order));
  if (copy.elementCount() > 0)
    copyAxis(view, copy, 0, bytesOf(view.dtype), static_cast<const char *>(view.data),
             static_cast<char *>(copy.data()));
  return copy;
}

Array inOrder(const Array &array, const std::vector<int32_t> &order) {
  int64_t expected = 1;
  for (size_t place = array.shape().size(); place-- > 0;) {
    size_t axis = order.empty() ? place : order[place];
    if (array.strides()[axis] != expected)
      return copyOf(array, order);
    expected *= array.shape()[axis];
  }
  return array;
}

} // namespace weft::cli
