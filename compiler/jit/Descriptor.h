// The weft_program through which the runtime finds a module's code.
#pragma once

#include "compiler/jit/Ptx.h"

#include "mlir/IR/BuiltinOps.h"

#include "llvm/IR/Module.h"

namespace weft {

/// Defines `symbol` in `module`, which is the translation of `source`.
void addDescriptor(llvm::Module &module, mlir::ModuleOp source, llvm::StringRef symbol,
                   const GpuTarget &gpu, llvm::StringRef ptx);

} // namespace weft
