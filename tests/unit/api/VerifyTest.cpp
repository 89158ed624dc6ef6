// That verify passes what the compiler gives, and fails what is slightly wrong.
#include "Harness.h"

#include <numeric>

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Verify : public GraphTest {
protected:
  Tensor random(const Shape &shape, float deviation = 1) {
    return input(randomArray(shape, static_cast<unsigned>(arguments.size()), deviation));
  }

  /// Compiles the graph with `result` as its one output, and runs it into `output`.
  void run(const Tensor &result) {
    std::vector<int32_t> rowMajor(result.shape().size());
    std::iota(rowMajor.begin(), rowMajor.end(), 0);
    graph.output("y", result, {.order = rowMajor});
    executable = valueOf(compile(graph));
    output = valueOf(executable->run(viewsOf(arguments)))[0];
    Comparison comparison = compare();
    EXPECT_TRUE(comparison.passed) << comparison.actual << " for " << comparison.expected
                                   << ", with a tolerance of " << comparison.tolerance;
  }

  Comparison compare() { return valueOf(verify(*executable, viewsOf(arguments), {*output}))[0]; }

  /// How the output compares with one element replaced.
  template <typename T>
  Comparison compareWith(size_t offset, T value) {
    std::swap(elementsOf<T>(*output)[offset], value);
    Comparison comparison = compare();
    std::swap(elementsOf<T>(*output)[offset], value);
    return comparison;
  }

  /// Plants the error in the element of median magnitude, where cancellation is typical.
  void expectCatches(float relativeError) {
    std::span<float> values = elementsOf(*output);
    std::vector<size_t> offsets(values.size());
    std::iota(offsets.begin(), offsets.end(), 0);
    std::ranges::sort(offsets, {}, [&](size_t i) { return std::abs(values[i]); });
    size_t median = offsets[offsets.size() / 2];
    Comparison comparison = compareWith(median, values[median] * (1 + relativeError));
    EXPECT_EQ(comparison.mismatches, 1);
    EXPECT_EQ(comparison.undecided, 0);
  }

  std::optional<Executable> executable;
  std::optional<Array> output;
};

TEST_F(Verify, ReportsTheWorstMismatch) {
  run(input({2, 2}, {1, 2, 3, 4}) * 2);
  elementsOf(*output)[0] = 2.25;
  Comparison comparison = compareWith(2, 5.0F);
  EXPECT_EQ(comparison.name, "y");
  EXPECT_FALSE(comparison.passed);
  EXPECT_EQ(comparison.mismatches, 2);
  EXPECT_THAT(comparison.worstIndex, ElementsAre(1, 0));
  EXPECT_EQ(comparison.expected, 6);
  EXPECT_EQ(comparison.actual, 5);
  EXPECT_EQ(comparison.maxError, 1);
  EXPECT_EQ(comparison.tolerance, 0);
}

TEST_F(Verify, AnElementwiseChainMustMatchToTheBit) {
  Tensor x = random({37}), y = random({37});
  run(pad(where(x > y, (x * y + x) / 3, abs(y) - 0.1), {1}, {1}, {.mode = PadMode::Reflect}));
  EXPECT_FALSE(compareWith(5, std::nextafter(elementsOf(*output)[5], inf)).passed);
}

TEST_F(Verify, ZerosInfinitiesAndNaNMustMatch) {
  run(-input({4}, {0, inf, nan, 1}));
  EXPECT_FALSE(compareWith(0, 0.0F).passed);
  EXPECT_FALSE(compareWith(1, inf).passed);
  EXPECT_FALSE(compareWith(1, nan).passed);
  EXPECT_FALSE(compareWith(2, 0.0F).passed);
  EXPECT_FALSE(compareWith(3, nan).passed);
  EXPECT_TRUE(compareWith(2, nan).passed);
}

TEST_F(Verify, LargeIntegersMustMatchExactly) {
  run(input<int64_t>({1}, {INT64_MAX}) - 1);
  EXPECT_EQ(compareWith(0, INT64_MAX - 2).maxError, 1);
}

TEST_F(Verify, CatchesAnErrorInASampler) {
  run(gridSample(random({1, 2, 9, 11}), random({1, 7, 13, 2}, 0.5)));
  expectCatches(1e-5F);
}

TEST_F(Verify, CatchesAnErrorInABicubicVolume) {
  run(gridSample(random({1, 2, 5, 6, 7}), random({1, 3, 4, 5, 3}),
                 {.mode = SampleMode::Bicubic, .padding = SamplePadding::Reflection}));
  expectCatches(1e-3F);
}

TEST_F(Verify, CatchesAnErrorInALongSum) {
  run(conv(random({1, 128, 8, 8}), random({8, 128, 3, 3})));
  expectCatches(1e-3F);
}

TEST_F(Verify, CatchesAnErrorAtTheEndOfAChain) {
  Tensor large =
      resize(random({1, 8, 6, 7}), {2, 3}, {.scales = {2, 1.5}, .mode = ResizeMode::Bilinear});
  Tensor features = conv(large, random({4, 8, 3, 3}), {.padding = ConvPadding::Same});
  run(conv(maximum(features, 0), random({3, 4, 3, 3})) / 7);
  expectCatches(1e-3F);
}

TEST_F(Verify, CatchesAnErrorBehindAnInexactGrid) {
  Tensor flow =
      resize(random({1, 3, 4, 2}), {1, 2}, {.sizes = {20, 30}, .mode = ResizeMode::Bilinear});
  run(gridSample(random({1, 3, 20, 30}), flow, {.gridKind = GridKind::Flow}));
  expectCatches(1e-3F);
}

TEST_F(Verify, CatchesAnErrorInAComplexQuotient) {
  Tensor z = random({9}) + random({9}) * std::complex(0.0, 1.0);
  run(abs((z * z + 1) / z));
  expectCatches(1e-4F);
}

TEST_F(Verify, AllowsForRoundingErrorsThatAllPointOneWay) {
  // Equal terms round alike, so the error of their sum grows with n and not with its root.
  std::vector<float> tenths(20000, 0.1F);
  run(conv(input({1, 20000, 1}, tenths), input({1, 20000, 1}, std::vector<float>(20000, 1))));
  EXPECT_TRUE(compareWith(0, std::accumulate(tenths.begin(), tenths.end(), 0.0F)).passed);
  EXPECT_FALSE(compareWith(0, 2004.0F).passed);
}

class VerifySteps : public Verify {
protected:
  /// [3, 3.5], each to within a few roundoffs.
  Tensor inexact = conv(input({1, 1, 3}, {1, 2, 1.5}), input({1, 1, 2}, {1, 1}));
};

TEST_F(VerifySteps, ACastMayFallEitherWayOnlyAtItsStep) {
  run(to(inexact, DType::U8));
  EXPECT_TRUE(compareWith<uint8_t>(0, 2).passed);
  EXPECT_FALSE(compareWith<uint8_t>(0, 1).passed);
  EXPECT_FALSE(compareWith<uint8_t>(1, 2).passed);
}

TEST_F(VerifySteps, AComparisonMayFallEitherWayOnlyAtItsStep) {
  run(where(inexact >= 3, 10.0, 20.0));
  EXPECT_TRUE(compareWith(0, 20.0F).passed);
  EXPECT_FALSE(compareWith(1, 20.0F).passed);
}

TEST_F(VerifySteps, EqualityMayHoldAnywhereWithinTheBound) {
  run(inexact == std::nextafter(3.0F, 4.0F));
  EXPECT_TRUE(compareWith(0, Yes).passed);
  EXPECT_FALSE(compareWith(1, Yes).passed);
}

TEST_F(VerifySteps, RoundingToF16MayFallEitherWayOnlyAtATie) {
  // The second product, 1025.5, lies halfway between two f16.
  run(to(inexact * 293, DType::F16));
  EXPECT_FALSE(compareWith<_Float16>(0, 878.5).passed);
  EXPECT_TRUE(compareWith<_Float16>(1, 1025).passed);
}

TEST_F(VerifySteps, NearestMayTakeEitherPixelOnlyAtATie) {
  Tensor grid = concat({reshape(inexact, {1, 1, 2, 1}), input({1, 1, 2, 1}, {0, 0})}, 3);
  run(gridSample(input({1, 1, 1, 5}, {0, 1, 2, 30, 40}), grid,
                 {.mode = SampleMode::Nearest, .gridKind = GridKind::Pixels}));
  EXPECT_FALSE(compareWith(0, 40.0F).passed);
  EXPECT_TRUE(compareWith(1, 30.0F).passed);
}

TEST_F(VerifySteps, DivisionByAnInexactZeroIsUndecided) {
  run(1 / (inexact - 3));
  EXPECT_EQ(compare().undecided, 1);
  EXPECT_TRUE(compareWith(0, -1e7F).passed);
  EXPECT_FALSE(compareWith(1, 2.002F).passed);
}

TEST_F(VerifySteps, DivisionAcrossZeroIsUndecided) {
  run(1 / (inexact - std::nextafter(3.0F, 4.0F)));
  EXPECT_EQ(compare().undecided, 1);
}

TEST_F(Verify, RefusesArgumentsThatDoNotFit) {
  run(-random({2, 3}));
  auto with = [&](const std::vector<ArrayView> &outputs) {
    return errorOf(verify(*executable, viewsOf(arguments), outputs));
  };
  EXPECT_THAT(errorOf(verify(*executable, {}, {*output})), HasSubstr("got 0"));
  EXPECT_EQ(with({}), "expected 1 outputs, got 0");
  EXPECT_EQ(with({randomArray({3, 2}, 0)}), "output 'y': expected f32 [2, 3], got f32 [3, 2]");
  EXPECT_THAT(with({{output->data(), DType::I32, {2, 3}}}), HasSubstr("got i32"));
  EXPECT_THAT(with({{nullptr, DType::F32, {2, 3}}}), AllOf(HasSubstr("'y'"), HasSubstr("null")));
}

TEST_F(Verify, RefusesSizesThatAreWrongOnlyInOpsThatFoldAway) {
  Tensor x = input(randomArray({6}, 0), {{dynamic}}), sizes = input<int64_t>({2}, {2, 1});
  Size rows = reshape(x, {sizeAt(sizes, {0}), -1}).size(0);
  run(slice(x, 0, {.stop = 1 + 0 * floorDiv(rows, sizeAt(sizes, {1}))}));
  auto with = [&](int64_t rows, int64_t divisor) {
    return errorOf(
        verify(*executable, {arguments[0], arrayOf<int64_t>({2}, {rows, divisor})}, {*output}));
  };
  EXPECT_THAT(with(0, 1), HasSubstr("weft.reshape"));
  EXPECT_THAT(with(2, 0), HasSubstr("divisor"));
}

TEST_F(Verify, ReportsLackOfMemory) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "a sanitizer's `new` never throws";
#endif
  // The compiled graph never stores the 2^47 elements in between.
  Tensor huge = pad(input({1, 1}, {5}), {0, 0}, {(1 << 24) - 1, (1 << 23) - 1});
  graph.output("y", slice(slice(huge, 0, {0, 1}), 1, {0, 1}));
  auto result = verify(valueOf(compile(graph)), viewsOf(arguments), viewsOf(arguments));
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().kind, Error::Kind::OutOfMemory);
}

} // namespace
} // namespace weft::test
