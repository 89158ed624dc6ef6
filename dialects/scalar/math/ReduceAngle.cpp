// The remainder of any float by pi / 2, to more digits than the float has.

#include "dialects/scalar/Rare.h"
#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Cores.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

/// Each 32-bit word is held in a u64, so that a product of two fits. The highest comes first.
using Words = llvm::SmallVector<Scalar>;

/// `count` words of 2 / pi, from the bit `offset` on. Selects pick them, as a barrel shifter does,
/// because few targets can look a vector up in memory. `offset` is under 32 << stages.
static Words windowOfTwoOverPi(Scalar offset, size_t count, int stages) {
  Words words;
  for (uint32_t word : llvm::ArrayRef(tables::twoOverPi).take_front(count + (1U << stages)))
    words.push_back(offset.like(word));
  for (size_t step = size_t{1} << (stages - 1); step > 0; step /= 2) {
    Scalar stays = (offset & integerLike(offset, 32 * step)) == 0;
    for (size_t i = 0; i + step < words.size(); ++i)
      words[i] = select(stays, words[i], words[i + step]);
    words.pop_back_n(step);
  }
  for (size_t i = 0; i < count; ++i)
    words[i] = (((words[i] << 32) | words[i + 1]) << lowBits(offset, 5)) >> 32;
  words.pop_back();
  return words;
}

/// The low words of a * b, as many as `a` has.
static Words wrappingProduct(const Words &a, const Words &b) {
  Scalar zero = a[0].like(0);
  Words product(a.size(), zero);
  for (auto [place, factor] : llvm::enumerate(llvm::reverse(b))) {
    Scalar carry = zero;
    for (size_t i = a.size(); i-- > place;) {
      Scalar sum = a[i] * factor + product[i - place] + carry;
      product[i - place] = lowBits(sum, 32);
      carry = sum >> 32;
    }
  }
  return product;
}

/// Payne and Hanek's method. x is a whole number times 2^e, so the bits of 2 / pi that are worth
/// 2^(2 - e) or more add whole turns, and are left out.
static ReducedAngle reduceHugeAngle(Scalar x) {
  mlir::Type f64 = x.builder().getF64Type(), u64 = x.builder().getIntegerType(64, false);
  bool isSingle = x.dtype().isF32();
  int fraction = fractionBits(x);
  Scalar bits = bitsOf(x).to(u64);
  Scalar significand = lowBits(bits, fraction) | bits.like(std::ldexp(1.0, fraction));
  Scalar offset = (bits >> fraction) - (exponentBias(x) + fraction - 30);
  // No f32 is within 2^-30 of a multiple of pi / 2, and no f64 within 2^-62. That sets the words.
  Words window = isSingle ? windowOfTwoOverPi(offset, 3, 3) : windowOfTwoOverPi(offset, 6, 5);
  Words turns = wrappingProduct(
      window, isSingle ? Words{significand} : Words{significand >> 32, lowBits(significand, 32)});

  // The first two bits count quadrants. Half of one is added and taken off, to round.
  Scalar first = turns[0] + 0x1p29;
  Scalar start = (smallToFloat(lowBits(first, 30), f64) - 0x1p29) * 0x1p-30;
  Pair rest = {start, start.like(0)};
  for (size_t i = 1; i < turns.size(); ++i) {
    Scalar part = smallToFloat(turns[i], f64) * std::ldexp(0x1p-30, -32 * static_cast<int>(i));
    Pair sum = orderedSum(rest.high, part);
    rest = {sum.high, rest.low + sum.low};
  }
  rest = rest * Pair::constant(tables::halfPi, start);
  Scalar high = rest.high.to(x.dtype());
  return {(first >> 30).to(bitsOf(x).dtype()),
          {high, (rest.high - high.to(f64) + rest.low).to(x.dtype())}};
}

ReducedAngle reduceAngle(Scalar x) {
  Whole n(x, 2 * std::numbers::inv_pi);
  auto part = [&](size_t index) { return -tables::halfPi.at(index, x); };
  Scalar exact = fusedMultiplyAdd(n.value, part(0), x);
  Scalar high = fusedMultiplyAdd(n.value, part(1), exact);
  Scalar low = multiplyAdd(n.value, part(2), fusedMultiplyAdd(n.value, part(1), exact - high));

  Scalar isHuge = (x > byFormat(x, 0x1p17, 0x1p32)) & (x < INFINITY);
  ReducedAngle huge = reduceHugeAngle(x);
  return {rarely(isHuge, huge.quadrant, n.bits),
          {rarely(isHuge, huge.rest.high, high), rarely(isHuge, huge.rest.low, low)}};
}

} // namespace weft::ir
