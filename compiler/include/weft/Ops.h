// The ops from which a graph is built. docs/ops.md gives each one's exact contract.
//
// All operands of an op belong to one Graph. A negative axis counts from the end. A result is
// masked if an operand is, unless the op says otherwise. weft/Graph.h says how mistakes are
// reported.
#pragma once

#include "weft/ops/Conv.h"
#include "weft/ops/Conversion.h"
#include "weft/ops/Elementwise.h"
#include "weft/ops/Indexing.h"
#include "weft/ops/Joins.h"
#include "weft/ops/Masks.h"
#include "weft/ops/Matmul.h"
#include "weft/ops/Norms.h"
#include "weft/ops/Pools.h"
#include "weft/ops/Reductions.h"
#include "weft/ops/Sampling.h"
#include "weft/ops/Sizes.h"
#include "weft/ops/Splits.h"
#include "weft/ops/Views.h"
