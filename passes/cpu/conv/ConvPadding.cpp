#include "passes/cpu/conv/ConvPadding.h"

#include "passes/graph/ZeroPads.h"

using namespace mlir;

namespace weft::ir {

/// Loops whose bounds change cost a little, so a smaller share of the products is not skipped.
static constexpr double leastShare = 0.12;
/// Along the last axis, so many neighbours share their taps.
static constexpr int64_t neighbours = 6;

/// The taps by which some pixel from `first` to `last` reads between `low` and `end`, and one at
/// least.
static Range tapsBetween(Index first, Index last, Index low, Index end, Index kernel,
                         int64_t stride, int64_t dilation) {
  auto firstReaching = [&](Index place, Index pixel) {
    return min(ceilDiv(max(place - pixel * stride, 0), dilation), kernel);
  };
  Index start = min(firstReaching(low, last), kernel - 1);
  return {start, max(firstReaching(end, first) - start, 1)};
}

/// How many zeros `tensor` is known to have before and after the rest, along `axis`.
static std::pair<int64_t, int64_t> zerosOf(Value tensor, int64_t axis, Shapes &shapes) {
  if (auto transpose = tensor.getDefiningOp<TransposeOp>())
    return zerosOf(transpose.getInput(), transpose.positiveAxes()[axis], shapes);
  if (auto slice = tensor.getDefiningOp<SliceOp>()) {
    auto [low, high] = zerosOf(slice.getInput(), axis, shapes);
    // Only a slice from end to end is followed.
    if (slice.getAxes().size() != 1 || slice.getAxes()[0] < 0 || slice.getStaticStarts()[0] != 0 ||
        !slice.getSteps() || slice.getSteps().value()[0] < 0 ||
        !shapes.mixed(slice.getStaticStops(), slice.getStops())[0].sameAs(
            shapes.of(slice.getInput())[slice.getAxes()[0]]))
      return {0, 0};
    int64_t step = slice.getAxes()[0] == axis ? slice.getSteps().value()[0] : 1;
    return {llvm::divideCeilSigned(low, step), high / step};
  }
  auto pad = tensor.getDefiningOp<PadOp>();
  if (!pad || pad.getMode() != PadMode::Constant || pad.getValue())
    return {0, 0};
  return {std::max<int64_t>(pad.getStaticLow()[axis], 0),
          std::max<int64_t>(pad.getStaticHigh()[axis], 0)};
}

Zeros Zeros::of(const BareConv &conv) {
  constexpr int64_t usualSize = 32, longAxis = 1 << 12;
  Zeros zeros;
  Indices kernel = conv.kernel();
  for (auto [number, stride, dilation] : llvm::enumerate(conv.strides, conv.dilations)) {
    int64_t axis = conv.input.rank() - std::ssize(kernel) + static_cast<int64_t>(number);
    auto [low, high] = zerosOf(conv.input.value(), axis, conv.input.ops().shapes);
    int64_t outputs = conv.result[axis].constant().value_or(usualSize), used = 0, all = 0;
    int64_t taps = kernel[number].constant().value_or(1);
    int64_t size = conv.input.shape()[axis].constant().value_or((outputs - 1) * stride +
                                                                (taps - 1) * dilation + 1);
    int64_t step = axis + 1 == conv.input.rank() ? neighbours : 1;
    for (int64_t first = 0; first < outputs && outputs < longAxis; first += step, all += taps)
      used += tapsBetween(first, std::min(first + step, outputs) - 1, low, size - high, taps,
                          stride, dilation)
                  .extent.constant()
                  .value();
    double own = all > 0 ? static_cast<double>(used) / static_cast<double>(all) : 1;
    bool skips = own < 1 - leastShare / 2;
    zeros.low.push_back(skips ? low : 0);
    zeros.high.push_back(skips ? high : 0);
    zeros.usedShare *= skips ? own : 1;
  }
  return zeros.usedShare < 1 - leastShare ? zeros : Zeros();
}

Box insidePad(Box box, PadOp pad, Shapes &shapes) {
  Indices highs = shapes.mixed(pad.getStaticHigh(), pad.getHigh());
  for (auto [range, low, high, size] :
       llvm::zip_equal(box, lowsOf(pad, shapes), highs, shapes.of(pad.getInput()))) {
    if (low.is(0) && high.is(0))
      continue;
    Index stop = range.start + range.extent, start = clamp(low, range.start, stop);
    int64_t least = range.extent.constant().value_or(range.least);
    int64_t usual = range.extent.constant().value_or(range.usual);
    range = {start, clamp(low + size, start, stop) - start,
             max(least - max(low, 0) - max(high, 0), 0).constant().value_or(0),
             std::min(usual, size.constant().value_or(usual))};
  }
  return box;
}

Box tapsOffPadding(PackedConvOp conv, KernelEmitter &emitter, const ConvGeometry &geometry,
                   ArrayRef<Range> pixels, ArrayRef<Index> counts, Range entries) {
  Box taps = wholeOf(geometry.kernel);
  if (!conv.getFinite())
    return taps;
  // Zero times a weight that is not finite is NaN.
  Builder &builder = emitter.builder;
  Condition maySkip(builder, emitter.buffers.find(conv.getFinite())->load(builder, {}).value());
  Indices first = delinearize(entries.start, counts);
  Indices last = delinearize(min(entries.start + entries.extent, product(counts)) - 1, counts);
  Indices input = emitter.shapes.of(conv.getInput());
  Condition isInOneRow = true;
  for (auto [axis, low, high] : llvm::enumerate(conv.getLow().value(), conv.getHigh().value())) {
    Index start = pixels[axis].start, size = input[conv.channelAxis() + 1 + axis];
    if (low > 0 || high > 0)
      taps[axis] =
          tapsBetween(start + select(isInOneRow, first[axis], 0),
                      start + select(isInOneRow, last[axis], counts[axis] - 1),
                      select(maySkip, low, 0), size - select(maySkip, high, 0),
                      geometry.kernel[axis], geometry.strides[axis], geometry.dilations[axis]);
    isInOneRow = isInOneRow & (first[axis] == last[axis]);
  }
  return taps;
}

} // namespace weft::ir
