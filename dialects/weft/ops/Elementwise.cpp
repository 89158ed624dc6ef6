// What all elementwise ops share. Their own arithmetic is in their records.

#include "dialects/weft/Elementwise.h"

#include "dialects/scalar/math/Elementary.h"
#include "dialects/scalar/math/Special.h"
#include "dialects/weft/DTypes.h"

#include <cfloat>
#include <cmath>

using namespace mlir;

namespace weft::ir {

static OperandRange valueOperands(Operation *op, TypeRule types) {
  return op->getOperands().drop_front(types.hasCondition ? 1 : 0);
}

/// Null where the operands have no common dtype.
static Type promotedType(Operation *op, TypeRule types) {
  Type common = commonType(valueOperands(op, types).getTypes());
  if (types.computes == TypeRule::AsFloat && isa_and_nonnull<IntegerType>(common))
    return Float32Type::get(op->getContext());
  if (types.computes == TypeRule::AsNumber && common && common.isInteger(1))
    return IntegerType::get(op->getContext(), 64);
  return common;
}

static LogicalResult verifyKind(Operation *op, TypeRule types, Type dtype) {
  int kind = dtype.isInteger(1)        ? TypeRule::Bools
             : isa<IntegerType>(dtype) ? TypeRule::Integers
             : isa<FloatType>(dtype)   ? TypeRule::Floats
                                       : TypeRule::Complexes;
  if (types.takes & kind)
    return success();
  SmallVector<StringRef> taken;
  for (auto [bit, name] :
       llvm::enumerate(std::array{"bools", "integers", "floats", "complex numbers"}))
    if (types.takes & (1 << bit))
      taken.push_back(name);
  StringRef last = taken.pop_back_val();
  return op->emitOpError() << "does not take dtype " << dtype << ", only "
                           << llvm::join(taken, ", ") << (taken.empty() ? "" : " and ") << last;
}

static bool isWholeUpTo(FloatAttr number, double limit) {
  return number.getValue().isInteger() && std::abs(number.getValueAsDouble()) <= limit;
}

static LogicalResult refuse(Operation *op, StringRef rule, Type dtype, FloatAttr number) {
  return op->emitOpError() << rule << " for dtype " << dtype << ", got "
                           << llvm::formatv("{0}", number.getValue()).str();
}

LogicalResult verifyAlpha(Operation *op, Type dtype) {
  auto alpha = op->getAttrOfType<FloatAttr>("alpha");
  if (alpha && isa<IntegerType>(dtype) && !isWholeUpTo(alpha, std::nextafter(0x1p63, 0)))
    return refuse(op, "alpha must be a whole number within 64 bits", dtype, alpha);
  return success();
}

LogicalResult verifyDecimals(Operation *op, Type dtype) {
  auto decimals = op->getAttrOfType<FloatAttr>("decimals");
  // Beyond these, the power of ten is not finite.
  int most = isa<IntegerType>(dtype) ? 0 : dtype.isF64() ? DBL_MAX_10_EXP : FLT_MAX_10_EXP;
  if (!decimals || isWholeUpTo(decimals, most))
    return success();
  std::string range = llvm::formatv("decimals must be a whole number from -{0} to {0}", most);
  return refuse(op, most == 0 ? "decimals must be 0" : range, dtype, decimals);
}

LogicalResult verifyOrder(Operation *op, Type) {
  auto order = op->getAttrOfType<FloatAttr>("order");
  if (order && (!isWholeUpTo(order, highestPolygamma) || order.getValueAsDouble() < 1))
    return op->emitOpError() << "order must be a whole number from 1 to " << highestPolygamma
                             << ", got " << llvm::formatv("{0}", order.getValue()).str();
  return success();
}

static FailureOr<Type> resultType(Operation *op, TypeRule types, OptionRule options) {
  auto dtypes = llvm::map_to_vector(op->getOperands(),
                                    [](Value operand) { return getElementTypeOrSelf(operand); });
  if (types.hasCondition && !dtypes[0].isInteger(1))
    return op->emitOpError() << "condition must have dtype i1, got " << dtypes[0];
  for (Type dtype : dtypes)
    if (types.checksEach && failed(verifyKind(op, types, dtype)))
      return failure();
  Type common = promotedType(op, types);
  if (!common)
    return op->emitOpError() << "operands must have a common dtype, got " << dtypes;
  if (failed(verifyKind(op, types, common)) || (options && failed(options(op, common))))
    return failure();
  if (types.gives == TypeRule::Bool)
    return Type(IntegerType::get(op->getContext(), 1));
  auto complex = dyn_cast<ComplexType>(common);
  return complex && types.gives == TypeRule::Real ? complex.getElementType() : common;
}

FailureOr<Inferred> inferElementwise(Operation *op, TypeRule types, OptionRule options,
                                     ShapeRule &rule) {
  FailureOr<Type> dtype = resultType(op, types, options);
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
    if (!types.hasCondition || operand.getOperandNumber() > 0)
      value = value.to(common);
    values.push_back(types.computes == TypeRule::Unwidened ? value
                                                           : value.to(arithmeticType(common)));
  }
  return values;
}

bool isShortPower(Value exponent) {
  SplatElementsAttr constant;
  if (!matchPattern(exponent, m_Constant(&constant)) || isa<ComplexType>(constant.getElementType()))
    return false;
  return llvm::is_contained(shortExponents,
                            isa<FloatType>(constant.getElementType())
                                ? constant.getSplatValue<APFloat>().convertToDouble()
                                : constant.getSplatValue<APInt>().signedRoundToDouble());
}

Scalar scaled(Scalar y, std::optional<double> alpha) {
  if (!alpha)
    return y;
  if (y.isComplex())
    return makeComplex(realPart(y) * *alpha, imaginaryPart(y) * *alpha);
  if (y.isFloat())
    return y * *alpha;
  return y * Scalar::constant(y.builder(), y.builder().getI64Type(), *alpha).to(y.dtype());
}

OpFoldResult foldNeutral(Operation *op, ArrayRef<Attribute> constants,
                         std::optional<double> neutral) {
  bool canFold = neutral && !op->hasAttr("alpha");
  auto other = canFold ? dyn_cast_or_null<SplatElementsAttr>(constants[1]) : nullptr;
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
