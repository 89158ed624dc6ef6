// Ops that normalise each slice.
#include "compiler/graph/Call.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// `axis` is given to the op that has one.
template <typename Op>
static Tensor normalize(const Call &call, const Tensor &x, const NormalizeOptions &options,
                        auto... axis) {
  return call.build(x, [&](Site &site) {
    Value weight = options.weight ? site.plain(*options.weight, "the weight") : Value();
    Value bias = options.bias ? site.plain(*options.bias, "the bias") : Value();
    return site.create<Op>(site.pending(), site.operand(x, "the input"), weight, bias,
                           site.builder.getF64FloatAttr(options.eps),
                           site.builder.getI64IntegerAttr(axis)...);
  });
}

Tensor layerNorm(const Tensor &x, const List<Size> &shape, const NormalizeOptions &options,
                 Caller caller) {
  Call call{"layerNorm", caller};
  int64_t count = std::ssize(shape), first = rankOf(x) - count;
  if (count == 0 || first < 0)
    return call.fail(x, "the shape must have from 1 to " + Twine(rankOf(x)) +
                            " sizes, for an input of shape " + shapeText(x) + ", got " +
                            Twine(count));
  List<Size> sizes = call.sizes(x);
  bool isSettled = true;
  for (auto [axis, size] : llvm::zip_equal(llvm::seq(first, rankOf(x)), shape)) {
    sizes[axis] = call.within(x, sizes[axis], size, size, "the size of axis " + Twine(axis));
    isSettled &= sizes[axis].known().has_value();
  }
  // The reshape moves nothing. It makes the result depend on the checks.
  return normalize<ir::LayerNormOp>(call, isSettled ? x : call.reshape(x, sizes), options, -count);
}

Tensor instanceNorm(const Tensor &x, const NormalizeOptions &options, Caller caller) {
  return normalize<ir::InstanceNormOp>({"instanceNorm", caller}, x, options);
}

} // namespace weft
