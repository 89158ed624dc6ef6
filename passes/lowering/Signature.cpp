#include "passes/lowering/Signature.h"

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
                                              builder.getBoolAttr(isMask)}));
    }
    return builder.getArrayAttr(entries);
  };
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
                         cast<LayoutAttr>(entry[2]), cast<BoolAttr>(entry[3]).getValue()});
    return entries;
  };
  return {module->getAttrOfType<StringAttr>("weft.graph"), read("weft.inputs"),
          read("weft.outputs")};
}

} // namespace weft::ir
