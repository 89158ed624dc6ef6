// The pixels that one interpolated value reads, and their weights.
#pragma once

#include "compiler/reference/Masks.h"
#include "compiler/reference/WeightedSum.h"

namespace weft::reference {

struct Tap {
  /// In the image's elements.
  int64_t offset = 0;
  Factor weight = 1;
  bool isInside = true;
  /// False where the contract takes the weight to be 0, so that the tap's mask does not count.
  bool hasWeight = true;
};

using Stencil = llvm::SmallVector<Tap, 16>;

/// Every tap of `a` with every tap of `b`, which lies along another axis.
inline Stencil outerProduct(const Stencil &a, const Stencil &b) {
  Stencil product;
  for (const Tap &s : a)
    for (const Tap &t : b) {
      Factor weight = s.weight * t.weight;
      if (weight.value != 0 && std::abs(weight.value) < FLT_MIN)
        weight.bound += FLT_TRUE_MIN;
      product.push_back(
          {s.offset + t.offset, weight, s.isInside && t.isInside, s.hasWeight && t.hasWeight});
    }
  return product;
}

/// Adds up the taps that are inside. Their offsets count from `base`.
inline WeightedSum weigh(const Stencil &stencil, const Tensor &image, int64_t base) {
  WeightedSum sum;
  // With a negative weight, the sum along one axis may overshoot before a small weight along the
  // next meets it.
  constexpr double overshoot = 8;
  bool mayOvershoot =
      llvm::any_of(stencil, [](const Tap &tap) { return tap.weight.value < tap.weight.bound; });
  DType precision = image.dtype() == DType::F64 ? DType::F64 : DType::F32;
  for (const Tap &tap : stencil) {
    if (!tap.isInside)
      continue;
    Factor pixel = orZero(image[base + tap.offset]);
    if (mayOvershoot && isNearOverflow(pixel, precision, overshoot))
      pixel.bound = undecided;
    sum.add(tap.weight, pixel);
  }
  return sum;
}

/// For WeightedSum::result: one for a weight and one for a product along each axis, and one for
/// the pixel's conversion.
inline int roundingsPerTap(int64_t axes) { return static_cast<int>(2 * axes + 1); }

} // namespace weft::reference
