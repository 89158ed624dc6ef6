// Convolution, and the TensorFlow ops that are built from it.
#include "compiler/graph/ListText.h"
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

Tensor conv(const Tensor &x, const Tensor &filter, const ConvOptions &options, Caller caller) {
  return build("conv", x, caller, [&](Site &site) {
    Value weights = site.plain(filter, "the filter");
    Value bias = options.bias ? site.plain(*options.bias, "the bias") : Value();
    auto low = site.list(options.low), high = site.list(options.high);
    if (options.low.empty() != options.high.empty())
      site.fail("`low` and `high` come together, got only one of them");
    return site.create<ir::ConvOp>(
        site.pending(), site.operand(x, "the input"), weights, bias, low.values, high.values,
        site.ifGiven(low.numbers), site.ifGiven(high.numbers), site.ifGiven(options.strides),
        site.ifGiven(options.dilations), static_cast<uint64_t>(options.groups),
        site.choice<ir::ConvPadding>(options.padding, "padding"),
        site.choice<ir::ConvFormat>(options.format, "format"), options.rescale);
  });
}

Tensor fusedPadConv2d(const Tensor &input, const std::vector<std::array<Size, 2>> &paddings,
                      const Tensor &filter, PadMode mode, const std::vector<int64_t> &strides,
                      ConvPadding padding, Caller caller) {
  if (input.shape().size() != 4 || strides.size() != 4 || strides[0] != 1 || strides[3] != 1)
    return build("fusedPadConv2d", input, caller, [&](Site &site) {
      site.fail("expected an input of rank 4 and strides [1, y, x, 1], got rank " +
                Twine(input.shape().size()) + " and " + listText(strides));
      return nullptr;
    });
  List<Size> low, high;
  for (const auto &[before, after] : paddings) {
    low.push_back(before);
    high.push_back(after);
  }
  return conv(pad(input, low, high, {.mode = mode}, caller), filter,
              {.strides = {strides[1], strides[2]}, .padding = padding, .format = ConvFormat::NHWC},
              caller);
}

Tensor fusedResizeAndPadConv2d(const Tensor &input, const List<Size> &size,
                               const std::vector<std::array<Size, 2>> &paddings,
                               const Tensor &filter, PadMode mode,
                               const std::vector<int64_t> &strides, ConvPadding padding,
                               bool resizeAlignCorners, Caller caller) {
  auto coordinates = resizeAlignCorners ? CoordinateMode::AlignCorners : CoordinateMode::Asymmetric;
  Tensor resized =
      resize(input, {1, 2},
             {.sizes = size, .mode = ResizeMode::Bilinear, .coordinates = coordinates}, caller);
  return fusedPadConv2d(resized, paddings, filter, mode, strides, padding, caller);
}

} // namespace weft
