#include "dialects/Registry.h"

#include "dialects/nest/Ops.h"
#include "dialects/weft/Ops.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

void weft::registerDialects(DialectRegistry &registry) {
  registry.insert<ir::WeftDialect, nest::NestDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, gpu::GPUDialect, LLVM::LLVMDialect, math::MathDialect,
                  NVVM::NVVMDialect, scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
  // The passes need the dialect even for a function that has none of its ops.
  registry.addExtension(
      +[](MLIRContext *context, func::FuncDialect *) { context->loadDialect<ir::WeftDialect>(); });
}
