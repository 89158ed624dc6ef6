// The methods of Expr and Parts.

#include "dialects/weft/Ops.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace weft::ir {

Type Expr::dtype() const { return getElementTypeOrSelf(tensor); }
Indices Expr::shape() const { return owner->shapes.of(tensor); }
int64_t Expr::rank() const { return cast<ShapedType>(tensor.getType()).getRank(); }

bool Expr::isMasked() const { return ir::isMasked(tensor.getType()); }

Expr Expr::viewed() const {
  constexpr int mostViews = 64;
  Value source = tensor;
  for (int left = mostViews;
       left > 0 && source.getDefiningOp() && source.getDefiningOp()->hasTrait<View>(); --left)
    source = source.getDefiningOp()->getOperand(0);
  return owner->of(source);
}

bool Expr::isAll(bool truth) const {
  SplatElementsAttr elements;
  return matchPattern(viewed().value(), m_Constant(&elements)) && !elements.empty() &&
         elements.getSplatValue<bool>() == truth;
}

Expr Expr::like(double number) const { return owner->number(dtype(), number); }

Expr Expr::to(Type type) const {
  if (type == dtype())
    return *this;
  return owner->make<ToOp>(type, tensor, MemoryFormat::Preserve, StringAttr());
}

Expr Expr::reshape(ArrayRef<Index> sizes) const {
  if (isSameShape(shape(), sizes))
    return *this;
  MixedList list(owner->builder, sizes);
  return owner->make<ReshapeOp>(dtype(), tensor, list.values, list.numbers);
}

Expr Expr::broadcastTo(ArrayRef<Index> sizes) const {
  if (isSameShape(shape(), sizes))
    return *this;
  MixedList list(owner->builder, sizes);
  return owner->make<BroadcastToOp>(dtype(), tensor, list.values, list.numbers);
}

Expr Expr::transpose(ArrayRef<int64_t> axes) const {
  return isIdentityPermutation(axes) ? *this : owner->make<TransposeOp>(dtype(), tensor, axes);
}

Expr Expr::slice(int64_t axis, Index start, Index stop, int64_t step) const {
  if (step == 1 && start.is(0) && stop.sameAs(shape()[axis]))
    return *this;
  MixedList starts(owner->builder, start), stops(owner->builder, stop);
  return owner->make<SliceOp>(dtype(), tensor, starts.values, stops.values, ArrayRef(axis),
                              starts.numbers, stops.numbers,
                              step == 1 ? nullptr : owner->builder.getDenseI64ArrayAttr(step));
}

Expr Expr::pad(ArrayRef<Index> lows, ArrayRef<Index> highs, bool masksBorder, Value fill) const {
  MixedList low(owner->builder, lows), high(owner->builder, highs);
  return owner->make<PadOp>(dtype(), tensor, fill, low.values, high.values, low.numbers,
                            high.numbers, masksBorder ? PadMode::Masked : PadMode::Constant);
}

Expr Expr::withRank(int64_t wanted) const {
  Indices sizes(wanted - rank(), 1);
  sizes.append(shape());
  return reshape(sizes);
}

Expr Expr::unsqueeze(int64_t axis) const {
  Indices sizes = shape();
  sizes.insert(sizes.begin() + axis, 1);
  return reshape(sizes);
}

Expr Expr::squeeze(ArrayRef<int64_t> axes) const {
  Indices sizes;
  for (auto [axis, size] : llvm::enumerate(shape()))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      sizes.push_back(size);
  return reshape(sizes);
}

Expr apply(StringRef name, ArrayRef<Expr> operands, ArrayRef<NamedAttribute> attributes) {
  Expander &ops = operands.front().ops();
  OperationState state(ops.builder.getLoc(), ("weft." + name).str());
  for (Expr operand : operands)
    state.addOperands(operand.value());
  state.addTypes(operands.front().value().getType());
  state.addAttributes(attributes);
  if (attributes.empty() && llvm::is_contained(state.name.getAttributeNames(), "masks") &&
      llvm::count_if(operands, [](Expr operand) { return operand.isMasked(); }) > 1)
    state.addAttribute("masks", MasksAttr::get(state.getContext(), Masks::Intersection));
  return ops.finish(ops.builder.OpBuilder::create(state));
}

bool isNamed(Operation *op, StringRef name) {
  assert(!op || RegisteredOperationName::lookup(("weft." + name).str(), op->getContext()));
  return op && op->getName().stripDialect() == name;
}

Expr rowMajorPosition(ArrayRef<int64_t> axes, ArrayRef<Index> shape,
                      function_ref<Expr(int64_t)> indexAlong) {
  Expr position;
  for (int64_t axis : axes) {
    Expr index = indexAlong(axis);
    position =
        position ? position * index.ops().size(shape[axis]).to(index.dtype()) + index : index;
  }
  return position;
}

Expr Parts::filled(Expr fill) const {
  if (!mask)
    return data;
  return isAllMasked() ? fill.broadcastTo(data.shape()) : where(mask, data, fill);
}

Expr Parts::maskAlong(ArrayRef<int64_t> axes) const {
  Expr own = mask ? mask : data.ops().truth(true).withRank(data.rank());
  Indices sizes = own.shape(), whole = data.shape();
  for (int64_t axis : axes)
    sizes[axis] = whole[axis];
  return own.broadcastTo(sizes);
}

Expr Parts::wholeMask() const { return maskAlong(Order::rowMajor(data.rank()).axes); }

/// Whether `mask` is `part`, or was made by intersecting that with others.
static bool implies(Value mask, Value part, int depth = 8) {
  Operation *op = mask.getDefiningOp();
  return mask == part || (depth > 0 && isNamed(op, "bitwise_and") &&
                          llvm::any_of(op->getOperands(),
                                       [&](Value own) { return implies(own, part, depth - 1); }));
}

Expr both(Expr a, Expr b) {
  if (!a || (b && (b.isAll(false) || implies(b.value(), a.value()))))
    return b;
  return !b || a.isAll(false) || implies(a.value(), b.value()) ? a : a & b;
}

Expr either(Expr a, Expr b) {
  if (!a || !b)
    return {};
  if (a.isAll(false))
    return b;
  return b.isAll(false) || a.value() == b.value() ? a : a | b;
}

} // namespace weft::ir
