#include "dialects/weft/Expander.h"

#include "dialects/weft/Graph.h"

#include "llvm/ADT/APSInt.h"

using namespace mlir;

namespace weft::ir {

MixedList::MixedList(Builder &builder, ArrayRef<Index> entries) {
  for (Index entry : entries) {
    numbers.push_back(entry.constant().value_or(ShapedType::kDynamic));
    if (!entry.constant())
      values.push_back(entry.value(builder));
  }
}

void Expander::moveTo(Operation *op) {
  current = op;
  builder.setInsertionPoint(op);
  builder.setLoc(wholeName(op->getLoc()).empty() ? partOf(userName(op), op->getLoc())
                                                 : op->getLoc());
}

void Expander::replaceWith(Parts parts) {
  Value result = current->getResult(0);
  Indices shape = shapes.of(result);
  Type type = tensorType(shape, getElementTypeOrSelf(result));
  if (parts.isAllMasked())
    parts.data = parts.data.like(0).broadcastTo(shape);
  // The declared type may know sizes that were checked, not computed.
  if (!llvm::equal(parts.data.shape(), shape, [](Index own, Index declared) {
        return own.constant() || !declared.constant();
      }))
    parts.data = of(ToOp::create(builder, TypeRange(type), ValueRange(parts.data.value())));
  if (isMasked(result.getType()))
    masked[result] = {parts.data, align(parts.mask, parts.data.shape())};
  else
    result.replaceAllUsesWith(parts.data.value());
}

Parts Expander::partsOf(Value tensor) {
  return isMasked(tensor.getType()) ? masked.at(tensor) : Parts{of(tensor)};
}

Expr Expander::align(Expr mask, ArrayRef<Index> shape) {
  if (!mask || mask.isAll(true))
    return {};
  if (mask.isAll(false))
    return truth(false).withRank(std::ssize(shape));
  while (auto broadcast = mask.value().getDefiningOp<BroadcastToOp>())
    mask = of(broadcast.getInput());
  Expr aligned = mask.withRank(std::ssize(shape));
  Indices sizes = aligned.shape();
  for (auto [own, whole] : llvm::zip_equal(sizes, shape))
    if (!own.constant())
      own = whole;
  aligned = aligned.broadcastTo(sizes);
  if (aligned.value() != mask.value()) {
    SmallVector<Value> known = equalsOf(mask);
    equals.try_emplace(aligned.value(), known);
  }
  return aligned;
}

Expr Expander::again(ArrayRef<Expr> operands, function_ref<void(Operation *)> change) {
  Operation *op = builder.clone(*current);
  op->setLoc(builder.getLoc());
  for (auto [number, operand] : llvm::enumerate(operands))
    op->setOperand(number, operand.value());
  if (change)
    change(op);
  return finish(op);
}

Expr Expander::finish(Operation *op) {
  ShapeRule rule(shapes, op);
  FailureOr<Inferred> inferred = cast<TensorOp>(op).infer(rule);
  // Declared sizes can contradict each other in ways that only an expansion brings together. The op
  // has said so.
  if (failed(inferred) || rule.hasFailed()) {
    op->getResult(0).setType(succeeded(inferred) ? resultTypeOf(cast<TensorOp>(op), *inferred)
                                                 : op->getOperand(0).getType());
    shapes.fail();
    return of(op->getResult(0));
  }
  op->getResult(0).setType(resultTypeOf(cast<TensorOp>(op), *inferred));
  return of(builder.intern(op));
}

static Attribute realAttribute(Type dtype, double value) {
  if (isa<FloatType>(dtype))
    return FloatAttr::get(dtype, value);
  llvm::APSInt bits(dtype.getIntOrFloatBitWidth(), dtype.isUnsignedInteger() || dtype.isInteger(1));
  bool isExact = false;
  APFloat(value).convertToInteger(bits, APFloat::rmTowardZero, &isExact);
  return IntegerAttr::get(dtype, bits);
}

Expr Expander::number(Type dtype, double value) {
  if (auto complex = dyn_cast<ComplexType>(dtype))
    return number(complex.getElementType(), value).to(dtype);
  auto type = RankedTensorType::get({}, dtype);
  auto elements = DenseElementsAttr::get(type, realAttribute(dtype, value));
  Value &known = constants[elements];
  if (!known) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(builder.getBlock());
    known = ConstantOp::create(builder, type, elements);
  }
  return of(known);
}

Expr Expander::size(Index value) {
  if (std::optional<int64_t> known = value.constant())
    return number(builder.getI64Type(), static_cast<double>(*known));
  return make<FromSizeOp>(builder.getI64Type(), value.value(builder));
}

Expr Expander::iota(Type dtype, int64_t rank, int64_t axis, Index size) {
  Indices shape(rank, 1);
  shape[axis] = size;
  MixedList sizes(builder, shape);
  return make<IotaOp>(dtype, sizes.values, sizes.numbers, axis);
}

Expr Expander::check(Expr input, Expr holds, const Twine &message, ArrayRef<Index> values) {
  std::string text = escapeBraces(prefixFor(current->getLoc())) + "'weft." +
                     (userName(current) + "' op " + message).str();
  return make<CheckOp>(input.dtype(), input.broadcastTo(holds.shape()).value(), holds.value(),
                       valuesOf(builder, values), text);
}

SmallVector<Value> Expander::equalsOf(Expr mask) {
  auto known = equals.find(mask.value());
  return known == equals.end() ? SmallVector<Value>{mask.value()} : known->second;
}

Expr Expander::sameMask(Parts a, Parts b) {
  Expr first = a.mask ? a.mask : truth(true), second = b.mask ? b.mask : truth(true);
  if (a.isAllMasked() && b.isAllMasked())
    return first;
  SmallVector<Value> mine = equalsOf(first), theirs = equalsOf(second);
  auto includes = [](ArrayRef<Value> all, ArrayRef<Value> some) {
    return llvm::all_of(some, [&](Value value) { return llvm::is_contained(all, value); });
  };
  if (includes(mine, theirs))
    return a.mask;
  if (includes(theirs, mine))
    return b.mask;
  if (Expr known = checked.lookup({first.value(), second.value()}))
    return known;

  Indices shown = a.data.shape();
  shown.append(b.data.shape());
  // Along an axis over which both masks are broadcast, there may be no element.
  Expr holds = first == second;
  Index least = 1;
  Indices compared = holds.shape();
  for (const Indices &shape : {a.data.shape(), b.data.shape(), shapes.of(current->getResult(0))})
    for (auto [back, length] : llvm::enumerate(llvm::reverse(shape)))
      if (back >= compared.size() || compared.rbegin()[back].is(1))
        least = min(least, length);
  if (!least.is(1))
    holds = holds | (size(least) == 0);
  Expr mask = check(first, holds,
                    "masks differ between operands of shapes " + shapePlaceholders(a.data.rank()) +
                        " and " + shapePlaceholders(b.data.rank()),
                    shown);
  SetVector<Value> all(mine.begin(), mine.end());
  all.insert_range(theirs);
  equals[mask.value()].assign(all.begin(), all.end());
  checked[{first.value(), second.value()}] = checked[{second.value(), first.value()}] = mask;
  return mask;
}

} // namespace weft::ir
