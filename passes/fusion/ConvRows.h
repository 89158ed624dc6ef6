// Which convs on the CPU can run within the tasks of a group.
#pragma once

#include "dialects/weft/Graph.h"

namespace weft::ir {

/// The kernel's conv, if it has one group, a result, and no mark that asks for a launch of its own.
PackedConvOp groupableConv(KernelOp kernel, Shapes &shapes);

/// Whether each tile of rows can afford to read the whole filter.
bool hasLightFilter(PackedConvOp conv, Shapes &shapes);

} // namespace weft::ir
