#include "passes/Passes.h"
#include "passes/graph/Places.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PLACEKERNELS
#include "passes/Passes.h.inc"

static Place placeOfReader(OpOperand &use) {
  Operation *parent = use.getOwner()->getParentOp();
  if (auto graph = dyn_cast<func::FuncOp>(parent))
    return assignedPlace(graph.getResultAttrDict(use.getOperandNumber()));
  return cast<KernelOp>(parent).place();
}

/// Its readers must have their places.
static Place choosePlace(KernelOp kernel, const Places &places) {
  // The host does the work on constants, and a GPU holds only the results.
  if (kernel.getConstant() ||
      llvm::any_of(*kernel.getBody(),
                   llvm::IsaPred<PackedConvOp, CorrelateOp, WindowReduceOp, AllFiniteOp>))
    return host;
  for (TiledConvOp conv : kernel.getBody()->getOps<TiledConvOp>())
    return placeOf(conv.getGpu());
  if (std::optional<Place> place = places.of(kernel))
    return *place;
  return kernel->use_empty() ? host : placeOfReader(*kernel->use_begin());
}

/// A kernel, just before `reader`, that copies a stored value.
static KernelOp copyTo(Place place, Value stored, Operation *reader) {
  OpBuilder builder(reader);
  auto source = stored.getDefiningOp<KernelOp>();
  bool isConstant = source ? source.getConstant() : stored.getDefiningOp() != nullptr;
  Location location = partOf("to", stored.getLoc());
  IntegerAttr gpu = gpuAttribute(builder.getContext(), place);
  auto layout = LayoutAttr::get(builder.getContext(), layoutOf(stored).getOrder(), Packing::Dense);
  auto kernel = KernelOp::create(builder, location, stored.getType(), layout,
                                 "it is read on " + nameOf(place), isConstant, HomeAttr(),
                                 IntegerAttr(), IntegerAttr(), DenseI64ArrayAttr(), gpu);
  builder.createBlock(&kernel.getRegion());
  YieldOp::create(builder, location,
                  TransferOp::create(builder, location, stored.getType(), stored, gpu, false));
  return kernel;
}

namespace {
struct PlaceKernels : impl::PlaceKernelsBase<PlaceKernels> {
  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (failed(verifySignature(graph)))
      return signalPassFailure();
    if (gpusOf(graph).empty())
      return;
    Places places(graph);
    auto kernels = llvm::to_vector(graph.getOps<KernelOp>());
    for (KernelOp kernel : llvm::reverse(kernels))
      kernel.setGpuAttr(gpuAttribute(&getContext(), choosePlace(kernel, places)));

    DenseMap<std::pair<Value, Place>, Value> copies;
    for (KernelOp kernel : kernels) {
      for (Value input : kernel.inputs()) {
        if (placeOfStored(input) == kernel.place() || kernel.root().getDefiningOp<TransferOp>())
          continue;
        Value &copy = copies[{input, kernel.place()}];
        if (!copy)
          copy = copyTo(kernel.place(), input, kernel);
        input.replaceUsesWithIf(
            copy, [&](OpOperand &use) { return use.getOwner()->getParentOp() == kernel; });
      }
    }
    for (OpOperand &output : graph.front().getTerminator()->getOpOperands()) {
      auto kernel = output.get().getDefiningOp<KernelOp>();
      if (!kernel || kernel.place() == placeOfReader(output))
        continue;
      KernelOp copy = copyTo(placeOfReader(output), kernel, output.getOwner());
      // The output's layout goes with it.
      LayoutAttr dense = copy.getLayout();
      copy.setLayoutAttr(kernel.getLayout());
      kernel.setLayoutAttr(dense);
      output.set(copy);
    }
  }
};
} // namespace

} // namespace weft::ir
