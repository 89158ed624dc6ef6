// The nest dialect and its ops.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "dialects/nest/Dialect.h.inc"
#include "dialects/nest/Enums.h.inc"

#define GET_OP_CLASSES
#include "dialects/nest/Ops.h.inc"
