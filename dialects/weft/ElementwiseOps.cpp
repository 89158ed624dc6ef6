// The elementwise ops, as TableGen generates them. Nothing else needs to know them by class.

#include "dialects/scalar/math/Elementary.h"
#include "dialects/scalar/math/Exact.h"
#include "dialects/scalar/math/Special.h"
#include "dialects/weft/Elementwise.h"
#include "dialects/weft/Gradient.h"
#include "dialects/weft/Syntax.h"

#include <numbers>

using namespace mlir;

#define GET_OP_CLASSES
#include "dialects/weft/ElementwiseOps.h.inc"

#define GET_OP_CLASSES
#include "dialects/weft/ElementwiseOps.cpp.inc"

void weft::ir::WeftDialect::addElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/weft/ElementwiseOps.cpp.inc"
      >();
}
