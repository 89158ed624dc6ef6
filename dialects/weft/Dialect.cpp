// Registration, and the definitions that TableGen generates.

#include "dialects/weft/Graph.h"
#include "dialects/weft/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/weft/Dialect.cpp.inc"
#include "dialects/weft/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/weft/Attributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/weft/Types.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/weft/Ops.cpp.inc"

namespace weft::ir {

void WeftDialect::initialize() {
  addAttributes<LayoutAttr>();
  addTypes<MaskedType>();
  addElementwiseOps();
  addOperations<
#define GET_OP_LIST
#include "dialects/weft/Ops.cpp.inc"
      >();
}

Operation *WeftDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                            Location location) {
  if (auto elements = dyn_cast<ElementsAttr>(value))
    return elements.getType() == type ? ConstantOp::create(builder, location, type, elements)
                                      : nullptr;
  return arith::ConstantOp::materialize(builder, value, type, location);
}

LogicalResult WeftDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned number,
                                                    NamedAttribute attribute) {
  Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[number];
  return verifyParameterAttribute(op, attribute, type, /*isArgument=*/true);
}

LogicalResult WeftDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned number,
                                                       NamedAttribute attribute) {
  Type type = cast<FunctionOpInterface>(op).getResultTypes()[number];
  return verifyParameterAttribute(op, attribute, type, /*isArgument=*/false);
}

} // namespace weft::ir
