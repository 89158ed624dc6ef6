#include "dialects/weft/Constants.h"

#include "dialects/weft/DTypes.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace weft::ir {

DenseElementsAttr denseAttribute(ShapedType type, ArrayRef<char> bytes) {
  // MLIR keeps a bool in one bit, and a host's may be any byte.
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes.begin(), bytes.end())));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

DenseResourceElementsAttr resourceAttribute(ShapedType type, const Twine &name) {
  auto &resources = DenseResourceElementsHandle::getManagerInterface(type.getContext());
  return DenseResourceElementsAttr::get(type, resources.insert(name.str()));
}

void setBlob(DenseResourceElementsAttr resource, SharedBytes contents) {
  auto release = [owner = std::move(contents.owner)](void *, size_t, size_t) {};
  resource.getRawHandle().getResource()->setBlob(
      UnmanagedAsmResourceBlob::allocateWithAlign(contents.bytes, /*align=*/1, release));
}

std::string symbolOf(DenseResourceElementsAttr resource) {
  return "resource." + llvm::toHex(resource.getRawHandle().getKey());
}

LogicalResult verifyBlob(ConstantOp constant) {
  DenseResourceElementsAttr resource = constant.resource();
  if (!resource)
    return success();
  ShapedType type = resource.getType();
  StringRef key = resource.getRawHandle().getKey();
  int64_t expected = type.getNumElements() * bytesOf(type.getElementType());
  if (!resource.getRawHandle().getBlob())
    return constant.emitOpError() << "resource '" << key << "' has no blob";
  if (std::ssize(resource.getData()) != expected)
    return constant.emitOpError() << "resource '" << key << "' must have " << expected
                                  << " bytes, got " << resource.getData().size();
  return success();
}

} // namespace weft::ir
