// Under a wide dilation, or on a small image, many of a convolution's taps fall on zero padding. A
// register tile skips those that do so for all its pixels.
#pragma once

#include "passes/cpu/conv/ConvSchedule.h"
#include "passes/lowering/BareConv.h"

namespace weft::ir {

/// The zeros that are worth skipping, at the ends of each spatial axis of a conv's input.
struct Zeros {
  static Zeros of(const BareConv &conv);

  llvm::SmallVector<int64_t> low, high;
  /// Of the products. 1 if none is skipped.
  double usedShare = 1;
};

/// The part of `box`, in the result of `pad`, that is not padding.
Box insidePad(Box box, PadOp pad, Shapes &shapes);

/// The taps that some of `entries` need. Those count row-major through a block of `counts`, which
/// starts where `pixels` does.
Box tapsOffPadding(PackedConvOp conv, KernelEmitter &emitter, const ConvGeometry &geometry,
                   llvm::ArrayRef<Range> pixels, llvm::ArrayRef<Index> counts, Range entries);

} // namespace weft::ir
