// A float tensor to whose elements terms are added one at a time.
#pragma once

#include "compiler/reference/Tensor.h"
#include "compiler/reference/WeightedSum.h"

namespace weft::reference {

class Sums {
public:
  Sums(DType dtype, Shape shape) : zeros(dtype, std::move(shape)), sums(zeros.count()) {}

  WeightedSum &operator[](int64_t offset) { return sums[offset]; }

  /// `roundings` is as for WeightedSum::result.
  Tensor result(int roundings) const {
    Tensor result = zeros;
    DType precision = zeros.dtype() == DType::F64 ? DType::F64 : DType::F32;
    for (int64_t offset = 0; offset < zeros.count(); ++offset)
      result.set(offset, sums[offset].result(zeros.dtype(), precision, roundings));
    return result;
  }

  /// Has the result's dtype, shape and strides.
  const Tensor zeros;

private:
  std::vector<WeightedSum> sums;
};

} // namespace weft::reference
