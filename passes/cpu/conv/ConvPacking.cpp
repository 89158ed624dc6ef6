#include "passes/cpu/conv/ConvPacking.h"

#include "dialects/weft/DTypes.h"
#include "passes/cpu/conv/ConvPadding.h"
#include "passes/cpu/conv/ConvRewrites.h"
#include "passes/cpu/conv/ConvSchedule.h"
#include "passes/cpu/conv/WinogradChoice.h"
#include "passes/lowering/Signature.h"

using namespace mlir;

namespace weft::ir {

/// The tile whose lanes hold pixels, if that is the better one.
static std::optional<RegisterTile> tileAlongWidth(const BareConv &conv, Type dtype,
                                                  const CpuTarget &target) {
  Index outputs = conv.outputs() / conv.groups, width = conv.result.back();
  RegisterTile other = RegisterTile::choose(ConvLanes::Channels, outputs, width, dtype, target);
  if (!(outputs < 2 * other.lanes).isTrue())
    return std::nullopt;
  RegisterTile own = RegisterTile::choose(ConvLanes::Width, outputs, width, dtype, target);
  // Its patch is planar, and to transpose a vector takes as long as this many products.
  // Under a stride, each result has more of them, and they lie further apart.
  double transposing = conv.isChannelsLast ? 12 : 0;
  for (int64_t stride : conv.strides)
    transposing *= stride > 1 ? 3 : 1;
  // A stride along the row makes even a planar input a copy for each tap.
  transposing = std::max(transposing, conv.strides.back() > 1 ? 60.0 : 0);
  double products =
      tapsOf(conv.kernel()) * static_cast<double>(std::max<int64_t>(outputs.constant().value(), 1));
  if (1 / own.efficiency(outputs, width) + transposing / products >=
      1 / other.efficiency(outputs, width))
    return std::nullopt;
  return own;
}

static Expr pack(const BareConv &conv, const Winograd &algorithm, const CpuTarget &target,
                 const ConvChoice &choice) {
  Expander &ops = conv.input.ops();
  Type sumType = arithmeticType(conv.input.dtype());
  bool isDepthwise = conv.isChannelsLast && conv.groups > 4 && conv.isDepthwise();
  std::optional<RegisterTile> alongWidth =
      isDepthwise ? std::nullopt : tileAlongWidth(conv, sumType, target);
  ConvLanes lanes = isDepthwise  ? ConvLanes::Groups
                    : alongWidth ? ConvLanes::Width
                                 : ConvLanes::Channels;
  bool hasPairs = target.hasPairedProducts && !choice.isPrecise && algorithm.axes.empty() &&
                  conv.input.dtype().isBF16() && lanes == ConvLanes::Channels &&
                  (conv.filter.shape()[conv.batch + 1] % 2).is(0);
  // With one channel in each lane, the groups are as the output channels of a single group.
  int64_t panel = alongWidth ? alongWidth->block() : WEFT_ALIGNMENT / bytesOf(sumType);
  if (isDepthwise && (product(conv.kernel()) <= maxInlineTaps).isTrue())
    panel = llvm::alignTo(conv.groups, panel);
  Expr packed = ops.make<PackFilterOp>(sumType, conv.filter.value(), isDepthwise ? 1 : conv.groups,
                                       panel, conv.batch, hasPairs);
  Zeros zeros;
  if (lanes == ConvLanes::Channels && algorithm.axes.empty())
    zeros = Zeros::of(conv);
  Value finite = zeros.usedShare < 1
                     ? ops.make<AllFiniteOp>(ops.builder.getI1Type(), conv.filter.value()).value()
                     : Value();
  Value transformed = algorithm.axes.empty() ? Value() : transformFilter(packed, algorithm).value();
  auto sums = PackedConvOp::create(ops.builder, conv.resultType(), conv.input.value(),
                                   packed.value(), conv.outputs().value(ops.builder), conv.needed,
                                   transformed, finite, conv.strides, conv.dilations, lanes,
                                   nullptr, nullptr, nullptr, 0, false, nullptr, nullptr);
  if (!choice.mark.empty())
    sums->setDiscardableAttr(markAttribute, ops.builder.getStringAttr(choice.mark));
  sums.setPairs(hasPairs);
  if (finite) {
    sums.setLow(zeros.low);
    sums.setHigh(zeros.high);
  }
  if (choice.tileScale != 0)
    sums.setTileScale(choice.tileScale);
  if (transformed) {
    sums.setOutputs(algorithm.each(&WinogradAxis::outputs));
    sums.setTaps(algorithm.each(&WinogradAxis::taps));
    sums.setDoubled(algorithm.each(&WinogradAxis::isDoubled));
  }
  return ops.of(sums);
}

Expr packForCpu(const BareConv &given, const CpuTarget &target, const ConvChoice &choice) {
  BareConv conv = withoutUnreadPixels(given);
  if (choice.isPrecise)
    return pack(conv, {}, target, choice);
  std::optional<BareConv> phases = byPhases(conv);
  SmallVector<Winograd> ranked = rankAlgorithms(phases.value_or(conv), phases ? &conv : nullptr);
  const Winograd &algorithm = ranked[choice.rank < std::ssize(ranked) ? choice.rank : 0];
  if (!phases || algorithm.axes.empty())
    return pack(conv, algorithm, target, choice);
  return fromPhases(pack(*phases, algorithm, target, choice), conv);
}

} // namespace weft::ir
