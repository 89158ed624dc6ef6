#include "compiler/graph/GraphState.h"
#include "dialects/weft/DTypes.h"
#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft {

Status Tensor::status() const {
  if (!node)
    return Error{"the Tensor holds nothing"};
  return node->mistake ? Status(*node->mistake) : Status();
}

DType Tensor::dtype() const {
  if (!node || node->mistake)
    return DType::F32;
  return static_cast<DType>(*ir::dtypeOf(cast<ShapedType>(node->value.getType()).getElementType()));
}

bool Tensor::isMasked() const {
  return node && !node->mistake && isa<ir::MaskedType>(node->value.getType());
}

Shape Tensor::shape() const {
  if (!node || node->mistake)
    return {};
  Shape sizes = cast<ShapedType>(node->value.getType()).getShape();
  std::ranges::replace(sizes, ShapedType::kDynamic, dynamic);
  return sizes;
}

} // namespace weft
