// Ops that take or place elements by their indices.
#include "compiler/graph/Call.h"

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

static Tensor gatherFor(const Call &call, const Tensor &x, int64_t axis, const Tensor &indices) {
  return call.build(x, [&](Site &site) {
    return site.create<ir::GatherOp>(site.pending(), site.operand(x, "the input"),
                                     site.plain(indices, "`indices`"), static_cast<uint64_t>(axis));
  });
}

Tensor gather(const Tensor &x, int64_t axis, const Tensor &indices, Caller caller) {
  return gatherFor({"gather", caller}, x, axis, indices);
}

Tensor scatter(const Tensor &x, int64_t axis, const Tensor &indices, const Tensor &values,
               ScatterReduce reduce, Caller caller) {
  return build("scatter", x, caller, [&](Site &site) {
    return site.create<ir::ScatterOp>(site.pending(), site.operand(x, "the input"),
                                      site.plain(indices, "`indices`"),
                                      site.operand(values, "`values`"), static_cast<uint64_t>(axis),
                                      site.choice<ir::ScatterReduce>(reduce, "`reduce`"));
  });
}

Tensors topk(const Tensor &x, const Size &k, const TopkOptions &options, Caller caller) {
  Call call{"topk", caller};
  Tensor indices = call.build(x, [&](Site &site) {
    auto count = site.list(k);
    return site.create<ir::TopkIndicesOp>(site.pending(), site.operand(x, "the input"),
                                          count.values, static_cast<uint64_t>(options.axis),
                                          count.numbers, !options.largest);
  });
  return {gatherFor(call, x, options.axis, indices), indices};
}

} // namespace weft
