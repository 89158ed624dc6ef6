// Constants, the ops that move elements, and sizes as values.
#include "Harness.h"

namespace weft::test {
namespace {

using Constant = GraphTest;
using Views = GraphTest;
using Pad = GraphTest;
using Sizes = GraphTest;

TEST_F(Constant, CopiesAViewOfAnyStrides) {
  std::vector<float> data = {1, 2, 3, 4, 5, 6};
  expect(graph.constant({data.data(), DType::F32, {2, 3}}), {2, 3}, data);
  expect(graph.constant({&data[2], DType::F32, {3, 2}, {-1, 3}}), {3, 2}, {3, 6, 2, 5, 1, 4});
  expect(graph.constant({data.data(), DType::F32, {2, 2}, {0, 1}}), {2, 2}, {1, 2, 1, 2});
  expect(graph.constant({nullptr, DType::F32, {0, 2}}), {0, 2}, {});
  std::ranges::fill(data, 0);
}

TEST_F(Constant, HoldsEveryKindOfDType) {
  auto same = [&]<typename T>(const std::vector<T> &values) {
    Shape shape = {std::ssize(values)};
    expect<T>(graph.constant(arrayOf<T>(shape, values)), shape, values);
  };
  same(std::vector<int8_t>{-128, 127});
  same(std::vector<uint64_t>{UINT64_MAX, 1});
  same(std::vector<_Float16>{-0.0, 0x1p-24, inf});
  same(std::vector<__bf16>{0x1p100, nan});
  same(std::vector<std::complex<double>>{{0.1, -2}, {3, 4}});
  expect<Flag>(graph.constant(arrayOf<Flag>({3}, {Flag(2), No, Yes})), {3}, {Yes, No, Yes});
}

TEST_F(Views, ReshapePermuteAndTranspose) {
  Tensor x = input({1, 2, 3}, {1, 2, 3, 4, 5, 6});
  expect(reshape(x, {-1, 2}), {3, 2}, {1, 2, 3, 4, 5, 6});
  expect(permute(x, {2, 0, -2}), {3, 1, 2}, {1, 4, 2, 5, 3, 6});
  expect(reshape(transpose(x, -1, 0), {6}), {6}, {1, 4, 2, 5, 3, 6});
}

TEST_F(Views, SliceIsPythons) {
  Tensor x = input({5}, {0, 1, 2, 3, 4});
  expect(slice(x, 0, {1, -1, 2}), {2}, {1, 3});
  expect(slice(x, 0, {.start = -2}), {2}, {3, 4});
  expect(slice(x, -1, {.stop = 2}), {2}, {0, 1});
  expect(slice(x, 0, {.step = -2}), {3}, {4, 2, 0});
  expect(slice(x, 0, {3, 1}), {0}, {});
  expect(slice(x, 0, {INT64_MIN, SIZE_MAX}), {5}, {0, 1, 2, 3, 4});
  expect(slice(x, 0, {1, INT64_MIN, -1}), {2}, {1, 0});
}

TEST_F(Views, Concat) {
  Tensor x = input({2, 1}, {1, 2}), y = input({2, 2}, {3, 4, 5, 6});
  expect(concat({x, input({2, 0}, {}), y}, -1), {2, 3}, {1, 3, 4, 2, 5, 6});
  expect(concat({x, x}), {4, 1}, {1, 2, 1, 2});
}

TEST_F(Views, EmptyTensors) {
  Tensor empty = input({0}, {}), x = input<int8_t>({2, 1}, {1, 2});
  expect(cat({empty, x, empty, x}, 1), {2, 2}, {1, 1, 2, 2});
  expect(flatten(input({2, 3, 0}, {}), 0, 1), {6, 0}, {});
  expect(kron(x, empty), {2, 0}, {});
  expect<int8_t>(broadcastTensors({x, input(arrayOf({0}, {}), {{dynamic}})})[0], {2, 0}, {});
  EXPECT_EQ(chunk(empty, 3).size(), 3);
  EXPECT_EQ(split(empty, 3).size(), 1);
  EXPECT_EQ(split(empty, 0).size(), 1);
  EXPECT_EQ(split(empty, {}).size(), 0);
  EXPECT_EQ(broadcastTensors({}).size(), 0);
}

TEST_F(Views, BracesMakeAListOfCuts) {
  Tensor x = input({4}, {1, 2, 3, 4});
  expect(hsplit(x, 1)[0], {4}, {1, 2, 3, 4});
  expect(hsplit(x, {1})[0], {1}, {1});
  expect(split(x, Shape{3, 1})[1], {1}, {4});
  expect(stack(chunk(x, 2), 1), {2, 2}, {1, 3, 2, 4});
}

TEST_F(Views, KeepTheSizesThatAreKnown) {
  Tensor x = graph.input("x", DType::F32, {"N", 4});
  EXPECT_EQ(narrow(x, 0, -3, 2).shape(), (Shape{2, 4}));
  EXPECT_EQ(select(x, 0, x.size(0) - 1).shape(), (Shape{4}));
  EXPECT_EQ(split(x, {x.size(0) - 1, 1})[1].shape(), (Shape{1, 4}));
  EXPECT_EQ(chunk(x, 2, 1)[1].shape(), (Shape{dynamic, 2}));
  EXPECT_EQ(kron(x, x).shape(), (Shape{dynamic, 16}));
}

TEST_F(Views, KronOfTheHighestRank) {
  Shape shape(12, 1);
  shape[5] = 2;
  Tensor x = input(shape, {1, 10});
  shape[5] = 4;
  expect(kron(x, x + 1), shape, {2, 11, 20, 110});
}

TEST_F(Constant, Ranges) {
  Size n = input(arrayOf({3}, {0, 0, 0}), {{"N"}}).size(0);
  expect<int64_t>(graph.arange(n), {3}, {0, 1, 2});
  expect<int64_t>(graph.arange(-2, n, 2), {3}, {-2, 0, 2});
  expect(graph.arange(7, n, -3, DType::F32), {2}, {7, 4});
  expect<int64_t>(graph.arange(3, n), {0}, {});
  expect<uint8_t>(graph.iota({2, n}, -2, DType::U8), {2, 3}, {0, 0, 0, 1, 1, 1});
}

TEST_F(Pad, Modes) {
  Tensor x = input({3}, {1, 2, 3});
  expect(pad(x, {2}, {1}), {6}, {0, 0, 1, 2, 3, 0});
  expect(pad(x, {2}, {2}, {.mode = PadMode::Reflect}), {7}, {3, 2, 1, 2, 3, 2, 1});
  expect(pad(x, {2}, {2}, {.mode = PadMode::Symmetric}), {7}, {2, 1, 1, 2, 3, 3, 2});
  expect(pad(x, {2}, {2}, {.mode = PadMode::Replicate}), {7}, {1, 1, 1, 2, 3, 3, 3});
  expect(pad(x, {2}, {2}, {.mode = PadMode::Wrap}), {7}, {2, 3, 1, 2, 3, 1, 2});
}

TEST_F(Pad, WiderThanTheAxisKeepsFolding) {
  expect(pad(input({3}, {1, 2, 3}), {4}, {0}, {.mode = PadMode::Reflect}), {7},
         {1, 2, 3, 2, 1, 2, 3});
  expect(pad(input({1}, {9}), {1}, {2}, {.mode = PadMode::Reflect}), {4}, {9, 9, 9, 9});
}

TEST_F(Pad, OnlyWrapCropsFirst) {
  Tensor x = input({3}, {1, 2, 3});
  expect(pad(x, {-1}, {2}, {.mode = PadMode::Wrap}), {4}, {2, 3, 2, 3});
  expect(pad(x, {-1}, {2}, {.mode = PadMode::Reflect}), {4}, {2, 3, 2, 1});
}

TEST_F(Pad, ValueIsANumberOrATensor) {
  Tensor x = input<int64_t>({1}, {7});
  expect<int64_t>(pad(x, {1}, {0}, {.value = INT64_MAX - 1}), {2}, {INT64_MAX - 1, 7});
  expect<int64_t>(pad(x, {1}, {0}, {.value = -2.9}), {2}, {-2, 7});
  expect<int64_t>(pad(x, {0}, {1}, {.value = input({}, {4.5})}), {2}, {7, 4});
}

TEST_F(Sizes, AreNumbersWhereTheyCanBe) {
  Tensor x = graph.input("x", DType::F32, {7, "N"});
  EXPECT_EQ(x.shape(), (Shape{7, dynamic}));
  EXPECT_EQ((x.size(-2) * 3 - 1 + 2).known(), 22);
  EXPECT_EQ(floorDiv(-x.size(0), 2).known(), -4);
  EXPECT_EQ(ceilDiv(x.size(0), 2).known(), 4);
  EXPECT_EQ(maximum(x.size(0), 9).known(), 9);
  EXPECT_EQ(minimum(x.size(0), 9).known(), 7);
  EXPECT_EQ((x.size(1) + 1).known(), std::nullopt);
}

TEST_F(Sizes, ArithmeticOnDynamicSizes) {
  Tensor x = input(arrayOf({7}, {0, 1, 2, 3, 4, 5, 6}), {{"N"}});
  Size n = x.size(0);
  auto element = [&](const Size &i) { return slice(x, 0, {i, i + 1}); };
  expect(element(2 * n - 9), {1}, {5});
  expect(element(floorDiv(n, 2)), {1}, {3});
  expect(element(floorDiv(-n, 3)), {1}, {4});
  expect(element(ceilDiv(n, 3)), {1}, {3});
  expect(element(ceilDiv(-n, 3)), {1}, {5});
  expect(element(minimum(n, 2)), {1}, {2});
  expect(element(maximum(1, n - 3)), {1}, {4});
}

TEST_F(Sizes, ComeFromTheElementsOfAnInput) {
  Tensor x = input({4}, {1, 2, 3, 4}), amounts = input<int32_t>({2, 2}, {9, 2, -1, 9});
  Size two = sizeAt(amounts, {0, 1}), minusOne = sizeAt(amounts, {1, 0});
  expect(pad(x, {two}, {minusOne}), {5}, {0, 0, 1, 2, 3});
  expect(reshape(x, {two, -1}), {2, 2}, {1, 2, 3, 4});
  expect(resize(x, {0}, {.scales = {scaleAt(input({}, {0.5}), {})}}), {2}, {1, 3});
}

TEST_F(Constant, TakingAndSummingByIndex) {
  Tensor x = maskedInput({3}, {1, none, 4}), indices = input<int32_t>({3}, {2, 1, 2});
  expectMasked(indexSelect(x, 0, indices), {3}, {4, none, 4});
  expectMasked(indexSum(x, -1, indices, 4), {4}, {none, none, 5, none});
  expect(sumToSize(input({2, 1, 2}, {1, 2, 10, 20}), {2}), {2}, {11, 22});
}

} // namespace
} // namespace weft::test
