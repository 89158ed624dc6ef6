#include "dialects/scalar/Scalar.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace weft::ir {

static Scalar compare(Scalar a, Scalar b, CmpFPredicate floats, CmpIPredicate withSign,
                      CmpIPredicate withoutSign) {
  Builder &builder = a.builder();
  Value result = a.isFloat() ? builder.pure<arith::CmpFOp>(floats, a.value(), b.value())
                             : builder.pure<arith::CmpIOp>(a.isUnsigned() ? withoutSign : withSign,
                                                           a.value(), b.value());
  return {builder, result.getType(), result};
}

Type arithmeticType(Type dtype) {
  return dtype.isF16() || dtype.isBF16() ? Float32Type::get(dtype.getContext()) : dtype;
}

Type Scalar::partType(Type dtype) {
  if (auto complex = dyn_cast<ComplexType>(dtype))
    return complex.getElementType();
  if (dtype.isF32() || dtype.isF64())
    return dtype;
  return IntegerType::get(dtype.getContext(), dtype.getIntOrFloatBitWidth());
}

Scalar::Scalar(Builder &builder, Condition condition)
    : Scalar(builder, builder.getI1Type(), condition.value(builder)) {}

Scalar Scalar::constant(Builder &builder, Type dtype, double value) {
  Type exact = dtype.isF32() ? dtype : builder.getF64Type();
  return Scalar(builder, exact, builder.real(exact, value)).to(dtype);
}

Scalar Scalar::constant(Builder &builder, DenseElementsAttr elements) {
  Type dtype = elements.getElementType();
  Type part = partType(dtype);
  auto real = [&](const APFloat &value) {
    if (isa<FloatType>(part))
      return builder.constant(builder.getFloatAttr(part, value));
    return builder.constant(builder.getIntegerAttr(part, value.bitcastToAPInt()));
  };
  if (isa<ComplexType>(dtype)) {
    auto value = *elements.value_begin<std::complex<APFloat>>();
    return {builder, dtype, real(value.real()), real(value.imag())};
  }
  if (isa<FloatType>(dtype))
    return {builder, dtype, real(elements.getSplatValue<APFloat>())};
  return {builder, dtype,
          builder.constant(builder.getIntegerAttr(part, elements.getSplatValue<APInt>()))};
}

Scalar Scalar::fromIndex(Builder &builder, Index index, Type dtype, bool isSmall) {
  Type integer = builder.getIntegerType(isSmall ? 32 : 64);
  Value value = builder.pure<arith::IndexCastOp>(integer, index.value(builder));
  return Scalar(builder, integer, value).to(dtype);
}

Index Scalar::toIndex() const {
  Value integer = isFloat() ? owner->pure<arith::FPToSIOp>(owner->getI32Type(), first) : first;
  return {*owner, owner->pure<arith::IndexCastOp>(owner->getIndexType(), integer)};
}

SmallVector<Value, 2> Scalar::parts() const {
  if (second)
    return {first, second};
  return {first};
}

Scalar realPart(Scalar complex) {
  return {complex.builder(), complex.value().getType(), complex.value()};
}

Scalar imaginaryPart(Scalar complex) {
  return {complex.builder(), complex.value().getType(), complex.imaginary()};
}

Scalar makeComplex(Scalar real, Scalar imaginary) {
  return {real.builder(), ComplexType::get(real.dtype()), real.value(), imaginary.value()};
}

Scalar operator+(Scalar a, Scalar b) {
  if (a.isComplex())
    return makeComplex(realPart(a) + realPart(b), imaginaryPart(a) + imaginaryPart(b));
  if (a.isBool())
    return a | b;
  return a.isFloat() ? apply<arith::AddFOp>(a, b) : apply<arith::AddIOp>(a, b);
}

Scalar operator-(Scalar a, Scalar b) {
  if (a.isComplex())
    return makeComplex(realPart(a) - realPart(b), imaginaryPart(a) - imaginaryPart(b));
  return a.isFloat() ? apply<arith::SubFOp>(a, b) : apply<arith::SubIOp>(a, b);
}

Scalar operator*(Scalar a, Scalar b) {
  if (a.isComplex())
    return makeComplex(realPart(a) * realPart(b) - imaginaryPart(a) * imaginaryPart(b),
                       realPart(a) * imaginaryPart(b) + imaginaryPart(a) * realPart(b));
  return a.isFloat() ? apply<arith::MulFOp>(a, b) : apply<arith::MulIOp>(a, b);
}

/// Smith's method, which does not square the divisor's parts and so does not overflow early.
static Scalar divideComplex(Scalar dividend, Scalar divisor) {
  Scalar a = realPart(dividend), b = imaginaryPart(dividend);
  Scalar c = realPart(divisor), d = imaginaryPart(divisor);
  Scalar realIsLarger = abs(c) >= abs(d);
  Scalar large = select(realIsLarger, c, d), small = select(realIsLarger, d, c);
  Scalar ratio = small / large;
  Scalar scale = large + small * ratio;
  Scalar real = select(realIsLarger, a + b * ratio, a * ratio + b) / scale;
  Scalar imaginary = select(realIsLarger, b - a * ratio, b * ratio - a) / scale;
  return select(divisor == divisor.like(0), makeComplex(a / abs(c), b / abs(d)),
                makeComplex(real, imaginary));
}

Scalar operator/(Scalar a, Scalar b) {
  return a.isComplex() ? divideComplex(a, b) : apply<arith::DivFOp>(a, b);
}

Scalar operator-(Scalar a) {
  if (a.isComplex())
    return makeComplex(-realPart(a), -imaginaryPart(a));
  return a.isFloat() ? apply<arith::NegFOp>(a) : a.like(0) - a;
}

Scalar operator==(Scalar a, Scalar b) {
  if (a.isComplex())
    return (realPart(a) == realPart(b)) & (imaginaryPart(a) == imaginaryPart(b));
  return compare(a, b, CmpFPredicate::OEQ, CmpIPredicate::eq, CmpIPredicate::eq);
}

Scalar operator!=(Scalar a, Scalar b) {
  if (a.isComplex())
    return (realPart(a) != realPart(b)) | (imaginaryPart(a) != imaginaryPart(b));
  return compare(a, b, CmpFPredicate::UNE, CmpIPredicate::ne, CmpIPredicate::ne);
}

Scalar operator<(Scalar a, Scalar b) {
  return compare(a, b, CmpFPredicate::OLT, CmpIPredicate::slt, CmpIPredicate::ult);
}

Scalar operator<=(Scalar a, Scalar b) {
  return compare(a, b, CmpFPredicate::OLE, CmpIPredicate::sle, CmpIPredicate::ule);
}

Scalar operator&(Scalar a, Scalar b) { return apply<arith::AndIOp>(a, b); }
Scalar operator|(Scalar a, Scalar b) { return apply<arith::OrIOp>(a, b); }
Scalar operator^(Scalar a, Scalar b) { return apply<arith::XOrIOp>(a, b); }

Scalar operator~(Scalar a) {
  return a ^ Scalar(a.builder(), a.dtype(), a.builder().integer(a.value().getType(), -1));
}

Scalar select(Scalar condition, Scalar a, Scalar b) {
  if (a.isComplex())
    return makeComplex(select(condition, realPart(a), realPart(b)),
                       select(condition, imaginaryPart(a), imaginaryPart(b)));
  Builder &builder = a.builder();
  return {builder, a.dtype(),
          builder.pure<arith::SelectOp>(condition.value(), a.value(), b.value())};
}

Scalar select(Condition condition, Scalar a, Scalar b) {
  return select(Scalar(a.builder(), condition), a, b);
}

static Scalar hypotenuse(Scalar x, Scalar y) {
  Scalar large = maximum(abs(x), abs(y)), small = minimum(abs(x), abs(y));
  Scalar ratio = small / large;
  Scalar length = large * apply<math::SqrtOp>(ratio * ratio + 1);
  Scalar infinity = x.like(INFINITY);
  return select((abs(x) == infinity) | (abs(y) == infinity), infinity,
                select(large == x.like(0), large, length));
}

Scalar abs(Scalar a) {
  if (a.isComplex())
    return hypotenuse(realPart(a), imaginaryPart(a));
  if (a.isFloat())
    return apply<math::AbsFOp>(a);
  return a.isUnsigned() ? a : select(a < 0, -a, a);
}

// A select on one comparison is a single max or min instruction on x86, and gives `a` for a NaN
// in either. Only a NaN in `b` needs the second select, which folds away for a constant.
Scalar maximum(Scalar a, Scalar b) { return select(isNan(b), b, select(b > a, b, a)); }
Scalar minimum(Scalar a, Scalar b) { return select(isNan(b), b, select(b < a, b, a)); }

Scalar saturate(Scalar a, Scalar low, Scalar high) {
  Scalar raised = select(a > low, a, low);
  return select(raised < high, raised, high);
}

Scalar isNan(Scalar a) { return a != a; }
Scalar isFinite(Scalar a) { return abs(a) < INFINITY; }

Scalar signBit(Scalar a) {
  if (!a.isFloat())
    return a < 0;
  Builder &builder = a.builder();
  Type integer = builder.getIntegerType(a.dtype().getIntOrFloatBitWidth());
  return Scalar(builder, integer, builder.pure<arith::BitcastOp>(integer, a.value())) < 0;
}

Scalar copySign(Scalar size, Scalar sign) { return apply<math::CopySignOp>(size, sign); }
Scalar floor(Scalar a) { return a.isFloat() ? apply<math::FloorOp>(a) : a; }
Scalar ceil(Scalar a) { return a.isFloat() ? apply<math::CeilOp>(a) : a; }
Scalar trunc(Scalar a) { return a.isFloat() ? apply<math::TruncOp>(a) : a; }
Scalar roundEven(Scalar a) { return a.isFloat() ? apply<math::RoundEvenOp>(a) : a; }
Scalar multiplyAdd(Scalar a, Scalar b, Scalar c) { return apply<math::FmaOp>(a, b, c); }

Scalar fusedMultiplyAdd(Scalar a, Scalar b, Scalar c) {
  Builder &builder = a.builder();
  NamedAttribute mark = builder.getNamedAttr(mustFuse, builder.getUnitAttr());
  return {builder, a.dtype(),
          builder.pure<math::FmaOp>(TypeRange(a.dtype()),
                                    ValueRange{a.value(), b.value(), c.value()}, ArrayRef(mark))};
}

} // namespace weft::ir
