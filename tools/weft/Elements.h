// Reaching the elements of an array of any dtype and layout.
#pragma once

#include "weft/Array.h"

#include <cstring>

namespace weft::cli {

inline bool isFloat(DType dtype) { return dtype >= DType::F16 && dtype <= DType::F64; }
inline bool isComplex(DType dtype) { return dtype >= DType::Complex64; }

/// The dtype of each half of a complex number, and any other dtype itself.
DType partOf(DType dtype);

template <typename T>
T load(const void *address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename T>
void store(void *address, T value) {
  std::memcpy(address, &value, sizeof value);
}

double loadFloat(DType dtype, const void *address);
void storeFloat(DType dtype, void *address, double value);

/// A copy of `view` with no gaps. `order` is that of Array::allocate.
Array copyOf(const ArrayView &view, const std::vector<int32_t> &order = {});

/// `array` itself if it lies in memory in that order, and a copy otherwise.
Array inOrder(const Array &array, const std::vector<int32_t> &order = {});

} // namespace weft::cli
