// Interpolation as a weighted sum of pixels, one axis at a time.
#pragma once

#include "dialects/weft/Interfaces.h"

namespace weft::ir {

/// Axes that are sampled may be no longer, so that twice an index still fits in 32 bits.
inline constexpr int64_t maxSampledSize = int64_t{1} << 29;

/// A cubic has no higher derivative that differs from this one, which is 0.
inline constexpr int64_t maxSamplerDerivative = 4;

/// The weighted sum, in `dtype`, over every combination of one tap for each of `axes`. The other
/// axes of `image` are read at `at`. The last of `axes` is summed first.
Scalar interpolate(ElementSource &source, mlir::Value image, llvm::ArrayRef<Index> at,
                   llvm::ArrayRef<AxisTaps> axes, mlir::Type dtype);

} // namespace weft::ir
