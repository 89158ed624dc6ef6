// Ops that normalise each slice.
#include "compiler/graph/Call.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

static std::pair<Value, Value> parametersOf(Site &site, const NormalizeOptions &options) {
  return {options.weight ? site.plain(*options.weight, "the weight") : Value(),
          options.bias ? site.plain(*options.bias, "the bias") : Value()};
}

/// `number` is the axis or the groups, for an op that has one.
template <typename Op>
static Tensor normalize(const Call &call, const Tensor &x, const NormalizeOptions &options,
                        auto... number) {
  return call.build(x, [&](Site &site) {
    auto [weight, bias] = parametersOf(site, options);
    return site.create<Op>(site.pending(), site.operand(x, "the input"), weight, bias,
                           site.builder.getF64FloatAttr(options.eps),
                           site.builder.getI64IntegerAttr(number)...);
  });
}

template <typename Op>
static Tensor normalizeLast(const Call &call, const Tensor &x, const List<Size> &shape,
                            const NormalizeOptions &options) {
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
  return normalize<Op>(call, isSettled ? x : call.reshape(x, sizes), options, -count);
}

Tensor layerNorm(const Tensor &x, const List<Size> &shape, const NormalizeOptions &options,
                 Caller caller) {
  return normalizeLast<ir::LayerNormOp>({"layerNorm", caller}, x, shape, options);
}

Tensor rmsNorm(const Tensor &x, const List<Size> &shape, const NormalizeOptions &options,
               Caller caller) {
  return normalizeLast<ir::RmsNormOp>({"rmsNorm", caller}, x, shape, options);
}

Tensor instanceNorm(const Tensor &x, const NormalizeOptions &options, Caller caller) {
  return normalize<ir::InstanceNormOp>({"instanceNorm", caller}, x, options);
}

Tensor groupNorm(const Tensor &x, int64_t groups, const NormalizeOptions &options, Caller caller) {
  return normalize<ir::GroupNormOp>({"groupNorm", caller}, x, options, groups);
}

Tensor batchNorm(const Tensor &x, const Tensor &mean, const Tensor &variance,
                 const NormalizeOptions &options, Caller caller) {
  return build("batchNorm", x, caller, [&](Site &site) {
    auto [weight, bias] = parametersOf(site, options);
    return site.create<ir::BatchNormOp>(site.pending(), site.operand(x, "the input"),
                                        site.plain(mean, "the mean"),
                                        site.plain(variance, "the variance"), weight, bias,
                                        site.builder.getF64FloatAttr(options.eps));
  });
}

} // namespace weft
