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

Tensor einsum(const std::string &equation, const std::vector<Tensor> &operands, Caller caller) {
  Call call{"einsum", caller};
  if (std::optional<Tensor> mistake = call.mistakeIn(operands))
    return *mistake;
  return call.build(operands.front(), [&](Site &site) {
    SmallVector<Value> values;
    for (auto [number, operand] : llvm::enumerate(operands))
      values.push_back(site.operand(operand, "operand " + Twine(number)));
    return site.create<ir::EinsumOp>(site.pending(), equation, values);
  });
}

Tensor scaledDotProductAttention(const Tensor &query, const Tensor &key, const Tensor &value,
                                 const AttentionOptions &options, Caller caller) {
  return build("scaledDotProductAttention", query, caller, [&](Site &site) {
    return site.create<ir::AttentionOp>(site.pending(), site.plain(query, "the query"),
                                        site.plain(key, "the key"), site.plain(value, "the value"),
                                        options.mask ? site.plain(*options.mask, "the mask")
                                                     : Value(),
                                        options.isCausal, site.ifGiven(options.scale));
  });
}

} // namespace weft
