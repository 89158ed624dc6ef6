// Weft's passes. Passes.td says what each does.
#pragma once

#include "dialects/nest/Ops.h"
#include "dialects/weft/Graph.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace weft::ir {

#define GEN_PASS_DECL
#include "passes/Passes.h.inc"

} // namespace weft::ir
