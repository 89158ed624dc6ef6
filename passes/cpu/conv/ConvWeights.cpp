#include "passes/cpu/conv/ConvWeights.h"

#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

ConvWeights::ConvWeights(Value weights, KernelEmitter &emitter, const ConvGeometry &geometry,
                         const RegisterTile &registers, ArrayRef<Index> image, Index group,
                         int64_t points)
    : builder(emitter.builder), geometry(geometry), registers(registers), points(points) {
  const Buffer &filter = *emitter.buffers.find(weights);
  Indices shape = emitter.shapes.of(weights);
  elementBytes = bytesOf(filter.dtype);
  bytes = product(shape) * elementBytes;
  size_t ownAxes = geometry.kernel.size() + (points > 1 ? 5 : 4);
  Indices outer(image.take_front(shape.size() - ownAxes));
  for (auto [index, size] : llvm::zip(outer, shape))
    index = size.is(1) ? 0 : index;
  outer.push_back(group);
  base = skip(filter.base, dot(outer, ArrayRef(filter.strides).take_front(outer.size())));
  strides.assign(filter.strides.begin() + outer.size(), filter.strides.end());
  if (points > 1)
    strides.erase(strides.begin() + 1);
}

Value ConvWeights::skip(Value pointer, Index elements) const {
  return advance(builder, pointer, elements * elementBytes);
}

Value ConvWeights::at(Index panel, Index channel, Index point) const {
  return skip(base, panel * strides[0] + (point * geometry.inputChannels + channel) * strides[1]);
}

SmallVector<Value> ConvWeights::columnsOf(Index block, Index channel, Index point) const {
  int64_t width = geometry.panelWidth, size = registers.block();
  bool isWhole = size % width == 0 && (geometry.panels % (size / width)).is(0);
  return llvm::map_to_vector(llvm::seq(registers.columns), [&](int64_t column) {
    int64_t first = column * registers.channelsPerColumn();
    if (isWhole)
      return skip(at(block * (size / width), channel, point),
                  strides[0] * (first / width) + first % width);
    // The last block may run past the last panel. Those sums are dropped.
    Index output = block * size + first;
    return skip(at(min(output / width, geometry.panels - 1), channel, point), output % width);
  });
}

Value ConvWeights::after(Index block, const Range &blocks, const Range &chunk, Index point) const {
  constexpr int64_t cachedBytes = int64_t{128} << 10;
  if (registers.kind != ConvLanes::Channels || !(bytes > cachedBytes).isTrue())
    return {};
  Index next = block + 1, end = chunk.start + chunk.extent;
  Condition isLastBlock = next == blocks.start + blocks.extent;
  Condition endsChunk = isLastBlock & (point == points - 1);
  Condition endsTask = endsChunk & (end == geometry.inputChannels);
  next = select(isLastBlock & !endsTask, blocks.start,
                select(next * registers.block() >= geometry.outputChannels, 0, next));
  return at(next * registers.block() / geometry.panelWidth,
            select(endsTask, 0, select(endsChunk, end, chunk.start)),
            points == 1 ? 0 : select(endsChunk, 0, select(isLastBlock, point + 1, point)));
}

Ahead ConvWeights::shareOf(Value first, Index number, int64_t turns) const {
  if (!first)
    return {};
  int64_t panels = llvm::divideCeilSigned(registers.block(), geometry.panelWidth);
  int64_t atOnce = llvm::divideCeilSigned(panels, turns);
  Ahead ahead{.period = std::max<int64_t>(turns / panels, 1)};
  for (int64_t next : llvm::seq(atOnce)) {
    Index turn = number * atOnce + next;
    ahead.starts.push_back(skip(first, turn % panels * strides[0] +
                                           turn / panels % ahead.period * geometry.panelWidth));
  }
  return ahead;
}

} // namespace weft::ir
