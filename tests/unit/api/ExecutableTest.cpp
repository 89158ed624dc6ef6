// Calling a compiled graph on a host's buffers.
#include "Harness.h"

#include <cstring>
#include <thread>

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// sum = x + 10 * y, over two matrices of one shape.
Executable compileSum() {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {"rows", "columns"});
  graph.output("sum", x + 10 * graph.input("y", DType::F32, {"rows", "columns"}));
  return valueOf(compile(graph));
}

/// A warp and a reflect-padded convolution of images of any size.
Graph warpAndFilter() {
  Graph graph;
  Tensor image = graph.input("image", DType::F32, {"N", 3, "H", "W"});
  Tensor flow = graph.input("flow", DType::F32, {"N", "H", "W", 2});
  Tensor warped = gridSample(image, flow, {.gridKind = GridKind::Flow});
  Tensor padded = pad(warped, {0, 0, 1, 1}, {0, 0, 1, 1}, {.mode = PadMode::Reflect});
  graph.output("features", conv(padded, graph.constant(randomArray({10, 3, 3, 3}, 0))));
  return graph;
}

std::vector<Array> imageAndFlow(int64_t height, int64_t width) {
  return {randomArray({2, 3, height, width}, 1), randomArray({2, height, width, 2}, 2)};
}

bool sameBits(const Array &a, const Array &b) {
  return a.shape() == b.shape() && a.strides() == b.strides() &&
         std::memcmp(a.data(), b.data(), a.elementCount() * bytesOf(a.dtype())) == 0;
}

void expectVerifies(const Executable &executable, const std::vector<ArrayView> &inputs,
                    const ArrayView &output) {
  Comparison comparison = valueOf(verify(executable, inputs, {output}))[0];
  EXPECT_EQ(comparison.mismatches, 0) << comparison.actual << " for " << comparison.expected;
  EXPECT_EQ(comparison.undecided, 0);
}

TEST(Executable, DescribesItsParameters) {
  Executable executable = valueOf(compile(warpAndFilter()));
  ASSERT_EQ(executable.inputs().size(), 2U);
  EXPECT_EQ(executable.inputs()[1].name, "flow");
  EXPECT_EQ(executable.inputs()[1].shape, (Shape{dynamic, dynamic, dynamic, 2}));
  EXPECT_EQ(executable.outputs()[0].name, "features");
  EXPECT_EQ(executable.outputs()[0].dtype, DType::F32);
  EXPECT_THAT(valueOf(executable.outputShapes(viewsOf(imageAndFlow(5, 7)))),
              ElementsAre(Shape{2, 10, 5, 7}));
}

TEST(Executable, ReadsAndWritesAnyStridesInPlace) {
  std::vector<float> x = {1, 2, 3, 4, 5, 6}, y = {1, 2}, sum(9, -1);
  ArrayView backwardsColumns{&x[2], DType::F32, {2, 2}, {-2, 3}};
  ArrayView repeatedRow{y.data(), DType::F32, {2, 2}, {0, 1}};
  Status status =
      compileSum().run({backwardsColumns, repeatedRow}, {{&sum[1], DType::F32, {2, 2}, {4, 2}}});
  ASSERT_EQ(errorOf(status), "no error");
  EXPECT_THAT(sum, ElementsAre(-1, 13, -1, 26, -1, 11, -1, 24, -1));
}

TEST(Executable, TakesChannelsLastOnEitherSide) {
  Executable executable = valueOf(compile(warpAndFilter()));
  std::vector<Array> arrays = imageAndFlow(9, 11);
  std::vector<ArrayView> inputs = viewsOf(arrays);
  inputs[0].strides = {297, 1, 33, 3};
  for (const std::vector<int32_t> &order : {std::vector{0, 1, 2, 3}, std::vector{0, 2, 3, 1}}) {
    Array output = valueOf(Array::allocate(DType::F32, {2, 10, 9, 11}, order));
    ASSERT_EQ(errorOf(executable.run(inputs, {output})), "no error");
    expectVerifies(executable, inputs, output);
  }
}

TEST(Executable, AllocatesOutputsInTheDeclaredOrder) {
  Graph graph;
  graph.output("y", -graph.input("x", DType::F32, {2, 3}), {.order = {1, 0}});
  Array y = valueOf(valueOf(compile(graph)).run({arrayOf({2, 3}, {1, 2, 3, 4, 5, 6})}))[0];
  EXPECT_THAT(y.strides(), ElementsAre(1, 2));
  EXPECT_THAT(elementsOf(y), ElementsAre(-1, -4, -2, -5, -3, -6));
}

TEST(Executable, ServesEverySize) {
  Executable executable = valueOf(compile(warpAndFilter()));
  for (auto [height, width] : {std::pair(1, 1), {2, 17}, {31, 7}, {16, 64}}) {
    std::vector<Array> inputs = imageAndFlow(height, width);
    expectVerifies(executable, viewsOf(inputs), valueOf(executable.run(viewsOf(inputs)))[0]);
  }
  ArrayView empty{nullptr, DType::F32, {0, 5}};
  EXPECT_EQ(valueOf(compileSum().run({empty, empty}))[0].shape(), (Shape{0, 5}));
}

TEST(Executable, EachCallChoosesItsPads) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {3}), pads = graph.input("pads", DType::I64, {2});
  graph.output("y", pad(x, {sizeAt(pads, {0})}, {sizeAt(pads, {1})}, {.mode = PadMode::Symmetric}));
  Executable executable = valueOf(compile(graph));
  auto padded = [&](int64_t low, int64_t high) {
    return executable.run({arrayOf({3}, {1, 2, 3}), arrayOf<int64_t>({2}, {low, high})});
  };
  EXPECT_THAT(elementsOf(valueOf(padded(1, 0))[0]), ElementsAre(1, 1, 2, 3));
  EXPECT_THAT(elementsOf(valueOf(padded(-1, 2))[0]), ElementsAre(2, 3, 3, 2));
  EXPECT_THAT(errorOf(padded(-2, -2)), HasSubstr("weft.pad"));
  EXPECT_THAT(errorOf(padded(INT64_MAX, INT64_MAX)), HasSubstr("weft.pad"));
  EXPECT_THAT(errorOf(padded(INT64_MIN, INT64_MIN)), HasSubstr("weft.pad"));
}

TEST(Executable, RefusesWrongInputs) {
  Executable executable = compileSum();
  Array good = randomArray({2, 3}, 0);
  auto withY = [&](const ArrayView &y) { return errorOf(executable.run({good, y})); };
  EXPECT_THAT(errorOf(executable.run({good})), AllOf(HasSubstr("2 input"), HasSubstr("got 1")));
  EXPECT_THAT(withY({good.data(), DType::I32, {2, 3}}), AllOf(HasSubstr("f32"), HasSubstr("i32")));
  EXPECT_THAT(withY({good.data(), DType::F32, {3, 2}}), HasSubstr("rows"));
  for (const ArrayView &y :
       std::vector<ArrayView>{{good.data(), DType::F32, {6}},
                              {good.data(), DType::F32, Shape(40, 1)},
                              {good.data(), DType::F32, {2, -3}},
                              {good.data(), DType::F32, {2, 3}, {1}},
                              {good.data(), DType::F32, {2, 3}, {INT64_MAX, 1}},
                              {good.data(), static_cast<DType>(77), {2, 3}},
                              {nullptr, DType::F32, {2, 3}}})
    EXPECT_THAT(withY(y), HasSubstr("'y'")) << testing::PrintToString(y.shape);
}

TEST(Executable, RefusesWrongOutputsAndLeavesThemAlone) {
  Executable executable = compileSum();
  std::vector<float> memory(12, 1);
  ArrayView x{memory.data(), DType::F32, {2, 3}};
  auto into = [&](const MutableArrayView &sum) { return errorOf(executable.run({x, x}, {sum})); };
  EXPECT_THAT(errorOf(executable.run({x, x}, std::vector<MutableArrayView>())), HasSubstr("got 0"));
  EXPECT_THAT(into({&memory[6], DType::F32, {3, 2}}), HasSubstr("'sum'"));
  EXPECT_THAT(into({&memory[6], DType::I32, {2, 3}}), HasSubstr("'sum'"));
  EXPECT_THAT(into({&memory[5], DType::F32, {2, 3}}), HasSubstr("overlap"));
  EXPECT_THAT(into({&memory[6], DType::F32, {2, 3}, {1, 1}}), HasSubstr("overlap"));
  EXPECT_THAT(memory, testing::Each(1));
  EXPECT_EQ(into({&memory[6], DType::F32, {2, 3}}), "no error");
  EXPECT_EQ(memory.back(), 11);
}

TEST(Executable, GivesTheSameBitsOnAnyNumberOfThreads) {
  Graph graph = warpAndFilter();
  std::vector<Array> inputs = imageAndFlow(131, 257);
  auto on = [&](int threads) {
    return valueOf(valueOf(compile(graph, {.threads = threads})).run(viewsOf(inputs)))[0];
  };
  Array alone = on(1);
  for (int threads : {2, 7})
    EXPECT_TRUE(sameBits(on(threads), alone)) << threads;
}

TEST(Executable, TakesManyCallersAtOnce) {
  Graph graph = warpAndFilter();
  Executable executable = valueOf(compile(graph)), undisturbed = valueOf(compile(graph));
  std::vector<std::jthread> callers;
  for (int64_t number = 0; number < 8; ++number) {
    std::vector<Array> arrays = imageAndFlow(40 + number, 50);
    std::vector<ArrayView> inputs = viewsOf(arrays);
    // Half of the callers race to compile the variant for another layout.
    if (number % 2)
      inputs[0].strides = {(40 + number) * 150, 1, 150, 3};
    Array expected = valueOf(undisturbed.run(inputs))[0];
    callers.emplace_back([=, keptAlive = arrays] {
      for (int call = 0; call < 20; ++call)
        ASSERT_TRUE(sameBits(valueOf(executable.run(inputs))[0], expected)) << number;
    });
  }
}

TEST(Compile, WithoutFusionOrForAnOlderCpuStillVerifies) {
  std::vector<Array> inputs = imageAndFlow(13, 19);
  std::vector<CompileOptions> choices = {{.fuse = false}};
#ifdef __x86_64__
  choices.push_back({.target = "x86-64"});
#endif
  for (const CompileOptions &options : choices) {
    Executable executable = valueOf(compile(warpAndFilter(), options));
    expectVerifies(executable, viewsOf(inputs), valueOf(executable.run(viewsOf(inputs)))[0]);
  }
}

TEST(Compile, RefusesBadOptions) {
  EXPECT_THAT(errorOf(compile(warpAndFilter(), {.target = "z80"})), HasSubstr("z80"));
  EXPECT_THAT(errorOf(compile(warpAndFilter(), {.threads = -1})), HasSubstr("-1"));
}

TEST(Compile, EmitsEachListing) {
  Graph graph = warpAndFilter();
  EXPECT_THAT(valueOf(emit(graph, Listing::Mlir)), HasSubstr("vector<"));
  EXPECT_THAT(valueOf(emit(graph, Listing::Llvm)), HasSubstr("x float>"));
  EXPECT_THAT(valueOf(emit(graph, Listing::Assembly, {.target = "x86-64-v4"})), HasSubstr("zmm"));
  EXPECT_THAT(valueOf(emit(graph, Listing::Assembly, {.target = "aarch64-linux-gnu"})),
              HasSubstr("fmla"));
}

TEST(Compile, ExplainsWhatFused) {
  Graph graph = warpAndFilter();
  std::vector<Array> inputs = imageAndFlow(64, 64);
  std::string fused = valueOf(explain(graph, {}, viewsOf(inputs)));
  EXPECT_THAT(fused, AllOf(HasSubstr("grid_sample"), HasSubstr("pad"), HasSubstr("conv")));
  EXPECT_NE(valueOf(explain(graph, {.fuse = false}, viewsOf(inputs))), fused);
  EXPECT_THAT(errorOf(explain(graph, {}, {inputs[0]})), HasSubstr("got 1"));
}

} // namespace
} // namespace weft::test
