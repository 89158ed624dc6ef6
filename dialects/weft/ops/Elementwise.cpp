// What all elementwise ops share. Their own arithmetic is in their records.

#include "dialects/weft/Elementwise.h"

#include "dialects/weft/DTypes.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

static OperandRange valueOperands(Operation *op, TypeRule types) {
  return op->getOperands().drop_front(types.hasCondition ? 1 : 0);
}

/// Null where the operands have no common dtype.
static Type promotedType(Operation *op, TypeRule types) {
  Type common = commonType(valueOperands(op, types).getTypes());
  if (types.toFloat && isa_and_nonnull<IntegerType>(common))
    return Float32Type::get(op->getContext());
  return common;
}

static FailureOr<Type> resultType(Operation *op, TypeRule types) {
  auto dtypes = llvm::map_to_vector(op->getOperands(),
                                    [](Value operand) { return getElementTypeOrSelf(operand); });
  if (types.hasCondition && !dtypes[0].isInteger(1))
    return op->emitOpError() << "condition must have dtype i1, got " << dtypes[0];
  for (Type dtype : dtypes)
    if ((!types.takesBool && dtype.isInteger(1)) ||
        (!types.takesComplex && isa<ComplexType>(dtype)))
      return op->emitOpError() << "does not take dtype " << dtype;
  Type common = promotedType(op, types);
  if (!common)
    return op->emitOpError() << "operands must have a common dtype, got " << dtypes;
  if (types.gives == TypeRule::Bool)
    return Type(IntegerType::get(op->getContext(), 1));
  auto complex = dyn_cast<ComplexType>(common);
  return complex && types.gives == TypeRule::Real ? complex.getElementType() : common;
}

FailureOr<Inferred> inferElementwise(Operation *op, TypeRule types, ShapeRule &rule) {
  FailureOr<Type> dtype = resultType(op, types);
  if (failed(dtype))
    return failure();
  Indices shape;
  for (Value operand : op->getOperands())
    shape = rule.broadcast(shape, rule.shapes.of(operand));
  return Inferred{*dtype, shape};
}

SmallVector<Scalar> promotedOperands(Operation *op, TypeRule types, ElementSource &source,
                                     ArrayRef<Index> at) {
  Indices result = source.shapes.of(op->getResult(0));
  Type common = promotedType(op, types);
  SmallVector<Scalar> values;
  for (OpOperand &operand : op->getOpOperands()) {
    Scalar value = source.broadcastElement(operand.get(), result, at);
    if (!types.hasCondition)
      value = value.to(common).to(arithmeticType(common));
    else if (operand.getOperandNumber() > 0)
      value = value.to(common);
    values.push_back(value);
  }
  return values;
}

OpFoldResult foldNeutral(Operation *op, ArrayRef<Attribute> constants,
                         std::optional<double> neutral) {
  auto other = neutral ? dyn_cast_or_null<SplatElementsAttr>(constants[1]) : nullptr;
  Type dtype = getElementTypeOrSelf(op->getResult(0));
  if (!other || other.getNumElements() != 1 || isa<ComplexType>(dtype) ||
      isa<ComplexType>(other.getElementType()))
    return {};
  double value = 0;
  if (isa<FloatType>(other.getElementType()))
    value = other.getSplatValue<APFloat>().convertToDouble();
  else if (!other.getSplatValue<APInt>().isZero())
    value = other.getSplatValue<APInt>().isOne() ? 1 : NAN;
  // x + 0.0 is not x for x = -0.0.
  bool signMatches = isa<IntegerType>(dtype) || std::signbit(value) == std::signbit(*neutral);
  return value == *neutral && signMatches ? inputIfSameType(op) : nullptr;
}

} // namespace weft::ir
