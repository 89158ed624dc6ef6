// The weft dialect and its ops.
#pragma once

#include "dialects/weft/Interfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/weft/Dialect.h.inc"
#include "dialects/weft/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/weft/Attributes.h.inc"

#define GET_OP_CLASSES
#include "dialects/weft/Ops.h.inc"
