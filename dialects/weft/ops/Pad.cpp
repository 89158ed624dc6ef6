#include "dialects/weft/Ops.h"

using namespace mlir;

namespace weft::ir {

namespace {
/// The part of an axis that the mode extends.
struct Extended {
  Index start, size;
};
} // namespace

static Extended extendedPart(PadMode mode, Index size, Index low, Index high) {
  if (mode != PadMode::Wrap)
    return {0, size};
  return {max(0 - low, 0), size + min(low, 0) + min(high, 0)};
}

FailureOr<Inferred> PadOp::infer(ShapeRule &rule) {
  Indices shape = rule.shapes.of(getInput());
  FailureOr<Indices> lows = rule.list("low", getStaticLow(), getLow(), std::ssize(shape), "axis");
  if (failed(lows))
    return failure();
  FailureOr<Indices> highs =
      rule.list("high", getStaticHigh(), getHigh(), std::ssize(shape), "axis");
  if (failed(highs))
    return failure();
  if (getValue() && getMode() != PadMode::Constant)
    return emitOpError() << "takes a value only in mode constant, got mode "
                         << stringifyPadMode(getMode());
  if (getValue() && getValue().getType().getRank() != 0)
    return emitOpError() << "value must have rank 0, got " << getValue().getType();

  for (auto [axis, size, low, high] : llvm::enumerate(shape, *lows, *highs)) {
    if (low.is(0) && high.is(0))
      continue;
    rule.require(within(low, -maxSize, maxSize) & within(high, -maxSize, maxSize),
                 "amounts must be 2^40 at most in magnitude, got {} and {}", {low, high});
    Index padded = size + low + high;
    rule.require(padded >= 0,
                 "cannot pad axis " + Twine(axis) +
                     " of size {} by {} and {}: the size would be negative",
                 {size, low, high});
    if (getMode() != PadMode::Constant && getMode() != PadMode::Masked)
      rule.require((extendedPart(getMode(), size, low, high).size > 0) | (padded == 0),
                   "mode " + stringifyPadMode(getMode()) + " has nothing to repeat along axis " +
                       Twine(axis) + " of size {}, padded by {} and {}",
                   {size, low, high});
    size = padded;
  }
  return Inferred{getInput().getType().getElementType(), shape,
                  getMode() == PadMode::Masked ? Inferred::Masked : Inferred::AsOperands};
}

static Edge edgeOf(PadMode mode) {
  switch (mode) {
  case PadMode::Reflect:
    return Edge::Reflect;
  case PadMode::Symmetric:
    return Edge::Symmetric;
  case PadMode::Wrap:
    return Edge::Wrap;
  default:
    return Edge::Clamp;
  }
}

Scalar PadOp::element(ElementSource &source, ArrayRef<Index> at) {
  Indices shape = source.shapes.of(getInput());
  Indices lows = source.shapes.mixed(getStaticLow(), getLow());
  Indices highs = source.shapes.mixed(getStaticHigh(), getHigh());
  Indices indices(at);
  Condition isInside = true;
  for (auto [index, size, low, high] : llvm::zip_equal(indices, shape, lows, highs)) {
    index = index - low;
    if ((low <= 0).isTrue() && (high <= 0).isTrue())
      continue;
    if (getMode() == PadMode::Constant)
      isInside = isInside & source.inside(index, size);
    Extended part = extendedPart(getMode(), size, low, high);
    index = part.start + source.fold(index - part.start, part.size, edgeOf(getMode()));
  }
  auto read = [&] { return source.element(getInput(), indices); };
  if (isInside.isTrue())
    return read();
  Type dtype = getType().getElementType();
  Scalar fill = getValue() ? source.element(getValue(), {}).to(dtype)
                           : Scalar::constant(source.builder, dtype, 0);
  return source.when(isInside, read, fill);
}

Footprint PadOp::footprint(OpOperand &operand, Shapes &shapes) {
  return Footprint::spread(1, shapes.of(operand.get()), shapes.of(getResult()));
}

// Most elements are in the interior, where a pad costs nothing.
int PadOp::cost() { return 1; }

OpFoldResult PadOp::fold(FoldAdaptor) {
  auto isZero = [](int64_t amount) { return amount == 0; };
  bool padsNothing = llvm::all_of(getStaticLow(), isZero) && llvm::all_of(getStaticHigh(), isZero);
  return padsNothing ? inputIfSameType(*this) : nullptr;
}

Parts PadOp::expand(Expander &ops) {
  Parts input = ops.partsOf(getInput());
  Parts fill = getValue() ? ops.partsOf(getValue()) : Parts();
  bool masksBorder = getMode() == PadMode::Masked;
  auto pad = [&](Expr tensor, Expr value) {
    return ops.again(tensor, [&](Operation *copy) {
      auto plain = cast<PadOp>(copy);
      plain.setMode(masksBorder ? PadMode::Constant : getMode());
      plain.getValueMutable().clear();
      if (value)
        plain.getValueMutable().assign(value.value());
    });
  };
  Expr data = pad(input.data, fill.data);

  SmallVector<int64_t> axes;
  for (auto [axis, low, high] : llvm::enumerate(getStaticLow(), getStaticHigh()))
    if (low != 0 || high != 0)
      axes.push_back(static_cast<int64_t>(axis));
  Expr border;
  if (masksBorder || getMode() == PadMode::Constant)
    border = fill.mask ? fill.mask : ops.truth(!masksBorder);
  Expr inner = input.maskAlong({});
  bool isUnchanged = !border ? productAlong(inner.shape(), axes).is(1)
                             : (inner.isAll(true) && border.isAll(true)) ||
                                   (inner.isAll(false) && border.isAll(false));
  return {data, isUnchanged ? input.mask : pad(input.maskAlong(axes), border)};
}

} // namespace weft::ir
