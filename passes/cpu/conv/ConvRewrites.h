// Other convs with the same sums, which the CPU computes faster.
#pragma once

#include "passes/lowering/BareConv.h"

namespace weft::ir {

/// Where a stride and a dilation have a common factor, only every so many pixels are read. This is
/// the conv of those alone.
BareConv withoutUnreadPixels(BareConv conv);

/// A dilated conv is an undilated one for each phase of the dilations. Here those phases lie along
/// one more spatial axis, which comes first. Nothing unless the conv is dilated and has no stride.
std::optional<BareConv> byPhases(const BareConv &conv);
/// The sums of `conv`, from those of `byPhases(conv)`.
Expr fromPhases(Expr sums, const BareConv &conv);

} // namespace weft::ir
