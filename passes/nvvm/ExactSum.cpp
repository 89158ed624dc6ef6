#include "passes/nvvm/ExactSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace weft::ir::nvvm {

namespace {
/// Between floats and their exponents, which are integers of the same width.
struct Exponents {
  explicit Exponents(Scalar like)
      : builder(like.builder()), real(like.dtype()),
        type(builder.getIntegerType(real.getIntOrFloatBitWidth())),
        fractionBits(Scalar::constant(builder, type, real.isF64() ? 52 : 23)),
        bias(real.isF64() ? 1023 : 127) {}

  /// A power of two that is larger than `size`, which is not negative.
  Scalar above(Scalar size) const {
    Scalar bits(builder, type, builder.pure<arith::BitcastOp>(type, size.value()));
    return apply<arith::ShRUIOp>(bits, fractionBits) - (bias - 1);
  }
  Scalar power(Scalar exponent) const {
    Scalar bits = apply<arith::ShLIOp>(exponent + bias, fractionBits);
    return {builder, real, builder.pure<arith::BitcastOp>(real, bits.value())};
  }
  /// In two steps, since 2^exponent itself may be out of range.
  Scalar scale(Scalar value, Scalar exponent) const {
    Scalar half = apply<arith::ShRSIOp>(exponent, exponent.like(1));
    return value * power(half) * power(exponent - half);
  }

  Builder &builder;
  Type real, type;
  Scalar fractionBits;
  double bias;
};
} // namespace

static Scalars realParts(ArrayRef<Scalar> values) {
  return llvm::map_to_vector(partsOf(values), [&](Value part) {
    return Scalar(values[0].builder(), part.getType(), part);
  });
}

Scalars sumInAnyOrder(ArrayRef<Scalar> zeros, Terms terms) {
  if (isa<IntegerType>(zeros[0].dtype()))
    return terms(Scalars(zeros), [](ArrayRef<Scalar> own, Scalars sums) {
      for (auto [term, sum] : llvm::zip_equal(own, sums))
        sum = sum + term;
      return sums;
    });

  Builder &builder = zeros[0].builder();
  Scalars parts = realParts(zeros);
  size_t count = parts.size();
  Scalar none = Scalar::constant(builder, builder.getI64Type(), 0);
  // The highest term of each sum, the lowest of each, and how many there are. NaN wins both.
  Scalars bounds(2 * count, parts[0]);
  bounds.push_back(none);
  bounds = terms(bounds, [&](ArrayRef<Scalar> own, Scalars sofar) {
    for (auto [number, term] : llvm::enumerate(realParts(own))) {
      sofar[number] = apply<arith::MaximumFOp>(sofar[number], term);
      sofar[count + number] = apply<arith::MinimumFOp>(sofar[count + number], term);
    }
    sofar.back() = sofar.back() + 1;
    return sofar;
  });

  Exponents exponents(parts[0]);
  // What a term may use of a word, so that the sum of all of them has room.
  Scalar digits =
      apply<math::CountLeadingZerosOp>(bounds.back() | none.like(1)).to(exponents.type) - 1;
  Scalars sizes, shifts;
  for (size_t number : llvm::seq(count)) {
    sizes.push_back(abs(apply<arith::MaximumFOp>(bounds[number], -bounds[count + number])));
    shifts.push_back(digits - exponents.above(sizes.back()));
  }
  size_t words = exponents.real.isF64() ? 2 : 1;
  Scalars sums = terms(Scalars(count * words, none), [&](ArrayRef<Scalar> own, Scalars sofar) {
    for (auto [number, term] : llvm::enumerate(realParts(own))) {
      Scalar scaled = exponents.scale(term, shifts[number]);
      for (Scalar &sum : MutableArrayRef(sofar).slice(number * words, words)) {
        sum = sum + Scalar(builder, sum.dtype(),
                           builder.pure<arith::FPToSIOp>(sum.dtype(), scaled.value()));
        scaled = (scaled - trunc(scaled)) * exponents.power(digits);
      }
    }
    return sofar;
  });

  for (auto [number, part] : llvm::enumerate(parts)) {
    Scalar sum = sums[number * words].to(exponents.real);
    if (words == 2)
      sum = sum + sums[number * words + 1].to(exponents.real) * exponents.power(-digits);
    part = select(isFinite(sizes[number]), exponents.scale(sum, -shifts[number]),
                  bounds[number] + bounds[count + number]);
  }
  return fromParts(partsOf(parts), zeros);
}

} // namespace weft::ir::nvvm
