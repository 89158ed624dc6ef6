#include "dialects/weft/Convs.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

void requireStep(ShapeRule &rule, StringRef name, int64_t step) {
  rule.require(within(step, 1, maxStep), name + " must be from 1 to 2^20, got {}", {step});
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
  requireStep(rule, "groups", static_cast<int64_t>(op.getGroups()));
  for (int64_t axis : llvm::seq(op.spatialRank())) {
    requireStep(rule, "strides", op.stride(axis));
    requireStep(rule, "dilations", op.dilation(axis));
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

// With enough output channels to fill a vector, the schedules give them innermost.
Order ConvOp::preferredOrder(OrderOf orderOf) {
  constexpr int64_t manyChannels = 8;
  Order order = orderOf(getInput());
  SmallVector<int64_t> axes = inputAxes();
  int64_t outputs = getType().getDimSize(axes[1]);
  if (order.axes.back() == axes[1] ||
      (ShapedType::isStatic(outputs) && outputs < manyChannels * static_cast<int64_t>(getGroups())))
    return order;
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return {axes};
}

AnchorRead ConvOp::readOf(OpOperand &operand) {
  return operand == getInputMutable() ? AnchorRead::Staged : AnchorRead::Stored;
}

} // namespace weft::ir
