// The forms that a convolution takes for a target: pack_filter and packed_conv for a CPU, and
// pack_tiles and tiled_conv for a GPU.

#include "dialects/scalar/math/Format.h"
#include "dialects/weft/Convs.h"
#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

template <typename Op>
static Indices convolvedShape(Op conv, ArrayRef<Index> kernel, Shapes &shapes) {
  Indices input = shapes.of(conv.getInput());
  Indices shape(ArrayRef(input).take_front(conv.channelAxis()));
  shape.push_back(shapes.index(conv.getChannels()));
  for (auto [size, taps, stride, dilation] :
       llvm::zip_equal(ArrayRef(input).take_back(kernel.size()), kernel, conv.getStrides(),
                       conv.getDilations()))
    shape.push_back(outputSize(size, taps, stride, dilation));
  return shape;
}

static Order withChannelsLast(int64_t rank, int64_t channelAxis) {
  Order order = Order::rowMajor(rank);
  auto *channels = order.axes.begin() + channelAxis;
  std::rotate(channels, channels + 1, order.axes.end());
  return order;
}

FailureOr<Inferred> PackFilterOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getFilter());
  if (shape.size() < 3 || getBatch() > shape.size() - 3)
    return emitOpError() << "filter must have rank 3 or more, got " << shape.size();
  if (getPairs()) {
    Index &inputs = shape[getBatch() + 1];
    if (!getFilter().getType().getElementType().isBF16() || !(inputs % 2).is(0))
      return emitOpError("pairs need a bf16 filter with an even number of input channels");
    inputs = inputs / 2;
  }
  auto groups = static_cast<int64_t>(getGroups()), block = static_cast<int64_t>(getBlock());
  shape[getBatch()] = ceilDiv(shape[getBatch()] / groups, block);
  shape.insert(shape.begin() + getBatch(), groups);
  shape.push_back(block);
  return Inferred{arithmeticType(getFilter().getType().getElementType()), shape};
}

Order PackFilterOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

/// The f32 that lies in memory as these two bf16 numbers do.
static Scalar pairOf(Scalar first, Scalar second) {
  Type word = first.builder().getIntegerType(32, /*isSigned=*/false);
  return fromBits(bitsOf(first).to(word) | (bitsOf(second).to(word) << 16),
                  first.builder().getF32Type());
}

Scalar PackFilterOp::element(ElementSource &source, ArrayRef<Index> at) {
  Index perGroup = source.shapes.of(getFilter())[getBatch()] / static_cast<int64_t>(getGroups());
  Indices index(at.take_front(getBatch()));
  at = at.drop_front(getBatch());
  Index channel = at[1] * static_cast<int64_t>(getBlock()) + at.back();
  index.push_back(at[0] * perGroup + source.fold(channel, perGroup, Edge::Clamp));
  llvm::append_range(index, at.drop_front(2).drop_back());
  auto weightFor = [&](Index input) {
    index[getBatch() + 1] = input;
    return source.element(getFilter(), index);
  };
  Scalar weight = weightFor(getPairs() ? at[2] * 2 : at[2]);
  weight =
      getPairs() ? pairOf(weight, weightFor(at[2] * 2 + 1)) : weight.to(getType().getElementType());
  return select(source.inside(channel, perGroup), weight, weight.like(0));
}

Footprint PackFilterOp::footprint(OpOperand &, Shapes &) { return {}; }

FailureOr<Inferred> AllFiniteOp::infer(ShapeRule &) {
  if (!isa<FloatType>(getInput().getType().getElementType()))
    return emitOpError() << "input must have a float dtype, got " << getInput().getType();
  return Inferred{IntegerType::get(getContext(), 1), {}};
}

Order AllFiniteOp::preferredOrder(OrderOf) { return Order::rowMajor(0); }

AnchorRead AllFiniteOp::readOf(OpOperand &) { return AnchorRead::Inlined; }

FailureOr<Inferred> PackedConvOp::infer(ShapeRule &rule) {
  Indices input = rule.shapes.of(getInput()), filter = rule.shapes.of(getFilter());
  size_t spatialRank = getStrides().size();
  if (channelAxis() < 1 || getDilations().size() != spatialRank ||
      (filter.size() != spatialRank + 4 && filter.size() != input.size() + 3) ||
      !filter.back().constant())
    return emitOpError(
        "needs an input, a packed filter, strides and dilations of one spatial rank");
  auto fits = [&](auto list) { return list && list->size() == spatialRank; };
  if (getTransformed() &&
      (!fits(getOutputs()) || !fits(getTaps()) || !fits(getDoubled()) ||
       !getTransformed().getType().hasStaticShape() || !getFilter().getType().hasStaticShape() ||
       static_cast<size_t>(getTransformed().getType().getRank()) != spatialRank + 5))
    return emitOpError(
        "needs a static filter, and outputs, taps and doubled for each spatial axis");
  if (getFinite() && (!fits(getLow()) || !fits(getHigh())))
    return emitOpError("finite needs low and high for each spatial axis");
  if (getPairs() && (!getInput().getType().getElementType().isBF16() || getTransformed() ||
                     getLanes() != ConvLanes::Channels))
    return emitOpError("pairs need a bf16 input, the direct algorithm and channels in the lanes");
  return Inferred{
      getFilter().getType().getElementType(),
      convolvedShape(*this, ArrayRef(filter).drop_back().take_back(spatialRank), rule.shapes)};
}

PackedFilterShape::PackedFilterShape(PackedConvOp conv, Shapes &shapes) {
  Indices all = shapes.of(conv.getFilter());
  ArrayRef<Index> own = ArrayRef(all).take_back(conv.getStrides().size() + 4);
  batch.assign(ArrayRef(all).drop_back(own.size()));
  groups = own[0];
  panels = own[1];
  inputs = own[2];
  kernel.assign(own.drop_front(3).drop_back());
  width = own.back().constant().value();
}

Order PackedConvOp::preferredOrder(OrderOf) {
  int64_t rank = getType().getRank();
  return getLanes() == ConvLanes::Width ? Order::rowMajor(rank)
                                        : withChannelsLast(rank, channelAxis());
}

AnchorRead PackedConvOp::readOf(OpOperand &operand) {
  bool isNeeded = getNeeded() && operand == getNeededMutable()[0];
  return operand == getInputMutable() || isNeeded ? AnchorRead::Staged : AnchorRead::Stored;
}

int64_t unitSize(Type dtype) { return WEFT_GPU_ALIGNMENT / bytesOf(dtype); }

namespace {
/// How a `pack_tiles` cuts its filter.
struct Tiles {
  Tiles(PackTilesOp op, Shapes &shapes)
      : shape(shapes.of(op.getFilter())), batch(op.getBatch()),
        unit(unitSize(op.getFilter().getType().getElementType())),
        outputs(shape[batch] / static_cast<int64_t>(op.getGroups())),
        blocks(
            {static_cast<int64_t>(op.getGroups()), ceilDiv(outputs, op.getBlockAttr().getInt())}),
        stages(ArrayRef(shape).drop_front(batch + 2).drop_back(op.getFolded())),
        steps(ArrayRef(shape).take_back(op.getFolded())) {
    steps.push_back(op.getUnitsAttr().getInt());
    stages.push_back(ceilDiv(shape[batch + 1], steps.back() * unit));
  }

  Indices shape;
  size_t batch;
  int64_t unit;
  Index outputs;
  /// The sizes over which each of these three axes counts.
  Indices blocks, stages, steps;
};
} // namespace

FailureOr<Inferred> PackTilesOp::infer(ShapeRule &rule) {
  auto rank = static_cast<uint64_t>(getFilter().getType().getRank());
  if (getBatch() > rank || getFolded() > rank || getBatch() + getFolded() + 2 > rank)
    return emitOpError() << "filter has too few axes, " << rank;
  Tiles tiles(*this, rule.shapes);
  Indices shape(ArrayRef(tiles.shape).take_front(getBatch()));
  shape.append({product(tiles.blocks), product(tiles.stages), product(tiles.steps),
                getBlockAttr().getInt(), tiles.unit});
  return Inferred{getFilter().getType().getElementType(), shape};
}

Order PackTilesOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

Scalar PackTilesOp::element(ElementSource &source, ArrayRef<Index> at) {
  Tiles tiles(*this, source.shapes);
  Indices index(at.take_front(getBatch()));
  at = at.drop_front(getBatch());
  Indices block = delinearize(at[0], tiles.blocks), stage = delinearize(at[1], tiles.stages),
          step = delinearize(at[2], tiles.steps);
  Condition isReal = true;
  auto channel = [&](Index piece, Index pieceSize, Index offset, Index size) {
    Index own = piece * pieceSize + offset;
    if ((size % pieceSize).is(0))
      return own;
    isReal = isReal & source.inside(own, size);
    return source.fold(own, size, Edge::Clamp);
  };
  index.push_back(block[0] * tiles.outputs +
                  channel(block[1], getBlockAttr().getInt(), at[3], tiles.outputs));
  index.push_back(channel(stage.back(), tiles.steps.back() * tiles.unit,
                          step.back() * tiles.unit + at[4], tiles.shape[getBatch() + 1]));
  index.append(stage.begin(), stage.end() - 1);
  index.append(step.begin(), step.end() - 1);
  Scalar weight = source.element(getFilter(), index);
  return select(isReal, weight, weight.like(0));
}

Footprint PackTilesOp::footprint(OpOperand &, Shapes &) { return {}; }

FailureOr<Inferred> TiledConvOp::infer(ShapeRule &rule) {
  size_t spatialRank = getStrides().size();
  if (channelAxis() < 1 || getDilations().size() != spatialRank ||
      getKernel().size() != spatialRank || getFolded() > spatialRank ||
      getTile().size() != spatialRank + channelAxis() || getFilter().getType().getRank() < 5)
    return emitOpError("needs an input, a filter, a kernel, steps and a tile of one spatial rank");
  auto kernel =
      llvm::map_to_vector(getKernel(), [&](Value size) { return rule.shapes.index(size); });
  return Inferred{arithmeticType(getInput().getType().getElementType()),
                  convolvedShape(*this, kernel, rule.shapes)};
}

Order TiledConvOp::preferredOrder(OrderOf) {
  return withChannelsLast(getType().getRank(), channelAxis());
}

AnchorRead TiledConvOp::readOf(OpOperand &operand) {
  return operand == getFilterMutable() ? AnchorRead::Stored : AnchorRead::Staged;
}

} // namespace weft::ir
