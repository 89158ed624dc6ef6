// A constant's elements as bytes: in row-major order, with a byte for each bool.
#pragma once

#include "dialects/weft/Ops.h"

#include <memory>

namespace weft::ir {

mlir::DenseElementsAttr denseAttribute(mlir::ShapedType type, llvm::ArrayRef<char> bytes);

/// Bytes that stay where they are for as long as `owner` lives.
struct SharedBytes {
  llvm::ArrayRef<char> bytes;
  std::shared_ptr<const void> owner;
};

/// A resource with no blob yet. Its key starts with `name`.
mlir::DenseResourceElementsAttr resourceAttribute(mlir::ShapedType type, const llvm::Twine &name);
void setBlob(mlir::DenseResourceElementsAttr resource, SharedBytes contents);

/// The symbol by which generated code refers to a resource. Whoever links the code defines it.
std::string symbolOf(mlir::DenseResourceElementsAttr resource);

/// Fails after a diagnostic if the op is a resource whose blob is missing or has the wrong size.
llvm::LogicalResult verifyBlob(ConstantOp constant);

} // namespace weft::ir
