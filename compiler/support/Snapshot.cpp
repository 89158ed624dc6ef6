#include "compiler/support/Snapshot.h"

#include "dialects/weft/Constants.h"

#include "mlir/Bytecode/BytecodeWriter.h"

using namespace mlir;

namespace weft {

SmallVector<DenseResourceElementsAttr> resourcesOf(ModuleOp module) {
  SmallVector<DenseResourceElementsAttr> resources;
  module.walk([&](ir::ConstantOp constant) {
    if (constant.resource())
      resources.push_back(constant.resource());
  });
  return resources;
}

Snapshot::Snapshot(ModuleOp module, std::shared_ptr<const void> owner) {
  llvm::raw_string_ostream stream(bytecode);
  BytecodeWriterConfig config;
  config.setElideResourceDataFlag();
  // Writing fails only for a bytecode version other than the current one.
  (void)writeBytecodeToFile(module, stream, config);
  for (DenseResourceElementsAttr resource : resourcesOf(module))
    blobs.push_back(resource.getData());
  if (!blobs.empty())
    this->owner = std::move(owner);
}

Result<OwningOpRef<ModuleOp>> Snapshot::restore(Workspace &workspace) const {
  auto module = workspace.read(bytecode, "<graph>");
  if (module)
    for (auto [resource, bytes] : llvm::zip_equal(resourcesOf(**module), blobs))
      ir::setBlob(resource, {bytes, owner});
  return module;
}

} // namespace weft
