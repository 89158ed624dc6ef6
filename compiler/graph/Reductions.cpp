// Ops that combine the elements of each slice along some axes.
#include "compiler/graph/Call.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

/// PyTorch lets a scalar stand for a vector where an axis is named.
static bool isAxisOfScalar(const Tensor &x, int64_t axis) {
  return rankOf(x) == 0 && (axis == 0 || axis == -1);
}

static Tensor convert(const Call &call, const Tensor &x, std::optional<DType> dtype) {
  return dtype ? call.to(x, *dtype) : x;
}

/// For an op that would compute an integer dtype as f32, which is not what was asked for.
static Tensor convertToFloat(const Call &call, const Tensor &x, std::optional<DType> dtype) {
  if (dtype && *dtype < DType::F16)
    return call.fail(x, "the dtype must be float or complex, got " + Twine(nameOf(*dtype)));
  return convert(call, x, dtype);
}

/// `option` is the op's optional number, if it has one.
template <typename Op>
static Tensor reduce(const Call &call, const Tensor &x, ArrayRef<int64_t> axes, bool keepdim,
                     auto... option) {
  if (axes.size() == 1 && isAxisOfScalar(x, axes[0]))
    axes = {};
  return call.build(x, [&](Site &site) {
    return site.create<Op>(site.pending(), site.operand(x, "the input"), site.ifGiven(axes),
                           keepdim, site.ifGiven(std::optional<double>(option))...);
  });
}

template <typename Op>
static Tensor accumulate(const Call &call, const Tensor &x, const Axes &axes,
                         const SumOptions &options) {
  Tensor wide = reduce<Op>(call, convert(call, x, options.dtype), axes, options.keepdim);
  return convert(call, wide, options.dtype);
}

Tensor sum(const Tensor &x, const Axes &axes, const SumOptions &options, Caller caller) {
  return accumulate<ir::SumOp>({"sum", caller}, x, axes, options);
}

Tensor prod(const Tensor &x, const Axes &axes, const SumOptions &options, Caller caller) {
  return accumulate<ir::ProdOp>({"prod", caller}, x, axes, options);
}

Tensor mean(const Tensor &x, const Axes &axes, const SumOptions &options, Caller caller) {
  Call call{"mean", caller};
  return reduce<ir::MeanOp>(call, convertToFloat(call, x, options.dtype), axes, options.keepdim);
}

Tensor amin(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::AminOp>({"amin", caller}, x, axes, options.keepdim);
}

Tensor amax(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::AmaxOp>({"amax", caller}, x, axes, options.keepdim);
}

Tensor argmin(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::ArgminOp>({"argmin", caller}, x, axes, options.keepdim);
}

Tensor argmax(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::ArgmaxOp>({"argmax", caller}, x, axes, options.keepdim);
}

Tensor median(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::MedianOp>({"median", caller}, x, axes, options.keepdim);
}

Tensor all(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::AllOp>({"all", caller}, x, axes, options.keepdim);
}

Tensor any(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::AnyOp>({"any", caller}, x, axes, options.keepdim);
}

Tensor logsumexp(const Tensor &x, const Axes &axes, const ReduceOptions &options, Caller caller) {
  return reduce<ir::LogsumexpOp>({"logsumexp", caller}, x, axes, options.keepdim);
}

Tensor var(const Tensor &x, const Axes &axes, const VarOptions &options, Caller caller) {
  return reduce<ir::VarOp>({"var", caller}, x, axes, options.keepdim, options.correction);
}

Tensor std(const Tensor &x, const Axes &axes, const VarOptions &options, Caller caller) {
  return reduce<ir::StdOp>({"std", caller}, x, axes, options.keepdim, options.correction);
}

Tensor norm(const Tensor &x, const Axes &axes, const NormOptions &options, Caller caller) {
  Call call{"norm", caller};
  return reduce<ir::NormOp>(call, convertToFloat(call, x, options.dtype), axes, options.keepdim,
                            options.ord);
}

Tensor matrixNorm(const Tensor &x, const Axes &axes, const NormOptions &options, Caller caller) {
  Call call{"matrixNorm", caller};
  return reduce<ir::MatrixNormOp>(call, convertToFloat(call, x, options.dtype), axes,
                                  options.keepdim, options.ord);
}

Tensor sumToSize(const Tensor &x, const List<Size> &shape, Caller caller) {
  return build("sumToSize", x, caller, [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::SumToOp>(site.pending(), site.operand(x, "the input"), sizes.values,
                                    sizes.numbers);
  });
}

Tensor equal(const Tensor &x, const Tensor &y, Caller caller) {
  return build("equal", x, caller, [&](Site &site) {
    return site.create<ir::EqualOp>(site.pending(), site.operand(x, "operand 0"),
                                    site.operand(y, "operand 1"));
  });
}

template <typename Op>
static Tensor along(const Call &call, const Tensor &x, int64_t axis, std::optional<DType> dtype) {
  if (isAxisOfScalar(x, axis) && x.status())
    return call.reshape(along<Op>(call, call.atLeast(x, 1), axis, dtype), {});
  Tensor input = convert(call, x, dtype);
  Tensor result = call.build(input, [&](Site &site) {
    return site.create<Op>(site.pending(), site.operand(input, "the input"),
                           site.builder.getI64IntegerAttr(axis));
  });
  return convert(call, result, dtype);
}

Tensor cumsum(const Tensor &x, int64_t axis, std::optional<DType> dtype, Caller caller) {
  return along<ir::CumsumOp>({"cumsum", caller}, x, axis, dtype);
}

Tensor softmax(const Tensor &x, int64_t axis, std::optional<DType> dtype, Caller caller) {
  return along<ir::SoftmaxOp>({"softmax", caller}, x, axis, dtype);
}

Tensor logSoftmax(const Tensor &x, int64_t axis, std::optional<DType> dtype, Caller caller) {
  return along<ir::LogSoftmaxOp>({"logSoftmax", caller}, x, axis, dtype);
}

} // namespace weft
