// The memory that an array covers, from fields that nobody has checked.
#pragma once

#include "weft/Array.h"

namespace weft {

struct Extent {
  /// With no gaps. `order` is as for Array::allocate.
  static Result<Extent> dense(DType dtype, const Shape &shape, const std::vector<int32_t> &order);
  static Result<Extent> of(const ArrayView &view);

  /// In elements, one for each axis.
  std::vector<int64_t> strides;
  /// From the lowest element to the end of the highest. 0 if there are none.
  int64_t bytes = 0;
  /// How many of those lie before the element whose indices are all 0.
  int64_t below = 0;
};

/// "an array of f32 [2, 3]".
std::string describeArray(DType dtype, const Shape &shape);

} // namespace weft
