#include "dialects/weft/DTypes.h"
#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

FailureOr<Inferred> ToOp::infer(ShapeRule &rule) {
  int64_t rank = getInput().getType().getRank();
  if (getMemoryFormat() == MemoryFormat::ChannelsLast && rank < 3)
    return emitOpError() << "channels_last needs rank 3 or more, got " << rank;
  if (getDevice() && !parseDevice(*getDevice()))
    return emitOpError() << "device must be " << deviceChoices << ", got " << getDeviceAttr();
  return Inferred{getType().getElementType(), rule.shapes.of(getInput())};
}

Order ToOp::preferredOrder(OrderOf orderOf) {
  if (getMemoryFormat() == MemoryFormat::Preserve)
    return orderOf(getInput());
  int64_t rank = getType().getRank();
  bool isLast = getMemoryFormat() == MemoryFormat::ChannelsLast;
  return {(isLast ? Order::channelsLast(rank) : Order::rowMajor(rank)).axes, /*isRequested=*/true};
}

Scalar ToOp::element(ElementSource &source, ArrayRef<Index> at) {
  return source.element(getInput(), at).to(getType().getElementType());
}

Footprint ToOp::footprint(OpOperand &, Shapes &) {
  return Footprint::identity(getType().getRank());
}

int ToOp::cost() {
  Type from = getInput().getType().getElementType(), to = getType().getElementType();
  if (from == to)
    return 0;
  return holdsExactly(to, from) ? 1 : 4;
}

/// Whether every value gives the same through `middle` as without it.
static bool isTransparent(Type first, Type middle, Type last) {
  // An integer that does not fit wraps around, but as a float it saturates.
  bool changesOverflow = isa<IntegerType>(first) && !isa<IntegerType>(middle) &&
                         isa<IntegerType>(last) && !last.isInteger(1) && !holdsExactly(last, first);
  return holdsExactly(middle, first) && !changesOverflow;
}

OpFoldResult ToOp::fold(FoldAdaptor) {
  if (getMemoryFormat() == MemoryFormat::Preserve && !getCopy() && !getDevice() &&
      inputIfSameType(*this))
    return getInput();
  auto inner = getInput().getDefiningOp<ToOp>();
  if (!inner || inner.getDevice() || inner.getMemoryFormat() != MemoryFormat::Preserve ||
      !isTransparent(inner.getInput().getType().getElementType(), inner.getType().getElementType(),
                     getType().getElementType()))
    return {};
  getInputMutable().assign(inner.getInput());
  if (inner.getCopy())
    setCopy(true);
  return getResult();
}

Parts ToOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  return {ops.again(input.data), input.mask};
}

FailureOr<Inferred> TransferOp::infer(ShapeRule &rule) {
  return Inferred{getInput().getType().getElementType(), rule.shapes.of(getInput())};
}

AnchorRead TransferOp::readOf(OpOperand &) { return AnchorRead::Stored; }
bool TransferOp::takesEpilogue() { return false; }

OpFoldResult TransferOp::fold(FoldAdaptor) {
  return getInput().getDefiningOp<ConstantOp>() ? inputIfSameType(*this) : nullptr;
}

Parts TransferOp::expand(Expander &ops) {
  return ops.partsOf(getInput()).changed([&](Expr part) { return ops.again(part); });
}

} // namespace weft::ir
