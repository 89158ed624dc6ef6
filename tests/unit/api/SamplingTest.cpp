#include "Harness.h"

namespace weft::test {
namespace {

using enum SamplePadding;
using AffineGrid = GraphTest;
using Resize = GraphTest;

class GridSample : public GraphTest {
protected:
  /// Samples the row [10, 20, 30, 40] at each of `xs`.
  void expectRow(const std::vector<float> &xs, const GridSampleOptions &options,
                 const std::vector<float> &values, Caller caller = Caller::current()) {
    std::vector<float> points;
    for (float x : xs)
      points.insert(points.end(), {x, 0});
    int64_t count = std::ssize(xs);
    expect(
        gridSample(input({1, 1, 1, 4}, {10, 20, 30, 40}), input({1, 1, count, 2}, points), options),
        {1, 1, 1, count}, values, caller);
  }
};

TEST_F(GridSample, NaNMeansMinusOne) {
  for (SampleMode mode : {SampleMode::Bilinear, SampleMode::Nearest, SampleMode::Bicubic})
    expectRow({nan}, {.mode = mode, .alignCorners = true}, {10});
}

TEST_F(GridSample, ReflectionRepeatsUntilInside) {
  expectRow({-3.5, 0.5}, {.padding = Reflection}, {35, 35});
}

TEST_F(GridSample, HugeCoordinatesDoNotOverflow) {
  expectRow({3e38F, inf, -inf}, {}, {0, 0, 0});
  expectRow({3e38F, inf, -inf}, {.padding = Border}, {40, 40, 10});
  expectRow({inf}, {.padding = Reflection}, {10});
}

TEST_F(GridSample, NearestRoundsTiesToEven) {
  expectRow({-0.5, 0, 0.5, -1, 1}, {.mode = SampleMode::Nearest}, {10, 30, 30, 10, 0});
}

TEST_F(GridSample, BicubicPadsEachTap) {
  expectRow({-1, -1.125}, {.mode = SampleMode::Bicubic, .padding = Border}, {9.0625, 9.6484375});
}

TEST_F(GridSample, PixelsFlowWrapAndFill) {
  expectRow({0.5, 3.5, -2}, {.padding = Wrap, .gridKind = GridKind::Pixels}, {15, 25, 30});
  expectRow({1, 0.5, -2}, {.gridKind = GridKind::Flow}, {20, 25, 10});
  expectRow({3.5, 9}, {.gridKind = GridKind::Pixels, .fill = 100}, {70, 100});
  expectRow({3, 3.5}, {.gridKind = GridKind::Pixels, .fill = nan}, {40, nan});
}

TEST_F(GridSample, VolumeOfBytesGivesFloats) {
  Tensor volume = input<uint8_t>({1, 1, 2, 2, 2}, {0, 1, 10, 11, 100, 101, 110, 111});
  Tensor points = input({1, 1, 1, 2, 3}, {1, -1, -1, -1, 0, 0.5});
  expect(gridSample(volume, points, {.alignCorners = true}), {1, 1, 1, 1, 2}, {1, 80});
}

TEST_F(AffineGrid, InTwoAndThreeDimensions) {
  Tensor theta = input({1, 2, 3}, {2, 0, 1, 0, 4, 10});
  expect(affineGrid(theta, {1, 2}), {1, 1, 2, 2}, {0, 10, 2, 10});
  expect(affineGrid(theta, {2, 2}, {.alignCorners = true}), {1, 2, 2, 2},
         {-1, 6, 3, 6, -1, 14, 3, 14});
  Tensor identity = input({1, 3, 4}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0});
  expect(affineGrid(identity, {2, 1, 1}), {1, 2, 1, 1, 3}, {0, 0, -0.5, 0, 0, 0.5});
}

TEST_F(Resize, CoordinateModes) {
  using enum CoordinateMode;
  Tensor x = input({2}, {0, 8});
  auto linear = [&](CoordinateMode coordinates, int64_t size) {
    return resize(x, {0},
                  {.sizes = {size}, .mode = ResizeMode::Bilinear, .coordinates = coordinates});
  };
  expect(linear(HalfPixel, 4), {4}, {0, 2, 6, 8});
  expect(linear(HalfPixel, 1), {1}, {4});
  expect(linear(PytorchHalfPixel, 1), {1}, {0});
  expect(linear(AlignCorners, 5), {5}, {0, 2, 4, 6, 8});
  expect(linear(Asymmetric, 4), {4}, {0, 4, 8, 8});
  expect(resize(input({3}, {0, 8, 16}), {0},
                {.scales = {0.5}, .mode = ResizeMode::Bilinear, .coordinates = HalfPixelSymmetric}),
         {1}, {8});
  expect(resize(x, {0},
                {.sizes = {3},
                 .mode = ResizeMode::Bilinear,
                 .coordinates = TfCropAndResize,
                 .roi = {0.25, 1.25},
                 .fill = -1}),
         {3}, {2, 6, -1});
}

TEST_F(Resize, Roundings) {
  Tensor x = input<int32_t>({2}, {1, 2});
  auto nearest = [&](Rounding rounding) {
    return resize(x, {0},
                  {.scales = {4}, .coordinates = CoordinateMode::Asymmetric, .rounding = rounding});
  };
  expect<int32_t>(nearest(Rounding::Floor), {8}, {1, 1, 1, 1, 2, 2, 2, 2});
  expect<int32_t>(nearest(Rounding::RoundPreferFloor), {8}, {1, 1, 1, 2, 2, 2, 2, 2});
  expect<int32_t>(nearest(Rounding::RoundPreferCeil), {8}, {1, 1, 2, 2, 2, 2, 2, 2});
  expect<int32_t>(nearest(Rounding::Ceil), {8}, {1, 2, 2, 2, 2, 2, 2, 2});
}

TEST_F(Resize, BilinearRoundsIntegersToNearest) {
  expect<uint8_t>(resize(input<uint8_t>({2, 2}, {0, 255, 0, 255}), {-1, 0},
                         {.sizes = {4, 1}, .mode = ResizeMode::Bilinear}),
                  {1, 4}, {0, 64, 191, 255});
}

TEST_F(AffineGrid, DerivativesAndGradients) {
  Tensor image = input({1, 1, 1, 3}, {1, 2, 4}), grid = input({1, 1, 2, 2}, {0.25, 0, 1.5, 0});
  Tensor dy = input({1, 1, 1, 2}, {8, 20});
  GridSampleOptions options = {.gridKind = GridKind::Pixels};
  expect(gridSampleGrad(dy, grid, {1, 3}, options), {1, 1, 1, 3}, {6, 12, 10});
  options.derivative = {1, 0};
  expect(gridSample(image, grid, options), {1, 1, 1, 2}, {1, 2});
  expect(gridSampleGrad(dy, grid, {1, 3}, options), {1, 1, 1, 3}, {-8, -12, 20});
  expect(resizeGrad(input({4}, {1, 2, 3, 4}), {2}, {0}, {.scales = {2}}), {2}, {3, 7});
}

} // namespace
} // namespace weft::test
