// Random chains in which inexact values meet every kind of op: verify must never cry wolf.
#include "Harness.h"

#include <random>

namespace weft::test {
namespace {

class RandomGraph : public GraphTest, public testing::WithParamInterface<unsigned> {
protected:
  int64_t below(int64_t count) { return static_cast<int64_t>(engine() % count); }

  template <typename Enum>
  Enum upTo(Enum last) {
    return static_cast<Enum>(below(static_cast<int64_t>(last) + 1));
  }

  /// Half of these hold small multiples of 1/3, whose sums land on zeros and on ties.
  Tensor data(const Shape &shape) {
    Array array = randomArray(shape, engine());
    if (below(2))
      for (float &value : elementsOf(array))
        value = std::round(value) / 3;
    if (below(8) == 0)
      elementsOf(array)[below(array.elementCount())] =
          std::array{inf, nan, 1e38F, 1e-42F}[below(4)];
    return input(array);
  }

  Tensor convolved(const Tensor &x) {
    Tensor filter = data({2, 2, 1 + below(3), 1 + below(3)});
    return conv(x, to(filter, x), {.padding = ConvPadding::Same});
  }

  Tensor sampled(const Tensor &image, const Tensor &grid) {
    GridSampleOptions options = {upTo(SampleMode::Bicubic), upTo(SamplePadding::Wrap),
                                 below(2) == 0, upTo(GridKind::Flow)};
    if (options.padding == SamplePadding::Zeros && below(2))
      options.fill = 2.5;
    return gridSample(image, grid, options);
  }

  /// Takes and gives a float (1, 2, H, W).
  Tensor step(const Tensor &x) {
    switch (below(12)) {
    case 0:
      return convolved(x);
    case 1:
      return resize(x, {2, 3},
                    {.sizes = {1 + below(12), 1 + below(12)},
                     .mode = ResizeMode::Bilinear,
                     .coordinates = upTo(CoordinateMode::Asymmetric)});
    case 2:
      return sampled(x, data({1, 5, 9, 2}));
    case 3:
      return sampled(data({1, 2, 4, 5}), permute(x, {0, 2, 3, 1}));
    case 4:
      return sampled(x,
                     affineGrid(reshape(resize(x, {2, 3}, {.sizes = {1, 3}}), {1, 2, 3}), {6, 7}));
    case 5:
      return to(x, std::array{DType::F16, DType::BF16, DType::F32, DType::F64}[below(4)]);
    case 6:
      return to(to(x * 9, std::array{DType::U8, DType::I8, DType::I64}[below(3)]) * 37 - 1, x) / 64;
    case 7:
      return where(below(2) ? x > 0 : x == convolved(x), x, 1 - x);
    case 8:
      return x / convolved(x);
    case 9:
      return clamp(abs(x) * x, -1, data({2, 1, 1}));
    case 10: {
      Tensor z = x + convolved(x) * std::complex(0.0, 1.0);
      return below(2) ? abs(z * z) : to((z - 1) / z, x);
    }
    default:
      return pad(x, {0, 0, below(3), 1}, {0, 0, 0, below(3)}, {.mode = upTo(PadMode::Wrap)});
    }
  }

  std::mt19937 engine{GetParam()};
};

TEST_P(RandomGraph, Verifies) {
  Tensor x = convolved(data({1, 2, 1 + below(9), 1 + below(19)}));
  for (int i = 0; i < 4; ++i) {
    x = step(x);
    graph.output("step " + std::to_string(i), x);
  }
  Executable executable = valueOf(compile(graph));
  std::vector<Array> outputs = valueOf(executable.run(viewsOf(arguments)));
  for (const Comparison &comparison :
       valueOf(verify(executable, viewsOf(arguments), viewsOf(outputs))))
    ASSERT_TRUE(comparison.passed)
        << comparison.name << " gives " << comparison.actual << " for " << comparison.expected
        << ", with a tolerance of " << comparison.tolerance << ", at "
        << testing::PrintToString(comparison.worstIndex) << " in\n"
        << valueOf(graph.text());
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomGraph, testing::Range(0U, 24U));

} // namespace
} // namespace weft::test
