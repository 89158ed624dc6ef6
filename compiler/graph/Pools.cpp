// Ops over windows that slide along an image.
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

namespace {
/// The operand after the input, for the pools that have one.
struct Second {
  const Tensor &tensor;
  StringRef role;
};
} // namespace

template <typename Op>
static Tensor pool(StringRef name, const Tensor &x, ArrayRef<int64_t> window,
                   const PoolOptions &options, const Caller &caller,
                   std::same_as<Second> auto... second) {
  return build(name, x, caller, [&](Site &site) {
    auto create = [&](auto... excludePadding) {
      return site.create<Op>(
          site.pending(), site.operand(x, "the input"), site.operand(second.tensor, second.role)...,
          window, site.ifGiven(options.strides), site.ifGiven(options.low),
          site.ifGiven(options.high), site.ifGiven(options.dilations), options.ceilMode,
          site.choice<ir::ConvFormat>(options.format, "format"), excludePadding...);
    };
    if constexpr (llvm::is_one_of<Op, ir::AvgPoolOp, ir::AvgpoolGradOp>::value)
      return create(options.excludePadding);
    else
      return create();
  });
}

Tensor maxPool(const Tensor &x, const std::vector<int64_t> &window, const PoolOptions &options,
               Caller caller) {
  return pool<ir::MaxPoolOp>("maxPool", x, window, options, caller);
}

Tensor maxPoolIndices(const Tensor &x, const std::vector<int64_t> &window,
                      const PoolOptions &options, Caller caller) {
  return pool<ir::MaxPoolIndicesOp>("maxPoolIndices", x, window, options, caller);
}

Tensor maxPoolTake(const Tensor &x, const Tensor &values, const std::vector<int64_t> &window,
                   const PoolOptions &options, Caller caller) {
  return pool<ir::MaxPoolTakeOp>("maxPoolTake", x, window, options, caller,
                                 Second{values, "`values`"});
}

Tensor maxpoolGrad(const Tensor &x, const Tensor &dy, const std::vector<int64_t> &window,
                   const PoolOptions &options, Caller caller) {
  return pool<ir::MaxpoolGradOp>("maxpoolGrad", x, window, options, caller, Second{dy, "dy"});
}

Tensor avgPool(const Tensor &x, const std::vector<int64_t> &window, const PoolOptions &options,
               Caller caller) {
  return pool<ir::AvgPoolOp>("avgPool", x, window, options, caller);
}

Tensor avgpoolGrad(const Tensor &x, const Tensor &dy, const std::vector<int64_t> &window,
                   const PoolOptions &options, Caller caller) {
  return pool<ir::AvgpoolGradOp>("avgpoolGrad", x, window, options, caller, Second{dy, "dy"});
}

} // namespace weft
