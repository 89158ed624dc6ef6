// What the binding of another language needs: its own locations, layouts and threads.
#include "Harness.h"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string mistakeInAnOp() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {2});
  return errorOf((x + graph.input("y", DType::F32, {3})).status());
}

TEST(Origin, StandsForTheCallerWhileItLives) {
  {
    Origin outer("model.py:3");
    {
      Origin inner("layer.py:7");
      EXPECT_THAT(mistakeInAnOp(), StartsWith("layer.py:7: 'weft.add' op"));
    }
    EXPECT_THAT(mistakeInAnOp(), StartsWith("model.py:3: 'weft.add' op"));
  }
  EXPECT_THAT(mistakeInAnOp(), HasSubstr("BindingsTest.cpp:"));
}

TEST(Origin, NamesNoPlaceIfEmpty) {
  Origin nowhere("");
  EXPECT_THAT(mistakeInAnOp(), StartsWith("'weft.add' op"));
  EXPECT_THAT(errorOf(sqrt(Tensor()).status()), StartsWith("sqrt: "));
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {dynamic});
  graph.output("z", x + graph.input("y", DType::F32, {dynamic}));
  EXPECT_THAT(errorOf(valueOf(compile(graph)).run({randomArray({2}, 0), randomArray({3}, 0)})),
              StartsWith("'weft.add' op"));
}

TEST(ParameterOptions, AreLikeAView) {
  using Packing = ParameterOptions::Packing;
  auto like = [](const std::vector<int64_t> &strides) {
    ParameterOptions options =
        valueOf(ParameterOptions::like({nullptr, DType::F32, {2, 3, 4}, strides, Device("cuda")}));
    EXPECT_FALSE(options.device);
    return std::pair(options.order, options.packing);
  };
  EXPECT_EQ(like({}), std::pair(std::vector{0, 1, 2}, Packing::Dense));
  EXPECT_EQ(like({12, 1, 3}), std::pair(std::vector{0, 2, 1}, Packing::Dense));
  EXPECT_EQ(like({8, 16, 1}), std::pair(std::vector{1, 0, 2}, Packing::Pitched));
  EXPECT_EQ(like({24, 8, -2}), std::pair(std::vector{0, 1, 2}, Packing::Strided));
  EXPECT_THAT(errorOf(ParameterOptions::like({nullptr, DType::F32, {2}, {1, 1}})),
              HasSubstr("strides"));
}

TEST(RunOptions, LendAPoolAndSetTheThreads) {
  Graph graph;
  graph.output("y", -graph.input("x", DType::F32, {1 << 20}));
  Executable executable = valueOf(compile(graph, {.threads = 2}));
  std::vector<int32_t> counts;
  RunOptions options{.parallelContext = &counts};
  options.parallel = [](void *context, void (*work)(void *, int32_t), void *job, int32_t count) {
    static_cast<std::vector<int32_t> *>(context)->push_back(count);
    for (int32_t index = 0; index < count; ++index)
      work(job, index);
  };
  Array x = randomArray({1 << 20}, 0), y = valueOf(executable.run({x}, options))[0];
  EXPECT_EQ(elementsOf(y).back(), -elementsOf(x).back());
  options.threads = 3;
  EXPECT_TRUE(executable.run({y}, {x}, options));
  EXPECT_THAT(counts, ElementsAre(2, 3));
  EXPECT_THAT(errorOf(executable.run({x}, {.threads = -1})), HasSubstr("threads"));
}

} // namespace
} // namespace weft::test
