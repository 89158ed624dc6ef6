#include "passes/lowering/Signature.h"

#include "passes/graph/Places.h"

using namespace mlir;

namespace weft::ir {

void recordSignature(ModuleOp module, func::FuncOp graph) {
  mlir::Builder builder(module);
  auto describe = [&](ValueRange values, std::string (*nameOf)(func::FuncOp, unsigned),
                      ArrayAttr attributes) {
    SmallVector<Attribute> entries;
    for (auto [number, value] : llvm::enumerate(values)) {
      bool isMask = attributes && cast<DictionaryAttr>(attributes[number]).contains(maskAttribute);
      entries.push_back(builder.getArrayAttr({builder.getStringAttr(nameOf(graph, number)),
                                              TypeAttr::get(value.getType()), layoutOf(value),
                                              builder.getBoolAttr(isMask),
                                              builder.getI64IntegerAttr(placeOfStored(value))}));
    }
    return builder.getArrayAttr(entries);
  };
  if (SmallVector<Place> gpus = gpusOf(graph); !gpus.empty())
    module->setAttr("weft.gpus", builder.getDenseI64ArrayAttr(gpus));
  module->setAttr("weft.graph", graph.getSymNameAttr());
  module->setAttr("weft.inputs", describe(graph.getArguments(), inputName, graph.getAllArgAttrs()));
  module->setAttr("weft.outputs", describe(graph.front().getTerminator()->getOperands(), outputName,
                                           graph.getAllResultAttrs()));
}

Signature readSignature(ModuleOp module) {
  auto read = [&](StringRef key) {
    SmallVector<Signature::Entry> entries;
    for (auto entry : module->getAttrOfType<ArrayAttr>(key).getAsRange<ArrayAttr>())
      entries.push_back({cast<StringAttr>(entry[0]),
                         cast<RankedTensorType>(cast<TypeAttr>(entry[1]).getValue()),
                         cast<LayoutAttr>(entry[2]), cast<BoolAttr>(entry[3]).getValue(),
                         cast<IntegerAttr>(entry[4]).getInt()});
    return entries;
  };
  return {module->getAttrOfType<StringAttr>("weft.graph"), read("weft.inputs"),
          read("weft.outputs")};
}

int64_t numberOf(Place place, ModuleOp module) {
  ArrayRef<Place> gpus = readGpus(module);
  return place == host ? WEFT_HOST : llvm::find(gpus, place) - gpus.begin();
}

ArrayRef<Place> readGpus(ModuleOp module) {
  auto gpus = module->getAttrOfType<DenseI64ArrayAttr>("weft.gpus");
  return gpus ? gpus.asArrayRef() : ArrayRef<Place>();
}

void recordGpuKernels(ModuleOp module, ArrayRef<GpuKernel> kernels) {
  mlir::Builder builder(module);
  auto entries = llvm::map_to_vector(kernels, [&](const GpuKernel &own) -> Attribute {
    return builder.getDenseI64ArrayAttr({own.gpu, own.threads, own.sharedBytes, own.argumentCount});
  });
  module->setAttr("weft.gpu_kernels", builder.getArrayAttr(entries));
}

SmallVector<GpuKernel> readGpuKernels(ModuleOp module) {
  SmallVector<GpuKernel> kernels;
  if (auto entries = module->getAttrOfType<ArrayAttr>("weft.gpu_kernels"))
    for (auto entry : entries.getAsRange<DenseI64ArrayAttr>())
      kernels.push_back({entry[0], entry[1], entry[2], entry[3]});
  return kernels;
}

} // namespace weft::ir
