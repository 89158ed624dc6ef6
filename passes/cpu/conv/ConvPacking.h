// Chooses a conv's algorithm and lanes on the CPU, and packs its filter for them.
#pragma once

#include "passes/cpu/Target.h"
#include "passes/cpu/conv/ConvChoice.h"

namespace weft::ir {

/// As a weft.packed_conv. Unless the lanes hold pixels, the filter is packed in panels of one cache
/// line of output channels, which suit the register tiles of every CPU.
Expr packForCpu(const BareConv &conv, const CpuTarget &target, const ConvChoice &choice);

} // namespace weft::ir
