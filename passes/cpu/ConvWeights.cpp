#include "passes/cpu/ConvWeights.h"

#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

ConvWeights::ConvWeights(PackedConvOp conv, KernelEmitter &emitter, const ConvGeometry &geometry,
                         const RegisterTile &registers, ArrayRef<Index> image, Index group)
    : builder(emitter.builder), geometry(geometry), registers(registers) {
  const Buffer &filter = *emitter.buffers.find(conv.getFilter());
  Indices shape = emitter.shapes.of(conv.getFilter());
  elementBytes = bytesOf(filter.dtype);
  bytes = product(shape) * elementBytes;
  Indices outer(image.take_front(shape.size() - geometry.kernel.size() - 4));
  for (auto [index, size] : llvm::zip(outer, shape))
    index = size.is(1) ? 0 : index;
  outer.push_back(group);
  base = skip(filter.base, dot(outer, ArrayRef(filter.strides).take_front(outer.size())));
  strides.assign(filter.strides.begin() + outer.size(), filter.strides.end());
}

Value ConvWeights::skip(Value pointer, Index elements) const {
  return advance(builder, pointer, elements * elementBytes);
}

Value ConvWeights::at(Index panel, Index channel) const {
  return skip(base, panel * strides[0] + channel * strides[1]);
}

SmallVector<Value> ConvWeights::columnsOf(Index block, Index channel) const {
  int64_t width = geometry.panelWidth, size = registers.block();
  bool isWhole = size % width == 0 && (geometry.panels % (size / width)).is(0);
  return llvm::map_to_vector(llvm::seq(registers.columns), [&](int64_t column) {
    int64_t first = column * registers.channelsPerColumn();
    if (isWhole)
      return skip(at(block * (size / width), channel),
                  strides[0] * (first / width) + first % width);
    // The last block may run past the last panel. Those sums are dropped.
    Index output = block * size + first;
    return skip(at(min(output / width, geometry.panels - 1), channel), output % width);
  });
}

Value ConvWeights::after(Index block, const Range &blocks, const Range &chunk) const {
  constexpr int64_t cachedBytes = int64_t{128} << 10;
  if (registers.kind != ConvLanes::Channels || !(bytes > cachedBytes).isTrue())
    return {};
  Index next = block + 1, end = chunk.start + chunk.extent;
  Condition isLastBlock = next == blocks.start + blocks.extent;
  Condition isLastChunk = end == geometry.inputChannels;
  next = select(isLastBlock & !isLastChunk, blocks.start,
                select(next * registers.block() >= geometry.outputChannels, 0, next));
  return at(next * registers.block() / geometry.panelWidth,
            select(isLastBlock, select(isLastChunk, 0, end), chunk.start));
}

Ahead ConvWeights::shareOf(Value first, Index number) const {
  // Few tasks have fewer register tiles.
  constexpr int64_t turns = 6;
  if (!first)
    return {};
  int64_t panels = llvm::divideCeilSigned(registers.block(), geometry.panelWidth);
  int64_t period = std::max<int64_t>(turns / panels, 1);
  return {
      skip(first, number % panels * strides[0] + number / panels % period * geometry.panelWidth),
      period};
}

} // namespace weft::ir
