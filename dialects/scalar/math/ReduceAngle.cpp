// The remainder of any float by pi / 2, to more digits than the float has.

#include "dialects/scalar/Rare.h"
#include "dialects/scalar/math/Coefficients.h"
#include "dialects/scalar/math/Cores.h"

#include <cmath>
#include <numbers>

namespace weft::ir {

/// A long number, highest word first. Each word fills half of an unsigned integer as wide as the
/// float, so a product of two fits, and a vector has as many lanes as on the usual path.
using Words = llvm::SmallVector<Scalar>;

/// No f32 is within 2^-30 of a multiple of pi / 2, and no f64 within 2^-62. Even then, six words
/// leave 15 bits more than the float has.
static constexpr size_t wordCount = 6;

static int wordBits(Scalar like) { return like.dtype().getIntOrFloatBitWidth() == 32 ? 16 : 32; }

/// The words of 2 / pi from the bit `offset` on, which is less than the square of a word's bits.
/// Selects pick them, as in a barrel shifter, because few targets can look a vector up in memory.
static Words windowOfTwoOverPi(Scalar offset) {
  int bits = wordBits(offset);
  Words words;
  for (int at = 0; words.size() < wordCount + bits; at += bits)
    words.push_back(
        lowBits(offset.like(tables::twoOverPi[at / 32] >> (32 - bits - at % 32)), bits));
  for (size_t step = bits / 2; step > 0; step /= 2) {
    Scalar stays = (offset & integerLike(offset, bits * step)) == 0;
    for (size_t i = 0; i + step < words.size(); ++i)
      words[i] = select(stays, words[i], words[i + step]);
    words.pop_back_n(step);
  }
  Scalar withinWord = offset & offset.like(bits - 1);
  for (size_t i = 0; i < wordCount; ++i)
    words[i] = (((words[i] << bits) | words[i + 1]) << withinWord) >> bits;
  words.pop_back();
  return words;
}

/// The low words of a * b, as many as `a` has.
static Words wrappingProduct(const Words &a, Scalar b) {
  int bits = wordBits(b);
  Words product(a.size(), b.like(0));
  for (size_t place : {0, 1}) {
    Scalar factor = place == 0 ? lowBits(b, bits) : b >> bits, carry = b.like(0);
    for (size_t i = a.size(); i-- > place;) {
      Scalar sum = a[i] * factor + product[i - place] + carry;
      product[i - place] = lowBits(sum, bits);
      carry = sum >> bits;
    }
  }
  return product;
}

/// Payne and Hanek's method. x is a whole number times 2^e, so the bits of 2 / pi that are worth
/// 2^(2 - e) or more add whole turns, and are left out.
static ReducedAngle reduceHugeAngle(Scalar x) {
  int fraction = fractionBits(x), bits = wordBits(x);
  Scalar significand = lowBits(bitsOf(x), fraction) + std::ldexp(1.0, fraction);
  Scalar offset = (bitsOf(x) >> fraction) - (exponentBias(x) + fraction - 30);
  Words turns = wrappingProduct(windowOfTwoOverPi(offset), significand);

  // The first two bits count quadrants. Half of one is added and taken off, to round.
  double unit = std::ldexp(1.0, 2 - bits);
  Scalar first = turns[0] + 0.5 / unit;
  Pair rest = {smallToFloat(lowBits(first, bits - 2), x.dtype()) * unit - 0.5, x.like(0)};
  for (Scalar word : llvm::drop_begin(turns)) {
    unit = std::ldexp(unit, -bits);
    Pair sum = orderedSum(rest.high, smallToFloat(word, x.dtype()) * unit);
    rest = {sum.high, rest.low + sum.low};
  }
  return {first >> (bits - 2), rest * Pair::constant(tables::halfPi, x)};
}

ReducedAngle reduceAngle(Scalar x) {
  Whole n(x, 2 * std::numbers::inv_pi);
  auto part = [&](size_t index) { return -tables::halfPi.at(index, x); };
  Pair second = exactProduct(n.value, part(1));
  // The first term is exact. Even where it is the smaller, its last place is the larger.
  auto [high, lost] = orderedSum(fusedMultiplyAdd(n.value, part(0), x), second.high);
  Scalar low = multiplyAdd(n.value, part(2), second.low) + lost;

  Scalar isHuge = (x > byFormat(x, 0x1p17, 0x1p32)) & (x < INFINITY);
  ReducedAngle huge = reduceHugeAngle(x);
  return {rarely(isHuge, huge.quadrant, n.bits),
          {rarely(isHuge, huge.rest.high, high), rarely(isHuge, huge.rest.low, low)}};
}

} // namespace weft::ir
