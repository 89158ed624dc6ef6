// Masked inputs and outputs, the ways in and out, and how each kind of op treats a mask.
#include "Harness.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using Masked = GraphTest;

TEST_F(Masked, ParametersAreDataAndThenMask) {
  Tensor x = graph.maskedInput("x", DType::I16, {"N", 2}), y = graph.input("y", DType::I16, {2});
  EXPECT_TRUE(x.isMasked());
  EXPECT_FALSE(y.isMasked());
  EXPECT_FALSE(getData(x).isMasked());
  EXPECT_FALSE(Tensor().isMasked());
  EXPECT_EQ(x.dtype(), DType::I16);
  EXPECT_EQ(x.shape(), (Shape{dynamic, 2}));
  graph.output("z", x + y);
  Executable executable = valueOf(compile(valueOf(Graph::parse(valueOf(graph.text())))));
  auto named = [](const char *name) { return testing::Field(&Parameter::name, name); };
  EXPECT_THAT(executable.inputs(), ElementsAre(named("x"), named("x.mask"), named("y")));
  EXPECT_THAT(executable.outputs(), ElementsAre(named("z"), named("z.mask")));

  std::vector<Array> z =
      valueOf(executable.run({arrayOf<int16_t>({1, 2}, {1, 2}), arrayOf<Flag>({1, 2}, {No, Yes}),
                              arrayOf<int16_t>({2}, {10, 20})}));
  EXPECT_THAT(elementsOf<int16_t>(z[0]), ElementsAre(0, 22));
  EXPECT_THAT(elementsOf<Flag>(z[1]), ElementsAre(No, Yes));
}

TEST_F(Masked, FromDataAndMaskOrNans) {
  Tensor x = input({2, 2}, {1, nan, 3, 4}), first = input<Flag>({2}, {Yes, No});
  expectMasked(maskedTensor(x, first), {2, 2}, {1, none, 3, none});
  expectMasked(fromNans(x), {2, 2}, {1, none, 3, 4});
  expectMasked(maskedTensor(fromNans(x), ~first), {2, 2}, {none, none, none, 4});
}

TEST_F(Masked, FromLengths) {
  Tensor x = input({2, 2}, {1, 2, 3, 4}), lengths = input<int32_t>({2}, {1, 0});
  expectMasked(fromLengths(x, lengths), {2, 2}, {1, none, none, none});
  expectMasked(fromLengths(x, lengths + 1, 0), {2, 2}, {1, 2, 3, none});
}

TEST_F(Masked, FromSparse) {
  Tensor values = input({3}, {5, 6, 7});
  expectMasked(fromCoo(input<int64_t>({2, 3}, {1, 0, 1, 0, 2, 0}), values, {2, values.size(0)}),
               {2, 3}, {none, none, 6, 12, none, none});
  expectMasked(
      fromCsr(input<int32_t>({3}, {0, 1, 3}), input<int32_t>({3}, {1, 2, 0}), values, {2, 3}),
      {2, 3}, {none, 5, none, 7, none, 6});
}

TEST_F(Masked, WaysOut) {
  Tensor x = maskedInput({3}, {1, none, 3});
  expect(getData(x), {3}, {1, 0, 3});
  expect<Flag>(getMask(x), {3}, {Yes, No, Yes});
  expect(toTensor(x, -inf), {3}, {1, -inf, 3});
  expect(toTensor(x, input<int8_t>({3}, {7, 8, 9})), {3}, {1, 8, 3});
  expect<int64_t>(toTensor(to(x, DType::I64), INT64_MAX - 1), {3}, {1, INT64_MAX - 1, 3});
}

TEST_F(Masked, TwoMasksCombineAsAsked) {
  Tensor x = maskedInput({4}, {1, 2, none, none}), y = maskedInput({4}, {10, none, 30, none});
  expectMasked(mul(x, y, {Masks::Intersection}), {4}, {10, none, none, none});
  expectMasked(sub(x, y, {.alpha = 2, .masks = Masks::Union}), {4}, {-19, 2, -60, none});
  expectMasked(div(y, x + 2, {RoundingMode::Floor, Masks::Intersection}), {4},
               {3, none, none, none});
  expectMasked(clamp(y, x, 5, {Masks::Intersection}), {4}, {5, none, none, none});
  expectMasked(clamp(y, {}, x, {Masks::Intersection}), {4}, {1, none, none, none});
  expectMasked(where(getMask(x), x, y), {4}, {1, 2, 30, none});
  expectMasked(add_(x, y, {.masks = Masks::Union}), {4}, {11, 2, 30, none});
}

TEST_F(Masked, TheOptionSurvivesComputingANumberInF32) {
  Tensor x = to(maskedInput({2}, {1, 2}), DType::F16),
         low = to(maskedInput({2}, {3, none}), DType::F16);
  expectMasked(to(clamp(x, low, 4.1, {Masks::Intersection}), DType::F32), {2}, {3, none});
}

TEST_F(Masked, ReductionsSkipWhatIsMasked) {
  Tensor x = maskedInput({3, 3}, {1, none, 3, none, none, none, none, 5, none});
  expectMasked(sum(x), {}, {9});
  expectMasked(mean(x, 1, {.keepdim = true}), {3, 1}, {2, none, 5});
  expectMasked<int64_t>(argmax(x, -1), {3}, {2, none, 1});
  expectMasked(var(x, 1), {3}, {2, none, none});
  expectMasked(weft::std(x, 1, {.correction = 0}), {3}, {1, none, 0});
  expectMasked(cumsum(select(x, 0, 0), 0), {3}, {1, none, 4});
  expect(toTensor(softmax(x, 0), 0), {3, 3}, {1, 0, 1, 0, 0, 0, 0, 1, 0});
  expectMasked(layerNorm(select(x, 0, 0), {3}, {.eps = 0}), {3}, {-1, none, 1});
  expect<Flag>(equal(x, getData(x)), {}, {Yes});
}

TEST_F(Masked, DotSumsTheValidTerms) {
  expectMasked(dot(maskedInput({3}, {1, none, 3}), input({3}, {1, 10, 100})), {}, {301});
}

TEST_F(Masked, PadConvAndGridSample) {
  Tensor row = input({1, 1, 3}, {1, 2, 3}), box = input({1, 1, 2}, {1, 1});
  Tensor padded = pad(row, {0, 0, 2}, {0, 0, 0}, {.mode = PadMode::Masked});
  expectMasked(padded, {1, 1, 5}, {none, none, 1, 2, 3});
  expectMasked(conv(padded, box), {1, 1, 4}, {none, 1, 3, 5});
  expectMasked(conv(padded, box, {.rescale = true}), {1, 1, 4}, {none, 2, 3, 5});
  expectMasked(gridSample(view(row, {1, 1, 1, 3}), input({1, 1, 2, 2}, {0.5, 0, 2.5, 0}),
                          {.padding = SamplePadding::Masked, .gridKind = GridKind::Pixels}),
               {1, 1, 1, 2}, {1.5, none});
}

} // namespace
} // namespace weft::test
