#include "passes/fusion/ConvRows.h"

#include "dialects/weft/DTypes.h"
#include "passes/lowering/Signature.h"

using namespace mlir;

namespace weft::ir {

/// Such a filter stays in the L2 cache.
static constexpr int64_t lightBytes = 256 << 10;
/// With fewer rows, only cutting the channels would give several cores work.
static constexpr int64_t leastRows = 384;

PackedConvOp groupableConv(KernelOp kernel, Shapes &shapes) {
  auto conv = dyn_cast_or_null<PackedConvOp>(kernel.anchor(shapes).getOperation());
  if (!conv || conv->hasAttr(markAttribute) || product(shapes.of(conv)).is(0))
    return {};
  Indices filter = shapes.of(conv.getFilter());
  return filter.end()[-4 - std::ssize(conv.getStrides())].is(1) ? conv : PackedConvOp();
}

bool hasLightFilter(PackedConvOp conv, Shapes &shapes) {
  Indices result = shapes.of(conv);
  result.erase(result.begin() + conv.channelAxis());
  if ((product(result) < leastRows).isTrue())
    return false;
  // As in attention, a filter that each call brings has few channels on one side.
  constexpr int64_t narrow = 256;
  Indices filter = shapes.of(conv.getFilter());
  Index inputs = filter.end()[-2 - std::ssize(conv.getStrides())];
  return (product(filter) * bytesOf(conv.getType().getElementType()) <= lightBytes).isTrue() ||
         (!conv.getTransformed() && !(inputs > narrow).isTrue()) ||
         (!conv.getTransformed() && !(shapes.of(conv)[conv.channelAxis()] > narrow).isTrue());
}

} // namespace weft::ir
