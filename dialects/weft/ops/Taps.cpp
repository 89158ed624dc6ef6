#include "dialects/weft/ops/Taps.h"

using namespace mlir;

namespace weft::ir {

Scalar interpolate(ElementSource &source, Value image, ArrayRef<Index> at, ArrayRef<AxisTaps> axes,
                   Type dtype) {
  if (axes.empty())
    return source.element(image, at).to(dtype);
  Indices index(at);
  std::optional<Scalar> sum;
  for (const Tap &tap : axes.front().taps) {
    index[axes.front().axis] = tap.index;
    Scalar value = interpolate(source, image, index, axes.drop_front(), dtype);
    // A select, not a weight of 0: the pixel read in the tap's place may be NaN.
    value = select(tap.isKept, value, value.like(0));
    if (!tap.weight)
      return value;
    Scalar weight = tap.weight->to(dtype);
    sum = sum ? multiplyAdd(value, weight, *sum) : value * weight;
  }
  return sum.value();
}

} // namespace weft::ir
