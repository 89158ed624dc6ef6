#include "dialects/scalar/math/Format.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

Scalar fromBits(Scalar bits, Type dtype) {
  Builder &builder = bits.builder();
  return {builder, dtype, builder.pure<arith::BitcastOp>(Scalar::partType(dtype), bits.value())};
}

Scalar bitsOf(Scalar x) {
  return fromBits(x, x.builder().getIntegerType(x.dtype().getIntOrFloatBitWidth(), false));
}

Scalar integerLike(Scalar like, uint64_t value) {
  Builder &builder = like.builder();
  return {builder, like.dtype(),
          builder.integer(like.value().getType(), static_cast<int64_t>(value))};
}

Scalar operator<<(Scalar bits, Scalar count) { return apply<arith::ShLIOp>(bits, count); }
Scalar operator>>(Scalar bits, Scalar count) { return apply<arith::ShRUIOp>(bits, count); }

Scalar smallToFloat(Scalar bits, Type dtype) {
  Scalar shift = byFormat(fromBits(bits, dtype), 0x1p23, 0x1p52);
  return fromBits(bits | bitsOf(shift), dtype) - shift;
}

Scalar flipSign(Scalar x, Scalar sign) {
  return fromBits(bitsOf(x) ^ (bitsOf(sign) & bitsOf(x.like(-0.0))), x.dtype());
}

Whole::Whole(Scalar x, double factor, int offset) {
  Scalar shift = x.like(std::ldexp(1.5, fractionBits(x)) + offset);
  Scalar sum = factor == 1 ? x + shift : multiplyAdd(x, x.like(factor), shift);
  value = sum - shift;
  bits = bitsOf(sum);
}

Scalar powerOfTwo(Scalar bits, Type dtype) {
  return fromBits(bits << fractionBits(fromBits(bits, dtype)), dtype);
}

Scalar scaleTwice(Scalar x, Scalar bits) {
  Scalar half = bits >> 1;
  return x * powerOfTwo(half, x.dtype()) * powerOfTwo(bits - half, x.dtype());
}

Decomposed decompose(Scalar x, double low) {
  int fraction = fractionBits(x), bias = exponentBias(x);
  Scalar isSubnormal = x < std::ldexp(1.0, 1 - bias);
  Scalar normal = select(isSubnormal, x * std::ldexp(1.0, fraction), x);
  // The sum carries into the exponent where the significand reaches 2 low.
  Scalar lowest = bitsOf(x.like(low));
  Scalar bits = bitsOf(normal) + (bitsOf(x.like(1)) - lowest);
  return {fromBits(lowBits(bits, fraction) + lowest, x.dtype()),
          smallToFloat(bits >> fraction, x.dtype()) -
              select(isSubnormal, x.like(bias + fraction), x.like(bias))};
}

Scalar Table::operator()(Scalar x) const {
  Scalar sum = x.like(of(x).back());
  for (double coefficient : llvm::reverse(ArrayRef(of(x)).drop_back()))
    sum = multiplyAdd(sum, x, x.like(coefficient));
  return sum;
}

} // namespace weft::ir
