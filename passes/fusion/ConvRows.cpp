#include "passes/fusion/ConvRows.h"

#include "dialects/weft/DTypes.h"
#include "passes/graph/ResultAxes.h"
#include "passes/lowering/Signature.h"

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
  Indices filter = shapes.of(conv.getFilter());
  return filter.end()[-4 - std::ssize(conv.getStrides())].is(1) ? conv : PackedConvOp();
}

bool hasLightFilter(PackedConvOp conv, Shapes &shapes) {
  Indices result = shapes.of(conv);
  result.erase(result.begin() + conv.channelAxis());
  if ((product(result) < leastRows).isTrue())
    return false;
  Indices filter = shapes.of(conv.getFilter());
  if ((product(filter) * bytesOf(conv.getType().getElementType()) <= lightBytes).isTrue())
    return true;
  // Rows that may turn out to be few leave only the matrices of a batch to share out.
  size_t ownAxes = conv.getStrides().size() + 4;
  bool hasTasks = product(result).constant() || !product(ArrayRef(filter).drop_back(ownAxes)).is(1);
  Index inputs = filter[filter.size() - ownAxes + 2], outputs = shapes.of(conv)[conv.channelAxis()];
  return hasTasks && !conv.getTransformed() && !((inputs > narrow) & (outputs > narrow)).isTrue();
}

} // namespace weft::ir
