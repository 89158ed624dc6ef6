#include "passes/cpu/conv/ConvRewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;

namespace weft::ir {

static constexpr int64_t maxPhases = 1 << 12;

BareConv withoutUnreadPixels(BareConv conv) {
  int64_t axis = conv.input.rank() - std::ssize(conv.strides);
  for (auto [stride, dilation] : llvm::zip_equal(conv.strides, conv.dilations)) {
    if (int64_t step = std::gcd(stride, dilation); step > 1) {
      conv.input = conv.input.slice(axis, 0, conv.input.shape()[axis], step);
      stride /= step;
      dilation /= step;
    }
    ++axis;
  }
  return conv;
}

/// From (N, C, then for each axis a pixel and its phase) to (N, C, phases..., pixels...).
static SmallVector<int64_t> phasesFirst(int64_t rank) {
  SmallVector<int64_t> axes = {0, 1};
  for (int64_t first : {3, 2})
    for (int64_t axis : llvm::seq(rank))
      axes.push_back(first + 2 * axis);
  return axes;
}

std::optional<BareConv> byPhases(const BareConv &conv) {
  int64_t rank = std::ssize(conv.strides);
  if (conv.batch != 0 || conv.needed || rank > 2 || conv.input.rank() != rank + 2 ||
      llvm::count(conv.strides, 1) != rank)
    return std::nullopt;
  int64_t phases = llvm::product_of(conv.dilations);
  if (phases == 1 || phases > maxPhases)
    return std::nullopt;

  Indices shape = conv.input.shape(), highs(2), split = {shape[0], shape[1]}, joined = split;
  BareConv own = conv;
  own.result = {conv.result[0], conv.result[1], phases};
  joined.push_back(phases);
  for (auto [axis, dilation, taps] : llvm::enumerate(conv.dilations, conv.kernel())) {
    own.result.push_back(ceilDiv(conv.result[axis + 2], dilation));
    joined.push_back(own.result.back() + taps - 1);
    split.append({joined.back(), dilation});
    highs.push_back(joined.back() * dilation - shape[axis + 2]);
  }
  own.input = conv.input.pad(Indices(highs.size()), highs)
                  .reshape(split)
                  .transpose(phasesFirst(rank))
                  .reshape(joined);
  own.filter = conv.filter.unsqueeze(2);
  own.strides = own.dilations = SmallVector<int64_t>(rank + 1, 1);
  return own;
}

Expr fromPhases(Expr sums, const BareConv &conv) {
  int64_t rank = std::ssize(conv.dilations);
  Indices shape = sums.shape(), split = {shape[0], shape[1]}, joined = {shape[0]};
  llvm::append_range(split, conv.dilations);
  for (auto [size, dilation] : llvm::zip_equal(llvm::drop_begin(shape, 3), conv.dilations)) {
    split.push_back(size);
    joined.push_back(size * dilation);
  }
  joined.push_back(shape[1]);
  // What a reshape moves is stored row-major, so the channels go last for it.
  sums = sums.reshape(split)
             .transpose(invertPermutationVector(phasesFirst(rank)))
             .transpose(Order::channelsLast(2 * rank + 2).axes)
             .reshape(joined)
             .transpose(invertPermutationVector(Order::channelsLast(rank + 2).axes));
  for (int64_t axis : llvm::seq<int64_t>(2, sums.rank()))
    sums = sums.slice(axis, 0, conv.result[axis]);
  return sums;
}

} // namespace weft::ir
