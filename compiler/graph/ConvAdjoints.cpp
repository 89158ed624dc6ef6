// The two gradients of a convolution. That for the input is the transposed convolution.
#include "compiler/graph/Call.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

static size_t spatialRank(const Tensor &x) { return std::max<int64_t>(rankOf(x) - 2, 0); }

/// `role` names the second operand. An empty `low` is zeros.
template <typename Op>
static Tensor adjoint(const Call &call, const Tensor &x, const Tensor &second, StringRef role,
                      ArrayRef<Size> sizes, List<Size> low, const auto &options) {
  if (low.empty())
    low.assign(spatialRank(x), 0);
  return call.build(x, [&](Site &site) {
    Value input = site.plain(x, "the input"), other = site.plain(second, role);
    auto own = site.list(sizes), before = site.list(low);
    return site.create<Op>(site.pending(), input, other, own.values, before.values, own.numbers,
                           before.numbers, site.ifGiven(options.strides),
                           site.ifGiven(options.dilations), static_cast<uint64_t>(options.groups),
                           site.choice<ir::ConvFormat>(options.format, "format"));
  });
}

static Tensor transposedTo(const Call &call, const Tensor &x, const Tensor &filter,
                           ArrayRef<Size> sizes, const ConvTransposeOptions &options) {
  return adjoint<ir::ConvTransposeOp>(call, x, filter, "the filter", sizes, options.padding,
                                      options);
}

/// With the sizes that PyTorch gives the result.
static Tensor transposed(const Call &call, const Tensor &x, const Tensor &filter,
                         const ConvTransposeOptions &options) {
  // The op, with any sizes, checks the ranks, lists and steps on which the arithmetic relies.
  Tensor checked = transposedTo(call, x, filter, std::vector<Size>(spatialRank(x), 1), options);
  if (!checked.status())
    return checked;
  bool channelsFirst = options.format == ConvFormat::NCHW;
  List<Size> image = call.sizes(x), kernel = call.sizes(filter), sizes;
  for (size_t axis : llvm::seq(spatialRank(x))) {
    auto entry = [&](const auto &list, int64_t otherwise) {
      return list.empty() ? otherwise : list[axis];
    };
    int64_t stride = entry(options.strides, 1), dilation = entry(options.dilations, 1);
    int64_t extra = entry(options.outputPadding, 0);
    if (extra < 0 || extra >= std::max(stride, dilation))
      return call.fail(x, "outputPadding must be from 0 to before the stride, " + Twine(stride) +
                              ", or the dilation, " + Twine(dilation) + ", got " + Twine(extra));
    const Size &points = image[axis + (channelsFirst ? 2 : 1)];
    const Size &taps = kernel[axis + (channelsFirst ? 2 : 0)];
    sizes.push_back((points - 1) * stride + (taps - 1) * dilation + (extra + 1) -
                    entry(options.padding, 0) * 2);
  }
  return transposedTo(call, x, filter, sizes, options);
}

static Tensor withBias(const Call &call, const Tensor &y, const Tensor &bias, ConvFormat format) {
  Tensor checked = call.build(y, [&](Site &site) {
    site.plain(bias, "the bias");
    if (rankOf(bias) != 1 || bias.dtype() != y.dtype())
      site.fail("the bias must be a vector of " + Twine(nameOf(y.dtype())) + ", got shape " +
                shapeText(bias) + " of " + nameOf(bias.dtype()));
    return nullptr;
  });
  if (!checked.status())
    return checked;
  bool channelsFirst = format == ConvFormat::NCHW;
  Size channels = y.size(channelsFirst ? 1 : -1, call.caller);
  List<Size> shape = {
      call.within(y, bias.size(0, call.caller), channels, channels, "the size of the bias")};
  shape.insert(shape.end(), channelsFirst ? spatialRank(y) : 0, 1);
  return call.elementwise("add", {y, call.reshape(bias, shape)});
}

Tensor convTranspose(const Tensor &x, const Tensor &filter, const ConvTransposeOptions &options,
                     Caller caller) {
  Call call{"convTranspose", caller};
  for (auto [name, count] : {std::pair("padding", options.padding.size()),
                             std::pair("outputPadding", options.outputPadding.size())})
    if (count != 0 && count != spatialRank(x))
      return call.fail(x, Twine(name) + " must have " + Twine(spatialRank(x)) +
                              " entries, one for each spatial axis, got " + Twine(count));
  if (!options.sizes.empty() && !options.outputPadding.empty())
    return call.fail(x, "expected `sizes` or `outputPadding`, got both");
  Tensor y = options.sizes.empty() ? transposed(call, x, filter, options)
                                   : transposedTo(call, x, filter, options.sizes, options);
  return options.bias ? withBias(call, y, *options.bias, options.format) : y;
}

Tensor convFilterGrad(const Tensor &x, const Tensor &dy, const List<Size> &kernel,
                      const ConvFilterGradOptions &options, Caller caller) {
  return adjoint<ir::ConvFilterGradOp>({"convFilterGrad", caller}, x, dy, "dy", kernel, options.low,
                                       options);
}

} // namespace weft
