#include "passes/fusion/ConvRows.h"

#include "dialects/weft/Convs.h"
#include "dialects/weft/DTypes.h"
#include "passes/graph/ResultAxes.h"

using namespace mlir;

namespace weft::ir {

/// Such a filter stays in the L2 cache.
static constexpr int64_t lightBytes = 256 << 10;
/// A larger one is worth reading for each tile if it has no more channels on one side, as in
/// attention.
static constexpr int64_t narrow = 256;
/// With fewer rows, only cutting the channels would give several cores work.
static constexpr int64_t leastRows = 384;

PackedConvOp groupableConv(KernelOp kernel, Shapes &shapes) {
  PackedConvOp conv = convOf(kernel, shapes);
  if (!conv || conv->hasAttr(markAttribute) || product(shapes.of(conv)).is(0))
    return {};
  return PackedFilterShape(conv, shapes).groups.is(1) ? conv : PackedConvOp();
}

bool hasLightFilter(PackedConvOp conv, Shapes &shapes) {
  Indices result = shapes.of(conv);
  result.erase(result.begin() + conv.channelAxis());
  if ((product(result) < leastRows).isTrue())
    return false;
  Index elements = product(shapes.of(conv.getFilter()));
  if ((elements * bytesOf(conv.getType().getElementType()) <= lightBytes).isTrue())
    return true;
  // Rows that may turn out to be few leave only the matrices of a batch to share out.
  PackedFilterShape filter(conv, shapes);
  bool hasTasks = product(result).constant() || !product(filter.batch).is(1);
  Index inputs = filter.inputs, outputs = shapes.of(conv)[conv.channelAxis()];
  return hasTasks && !conv.getTransformed() && !((inputs > narrow) & (outputs > narrow)).isTrue();
}

} // namespace weft::ir
