#include "passes/Passes.h"
#include "passes/lowering/ConvertToLlvm.h"
#include "passes/nvvm/Grid.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_CONVERTTONVVM
#include "passes/Passes.h.inc"

/// Converts the kernels whose indices have this width.
static LogicalResult convertKernels(gpu::GPUModuleOp module, unsigned indexBits) {
  SmallVector<Operation *> kernels;
  for (gpu::GPUFuncOp kernel : module.getOps<gpu::GPUFuncOp>())
    if (kernel->hasAttr(nvvm::narrowAttribute) == (indexBits == 32))
      kernels.push_back(kernel);
  if (kernels.empty())
    return success();
  MLIRContext *context = module.getContext();
  nvvm::loadDialects(*context);
  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(indexBits);
  LLVMTypeConverter types(context, options);
  RewritePatternSet patterns(context);
  // With no benefit, its calls to libdevice lose to LLVM's own instructions.
  populateGpuToNVVMConversionPatterns(types, patterns, /*benefit=*/0);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  return convertToLlvm(kernels, types, target, std::move(patterns));
}

namespace {
struct ConvertToNvvm : impl::ConvertToNvvmBase<ConvertToNvvm> {
  void runOnOperation() override {
    for (gpu::GPUModuleOp module : getOperation().getOps<gpu::GPUModuleOp>()) {
      if (failed(convertKernels(module, 32)) || failed(convertKernels(module, 64)))
        return signalPassFailure();
      removeCasts(module);
    }
  }
};
} // namespace

} // namespace weft::ir
