// One element of a tensor, with operators that emit its arithmetic.
#pragma once

#include "dialects/scalar/Index.h"

namespace weft::ir {

/// Each operation rounds once, to the operands' dtype, which must be the same for all. An `f16` or
/// `bf16` is held as its 16 bits: convert it with `to` before any arithmetic.
class Scalar {
public:
  Scalar() = default;
  /// `dtype` is a tensor's element type. `imaginary` is for complex dtypes alone.
  Scalar(Builder &builder, mlir::Type dtype, mlir::Value value, mlir::Value imaginary = {})
      : owner(&builder), type(dtype), first(value), second(imaginary) {}
  Scalar(Builder &builder, Condition condition);

  /// `value`, converted to `dtype` as by `to`.
  static Scalar constant(Builder &builder, mlir::Type dtype, double value);
  /// The one value of the splat `elements`.
  static Scalar constant(Builder &builder, mlir::DenseElementsAttr elements);
  /// `index` as a float. With `isSmall` the caller vouches that it fits in 32 bits, and the
  /// conversion is a single vector instruction.
  static Scalar fromIndex(Builder &builder, Index index, mlir::Type dtype, bool isSmall);

  /// The type of `value()`, and of `imaginary()`, for a dtype.
  static mlir::Type partType(mlir::Type dtype);

  Builder &builder() const { return *owner; }
  mlir::Type dtype() const { return type; }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(type); }
  bool isComplex() const { return mlir::isa<mlir::ComplexType>(type); }
  bool isBool() const { return type.isInteger(1); }
  /// Bool counts.
  bool isUnsigned() const { return isBool() || type.isUnsignedInteger(); }
  mlir::Value value() const { return first; }
  mlir::Value imaginary() const { return second; }
  /// The value, then the imaginary part if there is one.
  llvm::SmallVector<mlir::Value, 2> parts() const;
  Scalar like(double value) const { return constant(*owner, type, value); }

  /// Converts as `weft.to` does.
  Scalar to(mlir::Type dtype) const;
  /// For a signed integer, or a float that is a whole number within 32 bits.
  Index toIndex() const;

private:
  Builder *owner = nullptr;
  mlir::Type type;
  mlir::Value first, second;
};

/// `f32` for `f16` and `bf16`, and any other dtype itself.
mlir::Type arithmeticType(mlir::Type dtype);

/// Emits `Op`, whose operands and result all have a's real dtype.
template <typename Op, typename... Rest>
Scalar apply(Scalar a, Rest... rest) {
  return {a.builder(), a.dtype(), a.builder().pure<Op>(a.value(), rest.value()...)};
}

Scalar realPart(Scalar complex);
Scalar imaginaryPart(Scalar complex);
Scalar makeComplex(Scalar real, Scalar imaginary);

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
/// For floats and complex numbers.
Scalar operator/(Scalar a, Scalar b);
Scalar operator-(Scalar a);
Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
/// For bools and integers.
Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar operator^(Scalar a, Scalar b);
Scalar operator~(Scalar a);

inline Scalar operator>(Scalar a, Scalar b) { return b < a; }
inline Scalar operator>=(Scalar a, Scalar b) { return b <= a; }
inline Scalar operator+(Scalar a, double b) { return a + a.like(b); }
inline Scalar operator-(Scalar a, double b) { return a - a.like(b); }
inline Scalar operator-(double a, Scalar b) { return b.like(a) - b; }
inline Scalar operator*(Scalar a, double b) { return a * a.like(b); }
inline Scalar operator/(Scalar a, double b) { return a / a.like(b); }
inline Scalar operator/(double a, Scalar b) { return b.like(a) / b; }
inline Scalar operator==(Scalar a, double b) { return a == a.like(b); }
inline Scalar operator!=(Scalar a, double b) { return a != a.like(b); }
inline Scalar operator>=(Scalar a, double b) { return a >= a.like(b); }
inline Scalar operator<(Scalar a, double b) { return a < a.like(b); }
inline Scalar operator>(Scalar a, double b) { return a > a.like(b); }

Scalar select(Scalar condition, Scalar a, Scalar b);
Scalar select(Condition condition, Scalar a, Scalar b);
Scalar abs(Scalar a);
/// NaN if either is.
Scalar maximum(Scalar a, Scalar b);
Scalar minimum(Scalar a, Scalar b);
/// Cheaper than the two above, but not for NaN: what a signalling one gives depends on the target.
Scalar saturate(Scalar a, Scalar low, Scalar high);
Scalar isNan(Scalar a);
Scalar isFinite(Scalar a);
/// For real numbers. True for -0.0.
Scalar signBit(Scalar a);
Scalar copySign(Scalar size, Scalar sign);
/// These four leave an integer as it is.
Scalar floor(Scalar a);
Scalar ceil(Scalar a);
Scalar trunc(Scalar a);
Scalar roundEven(Scalar a);
/// a * b + c, rounded once where the target can and twice elsewhere.
Scalar multiplyAdd(Scalar a, Scalar b, Scalar c);
/// a * b + c for a sum that cancels: the product keeps all its digits on every target, at a cost
/// where there is no such instruction. No operand or product may be within 2^-26 of overflow.
Scalar fusedMultiplyAdd(Scalar a, Scalar b, Scalar c);
/// The attribute that marks its `math.fma`.
inline constexpr llvm::StringLiteral mustFuse = "must_fuse";

} // namespace weft::ir
