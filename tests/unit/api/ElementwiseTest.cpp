// Elementwise ops, the numbers among their operands, and `to`.
#include "Harness.h"

namespace weft::test {
namespace {

using namespace std::complex_literals;
using Complex = std::complex<float>;
using Elementwise = GraphTest;
using Numbers = GraphTest;
using To = GraphTest;

TEST_F(Elementwise, Arithmetic) {
  Tensor x = input({3}, {1, -6, 3}), y = input({3}, {4, 3, -0.5});
  expect(x + y, {3}, {5, -3, 2.5});
  expect(x - y, {3}, {-3, -9, 3.5});
  expect(x * y, {3}, {4, -18, -1.5});
  expect(x / y, {3}, {0.25, -2, -6});
  expect(-x, {3}, {-1, 6, -3});
  expect(abs(x), {3}, {1, 6, 3});
}

TEST_F(Elementwise, ExtremaKeepNaNAndPreferTheFirstOperand) {
  Tensor x = input({5}, {1, 7, nan, 2, -0.0}), y = input({5}, {4, 3, 1, nan, 0});
  expect(maximum(x, y), {5}, {4, 7, nan, nan, -0.0});
  expect(minimum(x, y), {5}, {1, 3, nan, nan, -0.0});
  expect(clamp(x, 1.5, 6), {5}, {1.5, 6, nan, 2, 1.5});
}

TEST_F(Elementwise, Comparisons) {
  Tensor x = input({4}, {1, 2, 3, nan}), y = input({4}, {2, 2, 2, nan});
  expect<Flag>(x == y, {4}, {No, Yes, No, No});
  expect<Flag>(x != y, {4}, {Yes, No, Yes, Yes});
  expect<Flag>(x < y, {4}, {Yes, No, No, No});
  expect<Flag>(x <= y, {4}, {Yes, Yes, No, No});
  expect<Flag>(x > y, {4}, {No, No, Yes, No});
  expect<Flag>(x >= y, {4}, {No, Yes, Yes, No});
}

TEST_F(Elementwise, ComparesInTheCommonDType) {
  expect<Flag>(input<uint8_t>({2}, {255, 1}) > input<int8_t>({2}, {-1, 2}), {2}, {Yes, No});
  // A tensor of rank 0 is rounded to the other's dtype, and one of rank 1 is not.
  Tensor tenth = input({1}, {0.1F});
  expect<Flag>(tenth == input<double>({}, {0.1}), {1}, {Yes});
  expect<Flag>(tenth == input<double>({1}, {0.1}), {1}, {No});
  expect<Flag>(input<int32_t>({1}, {2049}) == input<_Float16>({1}, {2048}), {1}, {Yes});
  expect<Flag>(input<__bf16>({1}, {256}) < input<_Float16>({1}, {257}), {1}, {Yes});
}

TEST_F(Elementwise, BroadcastsStaticAndDynamicSizes) {
  Tensor column = input({2, 1}, {10, 20}), row = input<int32_t>({3}, {1, 2, 3});
  expect(column + row, {2, 3}, {11, 12, 13, 21, 22, 23});
  expect(input(arrayOf({1}, {2}), {{dynamic}}) * row, {3}, {2, 4, 6});
  expect(where(row > 1, column, -1), {2, 3}, {-1, 10, 10, -1, 20, 20});
}

TEST_F(Elementwise, IntegersWrapAndDivideAsFloats) {
  Tensor x = input<int8_t>({3}, {-128, 100, 0});
  expect<int8_t>(x + x, {3}, {0, -56, 0});
  expect<int8_t>(abs(x), {3}, {-128, 100, 0});
  expect(x / 0, {3}, {-inf, inf, nan});
  Tensor large = input<uint64_t>({1}, {UINT64_MAX});
  expect<uint64_t>(large * large, {1}, {1});
  Tensor a = input<Flag>({3}, {No, Yes, Flag(7)}), b = input<Flag>({3}, {No, No, Yes});
  expect<Flag>(a + b, {3}, {No, Yes, Yes});
  expect<Flag>(a * b, {3}, {No, No, Yes});
}

TEST_F(Elementwise, ComplexNumbers) {
  Tensor z = input<Complex>({2}, {{3, 4}, {0, -2}});
  expect<Complex>(z + 1, {2}, {{4, 4}, {1, -2}});
  expect<Complex>(z * z, {2}, {{-7, 24}, {-4, 0}});
  expect<Complex>(z / 2i, {2}, {{2, -1.5}, {-1, 0}});
  expect(abs(z), {2}, {5, 2});
  expect<Flag>(z == 3.0 + 4i, {2}, {Yes, No});
  expect<Flag>(z != 3.0 - 2i, {2}, {Yes, Yes});
}

TEST_F(Elementwise, BitwiseOperatorsAndRemainder) {
  Tensor x = input<int8_t>({2}, {6, -7});
  expect<int8_t>(~x, {2}, {-7, 6});
  expect<int8_t>(x & 3, {2}, {2, 1});
  expect<int8_t>(x | 3, {2}, {7, -5});
  expect<int8_t>(x ^ 3, {2}, {5, -6});
  expect<int8_t>(x << 2, {2}, {24, -28});
  expect<int8_t>(x >> 1, {2}, {3, -4});
  expect<int8_t>(x % 4, {2}, {2, 1});
}

TEST_F(Elementwise, InPlaceFormsRebindOneHandle) {
  Tensor x = input({2}, {1, 2}), before = x;
  EXPECT_EQ(&neg_(x += x), &x);
  expect(x, {2}, {-2, -4});
  expect(before, {2}, {1, 2});
  expect(x -= 1, {2}, {-3, -5});
  expect(x *= input<double>({2}, {-2, -3}), {2}, {6, 15});
  expect(x /= 2, {2}, {3, 7.5});
  expect(gt_(x, 4), {2}, {0, 1});

  Tensor i = input<uint8_t>({1}, {13});
  expect<uint8_t>(i %= 7, {1}, {6});
  expect<uint8_t>(i |= 3, {1}, {7});
  expect<uint8_t>(i &= 13, {1}, {5});
  expect<uint8_t>(i ^= 6, {1}, {3});
  expect<uint8_t>(i <<= input<int64_t>({1}, {7}), {1}, {128});
  expect<uint8_t>(i >>= 2, {1}, {32});
}

TEST_F(Elementwise, InPlaceFormsKeepADynamicShape) {
  Tensor x = input(arrayOf({2, 2}, {1, 2, 3, 4}), {{dynamic, dynamic}});
  x += input({2}, {10, 20});
  EXPECT_EQ(x.shape(), (Shape{dynamic, dynamic}));
  expect(x, {2, 2}, {11, 22, 13, 24});
}

TEST_F(Numbers, ChangeTheDTypeOnlyFromAHigherCategory) {
  auto of = [&](DType dtype, const List<Dim> &shape = {2}) {
    return Graph().input("x", dtype, shape);
  };
  EXPECT_EQ((of(DType::U8) + 1).dtype(), DType::U8);
  EXPECT_EQ((of(DType::U8, {}) + 1).dtype(), DType::U8);
  EXPECT_EQ((of(DType::Bool) + true).dtype(), DType::Bool);
  EXPECT_EQ((of(DType::Bool) + 1U).dtype(), DType::I64);
  EXPECT_EQ((of(DType::I64) * 0.5).dtype(), DType::F32);
  EXPECT_EQ((0.1 * of(DType::BF16)).dtype(), DType::BF16);
  EXPECT_EQ((of(DType::F16, {}) * 0.1).dtype(), DType::F16);
  EXPECT_EQ((of(DType::F32) * 1i).dtype(), DType::Complex64);
  EXPECT_EQ((of(DType::F64) * 1if).dtype(), DType::Complex128);
  EXPECT_EQ(where(of(DType::Bool), 1, 2).dtype(), DType::I64);
  EXPECT_EQ(where(of(DType::Bool), 1, 2.5).dtype(), DType::F32);
  EXPECT_EQ(clamp(of(DType::I32), 0, 0.5).dtype(), DType::F32);
}

TEST_F(Numbers, AreNotRoundedBeforeHalfPrecisionArithmetic) {
  Tensor x = input<_Float16>({1}, {32768});
  expect<_Float16>(x * 1e-8, {1}, {static_cast<_Float16>(32768e-8)});
  expect<_Float16>(x / 131072, {1}, {0.25});
  expect<_Float16>(98304 - x * 1.5, {1}, {49152});
  expect<Flag>(input<_Float16>({1}, {static_cast<_Float16>(0.1)}) == 0.1, {1}, {Yes});
}

TEST_F(Numbers, AreRoundedForOpsThatAreExactInHalfPrecision) {
  expect<_Float16>(nextafter(input<_Float16>({1}, {1}), 1.1), {1}, {1 + 0x1p-10});
  expect<_Float16>(fmod(input<_Float16>({1}, {4096}), 2049), {1}, {0});
}

TEST_F(Numbers, KeepEveryBitThatTheDTypeHolds) {
  expect<double>(input<double>({1}, {1}) * 0.1, {1}, {0.1});
  expect<int64_t>(input<int64_t>({1}, {-1}) + INT64_MAX, {1}, {INT64_MAX - 1});
  expect<Flag>(input<uint64_t>({2}, {UINT64_MAX, 1}) == UINT64_MAX, {2}, {Yes, No});
}

TEST_F(Numbers, BeyondAnIntegerDTypeWrapInSumsAndNotInQuotients) {
  Tensor x = input<uint8_t>({2}, {0, 128});
  expect<uint8_t>(x + 300, {2}, {44, 172});
  expect<uint8_t>(x + -1, {2}, {255, 127});
  expect<uint8_t>((x | 3) & ~1, {2}, {2, 130});
  expect(x / 256, {2}, {0, 0.5});
  expect(-512 / x, {2}, {-inf, -4});
}

TEST_F(To, TruncatesAndSaturates) {
  Tensor x = input({5}, {nan, inf, -inf, 3e9, -1.9F});
  expect<int32_t>(to(x, DType::I32), {5}, {0, INT32_MAX, INT32_MIN, INT32_MAX, -1});
  expect<uint64_t>(to(x, DType::U64), {5}, {0, UINT64_MAX, 0, 3000000000, 0});
  expect<Flag>(to(input({3}, {nan, -0.0, 0.5}), DType::Bool), {3}, {Yes, No, Yes});
  expect<uint8_t>(to(input<int32_t>({2}, {-1, 258}), DType::U8), {2}, {255, 2});
}

TEST_F(To, RoundsOnce) {
  Tensor x = input<double>({5}, {1 + 0x1p-11 + 0x1p-30, 1 + 0x1p-11, 65519.9, 65520, -0x1p-25});
  expect<_Float16>(to(x, DType::F16), {5}, {1.0009765625, 1, 65504, inf, -0.0});
  Tensor justAboveATie = input<int64_t>({1}, {(int64_t{1} << 60) + (int64_t{1} << 52) + 1});
  expect<__bf16>(to(justAboveATie, DType::BF16), {1}, {0x1.02p60});
}

TEST_F(To, ComplexNumbers) {
  Tensor z = input<Complex>({2}, {{1.5, 2}, {0, 1}});
  expect(to(z, DType::F32), {2}, {1.5, 0});
  expect<Flag>(to(z, DType::Bool), {2}, {Yes, Yes});
  expect<std::complex<double>>(to(z, DType::Complex128), {2}, {{1.5, 2}, {0, 1}});
}

TEST_F(To, HasThreeForms) {
  Tensor x = input({2}, {1.5, -2}), other = input<int16_t>({}, {0});
  expect<int16_t>(to(x, other), {2}, {1, -2});
  expect<double>(to(x, Device("cpu:0"), DType::F64, {.nonBlocking = true}), {2}, {1.5, -2});
  expect(to(x, DType::F32, {.copy = true}), {2}, {1.5, -2});
}

TEST_F(To, GivesTheSameTensorWhenNothingChanges) {
  Tensor x = graph.input("x", DType::F32, {1, 2, 3, 4});
  EXPECT_TRUE(to(x, DType::F32).is(x));
  EXPECT_TRUE(to(x, Device("default"), {}, {.nonBlocking = true}).is(x));
  EXPECT_TRUE(to(x, -x).is(x));
  EXPECT_FALSE(to(x, DType::F16).is(x));
  EXPECT_FALSE(to(x, x, {.copy = true}).is(x));
  EXPECT_FALSE(to(x, x, {.memoryFormat = MemoryFormat::ChannelsLast}).is(x));
}

TEST_F(To, MemoryFormatSetsTheOutputsStrides) {
  Tensor x = input({1, 2, 1, 3}, {1, 2, 3, 4, 5, 6});
  Tensor channelsLast = to(x, x, {.memoryFormat = MemoryFormat::ChannelsLast});
  graph.output("last", channelsLast);
  graph.output("first", to(channelsLast, x, {.memoryFormat = MemoryFormat::Contiguous}));
  std::vector<Array> outputs = valueOf(valueOf(compile(graph)).run(viewsOf(arguments)));
  EXPECT_THAT(elementsOf(outputs[0]), testing::ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(elementsOf(outputs[1]), testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

} // namespace
} // namespace weft::test
