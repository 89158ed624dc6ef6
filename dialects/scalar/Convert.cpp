// Conversion of a Scalar from any dtype to any other.

#include "dialects/scalar/Scalar.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

static unsigned widthOf(Type type) { return type.getIntOrFloatBitWidth(); }
static bool hasSign(Type integer) { return !integer.isUnsignedInteger() && !integer.isInteger(1); }

template <typename Op>
static Scalar castTo(Scalar from, Type dtype) {
  return {from.builder(), dtype, from.builder().pure<Op>(Scalar::partType(dtype), from.value())};
}

static Scalar bits(Builder &builder, Type dtype, int64_t value) {
  return {builder, dtype, builder.integer(Scalar::partType(dtype), value)};
}

template <typename Op>
static Scalar shift(Scalar integer, int64_t amount) {
  Builder &builder = integer.builder();
  Value count = bits(builder, integer.dtype(), amount).value();
  return {builder, integer.dtype(), builder.pure<Op>(integer.value(), count)};
}

static Scalar resizeInteger(Scalar from, Type dtype) {
  if (widthOf(dtype) == widthOf(from.dtype()))
    return {from.builder(), dtype, from.value()};
  if (widthOf(dtype) < widthOf(from.dtype()))
    return castTo<arith::TruncIOp>(from, dtype);
  return hasSign(from.dtype()) ? castTo<arith::ExtSIOp>(from, dtype)
                               : castTo<arith::ExtUIOp>(from, dtype);
}

static Scalar integerToFloat(Scalar from, Type dtype) {
  if (widthOf(from.dtype()) < 32)
    from = resizeInteger(from, from.builder().getI32Type());
  return hasSign(from.dtype()) ? castTo<arith::SIToFPOp>(from, dtype)
                               : castTo<arith::UIToFPOp>(from, dtype);
}

static Scalar floatToInteger(Scalar from, Type dtype) {
  Builder &builder = from.builder();
  int valueBits = static_cast<int>(widthOf(dtype)) - (hasSign(dtype) ? 1 : 0);
  double beyond = std::ldexp(1.0, valueBits);
  Scalar lowest = from.like(hasSign(dtype) ? -beyond : 0);
  from = select(isNan(from), from.like(0), from);
  if (widthOf(dtype) < 32) {
    Scalar clamped = saturate(from, lowest, from.like(beyond - 1));
    return resizeInteger(castTo<arith::FPToSIOp>(clamped, builder.getI32Type()), dtype);
  }
  // The largest integer is not always a float, so it cannot be the bound of a clamp.
  Scalar overflows = from >= from.like(beyond);
  Scalar safe = select(overflows, lowest, select(from > lowest, from, lowest));
  Scalar converted =
      hasSign(dtype) ? castTo<arith::FPToSIOp>(safe, dtype) : castTo<arith::FPToUIOp>(safe, dtype);
  auto largest = static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(valueBits));
  return select(overflows, bits(builder, dtype, largest), converted);
}

/// An `f32` that rounds to the same 16-bit float as `from` does. Rounding to odd keeps, in the
/// last bit, whether anything was lost, so the second rounding cannot take a near tie for a tie.
static Scalar roundToOdd(Scalar from) {
  Builder &builder = from.builder();
  Type f32 = builder.getF32Type(), f64 = builder.getF64Type(), i32 = builder.getI32Type();
  if (from.dtype().isF32() || widthOf(from.dtype()) <= 16)
    return from.to(f32);
  if (from.dtype().isInteger(64)) {
    Scalar low = bits(builder, from.dtype(), 0x7ff);
    Scalar sticky = (from | ((from & low) + low)) & bits(builder, from.dtype(), ~int64_t{0x7ff});
    from = select(abs(from.to(f64)) < 0x1p53, from, sticky);
  }
  Scalar exact = from.to(f64);
  Scalar nearest = exact.to(f32);
  Scalar back = nearest.to(f64);
  Scalar roundedAway = abs(back) > abs(exact);
  Scalar truncated = castTo<arith::BitcastOp>(nearest, i32) - roundedAway.to(i32);
  Scalar inexact = roundedAway | (abs(back) < abs(exact));
  return castTo<arith::BitcastOp>(truncated | inexact.to(i32), f32);
}

static Scalar narrowToHalf(Scalar single, Type dtype) {
  Builder &builder = single.builder();
  Type i32 = builder.getI32Type();
  if (dtype.isF16()) {
    Value half = builder.pure<arith::TruncFOp>(dtype, single.value());
    return {builder, dtype, builder.pure<arith::BitcastOp>(builder.getI16Type(), half)};
  }
  Scalar all = castTo<arith::BitcastOp>(single, i32);
  Scalar upper = shift<arith::ShRUIOp>(all, 16);
  Scalar rounded = all + bits(builder, i32, 0x7fff) + (upper & bits(builder, i32, 1));
  Scalar quietNan = upper | bits(builder, i32, 0x40);
  return castTo<arith::TruncIOp>(
      select(isNan(single), quietNan, shift<arith::ShRUIOp>(rounded, 16)), dtype);
}

static Scalar widenHalf(Scalar half) {
  Builder &builder = half.builder();
  Type f32 = builder.getF32Type();
  if (half.dtype().isF16()) {
    Value value = builder.pure<arith::BitcastOp>(half.dtype(), half.value());
    return {builder, f32, builder.pure<arith::ExtFOp>(f32, value)};
  }
  Scalar wide = castTo<arith::ExtUIOp>(half, builder.getI32Type());
  return castTo<arith::BitcastOp>(shift<arith::ShLIOp>(wide, 16), f32);
}

Scalar Scalar::to(Type dtype) const {
  if (dtype == type)
    return *this;
  if (arithmeticType(type) != type)
    return widenHalf(*this).to(dtype);
  if (dtype.isInteger(1))
    return *this != like(0);
  if (auto complex = dyn_cast<ComplexType>(dtype)) {
    Type part = complex.getElementType();
    return makeComplex(to(part),
                       second ? imaginaryPart(*this).to(part) : constant(*owner, part, 0));
  }
  if (second)
    return realPart(*this).to(dtype);
  if (arithmeticType(dtype) != dtype)
    return narrowToHalf(roundToOdd(*this), dtype);
  if (isa<IntegerType>(type))
    return isa<IntegerType>(dtype) ? resizeInteger(*this, dtype) : integerToFloat(*this, dtype);
  if (isa<IntegerType>(dtype))
    return floatToInteger(*this, dtype);
  if (dtype.isF64())
    return castTo<arith::ExtFOp>(*this, dtype);
  // MLIR folds only the narrowings that are exact.
  if (APFloat known(0.0); matchPattern(first, m_ConstantFloat(&known)))
    return constant(*owner, dtype, known.convertToDouble());
  return castTo<arith::TruncFOp>(*this, dtype);
}

} // namespace weft::ir
