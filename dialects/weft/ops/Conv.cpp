#include "dialects/weft/Convs.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

static Index dilatedSize(Index kernel, int64_t dilation) { return (kernel - 1) * dilation + 1; }

static Index outputSize(Index padded, Index kernel, int64_t stride, int64_t dilation) {
  return floorDiv(padded - dilatedSize(kernel, dilation), stride) + 1;
}

SmallVector<int64_t> imageAxes(ConvFormat format, int64_t rank) {
  if (format == ConvFormat::NCHW)
    return Order::rowMajor(rank).axes;
  return invertPermutationVector(Order::channelsLast(rank).axes);
}

SmallVector<int64_t> filterAxesOf(ConvFormat format, int64_t rank) {
  if (format == ConvFormat::NCHW)
    return Order::rowMajor(rank).axes;
  SmallVector<int64_t> axes = {rank - 1, rank - 2};
  llvm::append_range(axes, llvm::seq(rank - 2));
  return axes;
}

SmallVector<int64_t> ConvOp::inputAxes() { return imageAxes(getFormat(), spatialRank() + 2); }
SmallVector<int64_t> ConvOp::filterAxes() { return filterAxesOf(getFormat(), spatialRank() + 2); }

std::pair<Index, Index> ConvOp::pads(Shapes &shapes, int64_t axis, Index size, Index kernel) {
  if (getPadding() == ConvPadding::Same) {
    Index covered = floorDiv(size - 1, stride(axis)) * stride(axis);
    Index total = max(covered + dilatedSize(kernel, dilation(axis)) - size, 0);
    return {floorDiv(total, 2), total - floorDiv(total, 2)};
  }
  return {getStaticLow() ? shapes.mixed(*getStaticLow(), getLow())[axis] : 0,
          getStaticHigh() ? shapes.mixed(*getStaticHigh(), getHigh())[axis] : 0};
}

static LogicalResult verifyTypes(ConvOp op) {
  ShapedType input = op.getInput().getType(), filter = op.getFilter().getType();
  if (input.getRank() < 3 || input.getRank() > 5)
    return op.emitOpError() << "input must have rank 3, 4 or 5, got " << input.getRank();
  if (filter.getRank() != input.getRank())
    return op.emitOpError() << "filter must have the input's rank, " << input.getRank() << ", got "
                            << filter.getRank();
  Type dtype = input.getElementType();
  if (!isa<FloatType>(dtype))
    return op.emitOpError() << "input must have a float dtype, got " << dtype;
  if (filter.getElementType() != dtype)
    return op.emitOpError() << "filter must have the input's dtype, " << dtype << ", got "
                            << filter.getElementType();
  if (auto bias = op.getBias();
      bias && (bias.getType().getRank() != 1 || bias.getType().getElementType() != dtype))
    return op.emitOpError() << "bias must have rank 1 and the input's dtype, " << dtype << ", got "
                            << bias.getType();
  if (op.getRescale() && !isMasked(input))
    return op.emitOpError() << "takes rescale only with a masked input, got " << input;
  return success();
}

static LogicalResult verifyGeometry(ConvOp op, ShapeRule &rule) {
  auto hasOnePerAxis = [&](StringRef name, std::optional<ArrayRef<int64_t>> numbers,
                           ValueRange values) {
    return succeeded(rule.list(name, numbers.value_or(ArrayRef<int64_t>()), values,
                               numbers ? op.spatialRank() : 0, "spatial axis"));
  };
  if (!hasOnePerAxis("strides", op.getStrides(), {}) ||
      !hasOnePerAxis("dilations", op.getDilations(), {}) ||
      !hasOnePerAxis("low", op.getStaticLow(), op.getLow()) ||
      !hasOnePerAxis("high", op.getStaticHigh(), op.getHigh()))
    return failure();
  if (op.getPadding() == ConvPadding::Same && (op.getStaticLow() || op.getStaticHigh()))
    return op.emitOpError("takes padding same or explicit pads, not both");
  auto requireStep = [&](StringRef name, int64_t step) {
    rule.require(within(step, 1, maxStep), name + " must be from 1 to 2^20, got {}", {step});
  };
  requireStep("groups", static_cast<int64_t>(op.getGroups()));
  for (int64_t axis : llvm::seq(op.spatialRank())) {
    requireStep("strides", op.stride(axis));
    requireStep("dilations", op.dilation(axis));
  }
  return failure(rule.hasFailed());
}

FailureOr<Inferred> ConvOp::infer(ShapeRule &rule) {
  if (failed(verifyTypes(*this)) || failed(verifyGeometry(*this, rule)))
    return failure();
  Indices input = rule.shapes.of(getInput()), filter = rule.shapes.of(getFilter());
  applyPermutationToVector(input, inputAxes());
  applyPermutationToVector(filter, filterAxes());
  auto groups = static_cast<int64_t>(getGroups());
  rule.require(input[1] == filter[1] * groups,
               "input must have {} channels (the filter's {} times {} groups), got {}",
               {filter[1] * groups, filter[1], groups, input[1]});
  rule.require(filter[0] % groups == 0, "{} groups must divide the filter's {} output channels",
               {groups, filter[0]});
  Indices shape = {input[0], filter[0]};
  if (getBias())
    shape[1] = rule.agree(filter[0], rule.shapes.of(getBias())[0],
                          "bias must have one entry for each of the {} output channels, got {}");

  for (int64_t axis : llvm::seq(spatialRank())) {
    Index size = input[axis + 2], kernel = filter[axis + 2];
    rule.require(within(kernel, 1, maxSize),
                 "kernel size along spatial axis " + Twine(axis) + " must be positive, got {}",
                 {kernel});
    auto [low, high] = pads(rule.shapes, axis, size, kernel);
    rule.require(within(low, 0, maxSize) & within(high, 0, maxSize),
                 "pads must be from 0 to 2^40, got {} and {}", {low, high});
    Index padded = size + low + high, reach = dilatedSize(kernel, dilation(axis));
    rule.require(reach <= padded,
                 "the dilated kernel's size along spatial axis " + Twine(axis) +
                     ", {}, must fit in the padded input's, {}",
                 {reach, padded});
    shape.push_back(outputSize(padded, kernel, stride(axis), dilation(axis)));
    rule.require(padded <= maxSize, "the padded input's sizes must be 2^40 at most, got {}",
                 {padded});
    input[axis + 2] = padded;
  }
  rule.requireCountable("the padded input", input);
  applyPermutationToVector(shape, invertPermutationVector(inputAxes()));
  return Inferred{getInput().getType().getElementType(), shape};
}

Order ConvOp::preferredOrder(OrderOf orderOf) { return orderOf(getInput()); }

AnchorRead ConvOp::readOf(OpOperand &operand) {
  return operand == getInputMutable() ? AnchorRead::Staged : AnchorRead::Stored;
}

FailureOr<Inferred> PackFilterOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getFilter());
  if (shape.size() < 3 || getBatch() > shape.size() - 3)
    return emitOpError() << "filter must have rank 3 or more, got " << shape.size();
  auto groups = static_cast<int64_t>(getGroups()), block = static_cast<int64_t>(getBlock());
  shape[getBatch()] = ceilDiv(shape[getBatch()] / groups, block);
  shape.insert(shape.begin() + getBatch(), groups);
  shape.push_back(block);
  return Inferred{arithmeticType(getFilter().getType().getElementType()), shape};
}

Order PackFilterOp::preferredOrder(OrderOf) { return Order::rowMajor(getType().getRank()); }

Scalar PackFilterOp::element(ElementSource &source, ArrayRef<Index> at) {
  Index perGroup = source.shapes.of(getFilter())[getBatch()] / static_cast<int64_t>(getGroups());
  Indices index(at.take_front(getBatch()));
  at = at.drop_front(getBatch());
  Index channel = at[1] * static_cast<int64_t>(getBlock()) + at.back();
  index.push_back(at[0] * perGroup + source.fold(channel, perGroup, Edge::Clamp));
  llvm::append_range(index, at.drop_front(2).drop_back());
  Scalar weight = source.element(getFilter(), index).to(getType().getElementType());
  return select(source.inside(channel, perGroup), weight, weight.like(0));
}

Footprint PackFilterOp::footprint(OpOperand &, Shapes &) { return {}; }

FailureOr<Inferred> PackedConvOp::infer(ShapeRule &rule) {
  Indices input = rule.shapes.of(getInput()), filter = rule.shapes.of(getFilter());
  size_t spatialRank = getStrides().size();
  if (channelAxis() < 1 || getDilations().size() != spatialRank ||
      (filter.size() != spatialRank + 4 && filter.size() != input.size() + 3) ||
      !filter.back().constant())
    return emitOpError(
        "needs an input, a packed filter, strides and dilations of one spatial rank");
  Indices shape(ArrayRef(input).take_front(channelAxis()));
  shape.push_back(rule.shapes.index(getChannels()));
  for (auto [size, kernel, stride, dilation] : llvm::zip_equal(
           ArrayRef(input).take_back(spatialRank),
           ArrayRef(filter).drop_back().take_back(spatialRank), getStrides(), getDilations()))
    shape.push_back(outputSize(size, kernel, stride, dilation));
  return Inferred{getFilter().getType().getElementType(), shape};
}

Order PackedConvOp::preferredOrder(OrderOf) {
  Order order = Order::rowMajor(getType().getRank());
  auto *channels = order.axes.begin() + channelAxis();
  if (getLanes() != ConvLanes::Width)
    std::rotate(channels, channels + 1, order.axes.end());
  return order;
}

AnchorRead PackedConvOp::readOf(OpOperand &operand) {
  return operand == getFilterMutable() ? AnchorRead::Stored : AnchorRead::Staged;
}

} // namespace weft::ir
