#include "Harness.h"

namespace weft::test {
namespace {

using Conv = GraphTest;

TEST_F(Conv, AfterEachPadMode) {
  Tensor x = input({1, 1, 3}, {1, 2, 3}), kernel = input({1, 1, 3}, {1, 10, 100});
  auto after = [&](PadMode mode) {
    return conv(pad(x, {0, 0, 1}, {0, 0, 1}, {.mode = mode}), kernel);
  };
  expect(after(PadMode::Reflect), {1, 1, 3}, {212, 321, 232});
  expect(after(PadMode::Symmetric), {1, 1, 3}, {211, 321, 332});
  expect(after(PadMode::Wrap), {1, 1, 3}, {213, 321, 132});
}

TEST_F(Conv, SamePutsTheOddElementLast) {
  expect(conv(input({1, 1, 4}, {1, 2, 3, 4}), input({1, 1, 3}, {1, 1, 1}),
              {.strides = {2}, .padding = ConvPadding::Same}),
         {1, 1, 2}, {6, 7});
}

TEST_F(Conv, PadsDilationsGroupsAndBias) {
  Tensor x = input({1, 2, 3}, {1, 2, 3, 4, 5, 6});
  Tensor filter = graph.constant(arrayOf({2, 1, 2}, {1, 10, -1, 1}));
  Size low = sizeAt(input<int64_t>({}, {1}), {});
  expect(conv(x, filter,
              {.bias = input({2}, {100, 0.5}),
               .low = {low},
               .high = {0},
               .dilations = {2},
               .groups = 2}),
         {1, 2, 2}, {120, 131, 5.5, 2.5});
}

TEST_F(Conv, InThreeDimensionsWithChannelsLast) {
  Tensor x = input({1, 2, 1, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  Tensor filter = input({2, 1, 1, 2, 2}, {1, 0, 10, 0, 100, 0, 1000, 1});
  expect(conv(x, filter, {.format = ConvFormat::NHWC}), {1, 1, 1, 2, 2}, {6521, 6, 8743, 8});
}

TEST_F(Conv, NonFiniteValuesReachOnlyTheirWindows) {
  expect(conv(input({1, 1, 7}, {inf, 1, 2, nan, 3, inf, inf}), input({1, 1, 2}, {1, -1})),
         {1, 1, 6}, {inf, -1, nan, nan, -inf, nan});
}

TEST_F(Conv, FusedPadConv2d) {
  Tensor x = input({1, 1, 3, 1}, {1, 2, 3}), filter = input({1, 3, 1, 1}, {1, 10, 100});
  expect(fusedPadConv2d(x, {{0, 0}, {0, 0}, {2, 1}, {0, 0}}, filter, PadMode::Reflect, {1, 1, 1, 1},
                        ConvPadding::Valid),
         {1, 1, 4, 1}, {123, 212, 321, 232});
  expect(fusedPadConv2d(x, {{0, 0}, {0, 0}, {1, 0}, {0, 0}}, filter, PadMode::Symmetric,
                        {1, 1, 2, 1}, ConvPadding::Same),
         {1, 1, 2, 1}, {211, 32});
}

TEST_F(Conv, FusedResizeAndPadConv2d) {
  Tensor x = input({1, 1, 2, 1}, {0, 4}), filter = input({1, 2, 1, 1}, {1, 10});
  auto fused = [&](int64_t width, bool alignCorners) {
    return fusedResizeAndPadConv2d(x, {1, width}, {{0, 0}, {0, 0}, {1, 0}, {0, 0}}, filter,
                                   PadMode::Reflect, {1, 1, 1, 1}, ConvPadding::Valid,
                                   alignCorners);
  };
  expect(fused(4, false), {1, 1, 4, 1}, {2, 20, 42, 44});
  expect(fused(5, true), {1, 1, 5, 1}, {1, 10, 21, 32, 43});
}

TEST_F(Conv, TransposedTakesPaddingOffBothEnds) {
  Tensor x = input(arrayOf({1, 1, 3}, {1, 2, 3}), {{1, 1, "W"}});
  Tensor filter = input({1, 1, 2}, {1, 10});
  expect(convTranspose(x, filter, {.strides = {2}}), {1, 1, 6}, {1, 10, 2, 20, 3, 30});
  expect(convTranspose(x, filter, {.strides = {2}, .padding = {1}, .outputPadding = {1}}),
         {1, 1, 5}, {10, 2, 20, 3, 30});
  expect(convTranspose(x, filter, {.bias = input({1}, {0.5}), .padding = {1}, .sizes = {4}}),
         {1, 1, 4}, {12.5, 23.5, 30.5, 0.5});
}

TEST_F(Conv, FilterGrad) {
  Tensor x = input({1, 1, 4}, {1, 2, 3, 4}), dy = input({1, 1, 2}, {1, 10});
  expect(convFilterGrad(x, dy, {2}, {.strides = {2}}), {1, 1, 2}, {31, 42});
  expect(convFilterGrad(x, dy, {2}, {.low = {1}, .dilations = {2}}), {1, 1, 2}, {10, 32});
}

} // namespace
} // namespace weft::test
