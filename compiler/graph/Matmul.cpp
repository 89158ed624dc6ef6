// Matrix products.
#include "compiler/graph/Call.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

static Tensor product(const Call &call, const Tensor &x, const Tensor &y) {
  return call.build(x, [&](Site &site) {
    return site.create<ir::MatmulOp>(site.pending(), site.operand(x, "operand 0"),
                                     site.operand(y, "operand 1"));
  });
}

Tensor matmul(const Tensor &x, const Tensor &y, Caller caller) {
  return product({"matmul", caller}, x, y);
}

Tensor dot(const Tensor &x, const Tensor &y, Caller caller) {
  Call call{"dot", caller};
  if (y.status() && (rankOf(x) != 1 || rankOf(y) != 1))
    return call.fail(x,
                     "expected two vectors, got shapes " + shapeText(x) + " and " + shapeText(y));
  return product(call, x, y);
}

} // namespace weft
