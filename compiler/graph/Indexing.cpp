// Ops that take or place slices by their indices.
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

Tensor indexSelect(const Tensor &x, int64_t axis, const Tensor &indices, Caller caller) {
  return build("indexSelect", x, caller, [&](Site &site) {
    return site.create<ir::IndexSelectOp>(site.pending(), site.operand(x, "the input"),
                                          site.plain(indices, "`indices`"),
                                          static_cast<uint64_t>(axis));
  });
}

Tensor indexSum(const Tensor &x, int64_t axis, const Tensor &indices, const Size &size,
                Caller caller) {
  return build("indexSum", x, caller, [&](Site &site) {
    auto sizes = site.list(size);
    return site.create<ir::IndexSumOp>(site.pending(), site.operand(x, "the input"),
                                       site.plain(indices, "`indices`"), sizes.values,
                                       static_cast<uint64_t>(axis), sizes.numbers);
  });
}

} // namespace weft
