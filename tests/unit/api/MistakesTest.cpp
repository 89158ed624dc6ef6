// What a host gets for building a graph wrongly.
#include "Mistakes.h"

namespace weft::test {
namespace {

TEST_F(Mistakes, OperatorsKnowTheirLine) {
  expect(x + bytes, "weft.add");
  expect(2 * x < bytes, "weft.lt");
  expect(-(x > 0), "weft.neg");
  expect(where(x, 1, 2), "condition");
  expect(add(1, 2), "one operand must be a Tensor");
}

TEST_F(Mistakes, TheDialectChecksEachOp) {
  expect(reshape(x, {4, 2}), "weft.reshape");
  expect(permute(x, {0, 0}), "weft.transpose");
  expect(slice(x, 0, {.step = 0}), "weft.slice");
  expect(concat({x, t(x)}), "weft.concat");
  expect(pad(x, {1}, {1}), "must have 2 entries");
  expect(gridSample(image, image), "grid's last dimension must be 2, got 4");
  expect(affineGrid(x, {2, 2}), "weft.affine_grid");
  expect(resize(x, {0}, {}), "sizes or scales");
  expect(conv(image, x), "weft.conv");
  expect(conv(image, image, {.groups = -1}), "got -1");
  expect(to(x, Device("tpu")), "tpu");
  expect(to(x, x, {.memoryFormat = MemoryFormat::ChannelsLast}), "rank");
}

TEST_F(Mistakes, ArgumentsThatTheDialectNeverSees) {
  expect(transpose(x, 0, 2), "axis 2 is out of range for rank 2");
  expect(concat({}), "got 0");
  expect(conv(image, image, {.low = {1, 1}}), "`low` and `high`");
  expect(to(x, static_cast<DType>(15)), "unknown value 15");
  expect(pad(x, {0, 0}, {0, 0}, {.mode = static_cast<PadMode>(9)}), "mode has the unknown value 9");
  expect(fusedPadConv2d(image, {}, image, {}, {2, 1, 1, 1}, {}), "[2, 1, 1, 1]");
}

TEST_F(Mistakes, NumbersThatWouldWrapInSilence) {
  expect(bytes < 300, "300 does not fit in u8");
  expect(clamp(bytes, -1, 255), "-1 does not fit in u8");
  expect(where(bytes > 0, UINT64_MAX, 0), "18446744073709551615 does not fit in i64");
}

TEST_F(Mistakes, NumbersThatLookLikeMarkers) {
  expect(reshape(x, {INT64_MIN, 6}), "weft.reshape");
  expect(pad(x, {INT64_MIN, 0}, {0, 0}), "weft.pad");
  expect(resize(x, {0}, {.scales = {nan}}), "positive and finite");
}

TEST_F(Mistakes, InSizes) {
  expect(reshape(x, {x.size(2)}), "axis 2 is out of range");
  expect(reshape(x, {x.size(0) * INT64_MAX + 1}), "overflows");
  expect(reshape(x, {floorDiv(image.size(2), 0)}), "divisor must be positive, got 0");
  expect(reshape(x, {sizeAt(x, {0, 0})}), "weft.item");
  expect(resize(x, {0}, {.scales = {scaleAt(x, {2, 0})}}), "weft.item");
  expect(resize(x, {0}, {.scales = {scaleAt(-x, {0, 0})}}), "argument");
}

TEST_F(Mistakes, InInputs) {
  expect(graph.input("x", DType::F32, {1}), "another input has that name");
  expect(graph.input("", DType::F32, {1}), "may not be empty");
  expect(graph.input("y", DType::F32, {-2}), "got -2");
  expect(graph.input("y", DType::F32, {INT64_MIN}), "got -9223372036854775808");
  expect(graph.input("y", DType::F32, {SIZE_MAX}), "sizes up to");
  expect(graph.input("y", DType::F32, Shape(13, 1)), "rank 12 at most, got 13");
  expect(graph.input("y", DType::F32, {1, 2}, {.order = {0, 2}}), "got [0, 2]");
}

TEST_F(Mistakes, InConstants) {
  float one = 1;
  expect(graph.constant({nullptr, DType::F32, {1}}), "null");
  expect(graph.constant({&one, DType::F32, {-1}}), "negative");
  expect(graph.constant({&one, DType::F32, {1}, {1, 1}}), "expected 1 strides");
  expect(graph.constant({&one, DType::F32, {2}, {INT64_MIN}}), "strides reach");
}

TEST_F(Mistakes, TensorsThatHoldNothingOrBelongElsewhere) {
  Tensor foreign = Graph().input("x", DType::F32, {"N", 3});
  expect(x + foreign, "operand 1 belongs to another Graph");
  expect(reshape(x, {foreign.size(0), -1}), "a size belongs to another Graph");
  expect(reshape(x, {image.size(2) + foreign.size(0)}), "another Graph");
  expect(Tensor() + x, "holds nothing");
  expect(x * Tensor(), "operand 1 is a Tensor that holds nothing");
  expect(to(x, Tensor()), "holds nothing");
  expect(reshape(x, {Tensor().size(0)}), "holds nothing");
  expect(conv(image, image, {.bias = Tensor()}), "the bias is a Tensor that holds nothing");
  EXPECT_FALSE(Tensor().status());
  EXPECT_EQ(Tensor().shape(), Shape());
}

TEST_F(Mistakes, PassThroughOpsToCompile) {
  Tensor wrong = x + bytes;
  Tensor later = conv(image, to(abs(wrong) * 2, DType::F32), {.low = {wrong.size(0)}});
  EXPECT_EQ(errorOf(later.status()), errorOf(wrong.status()));
  graph.output("y", later);
  Result<Executable> executable = compile(graph);
  ASSERT_FALSE(executable);
  EXPECT_EQ(executable.error().message, errorOf(wrong.status()));
  EXPECT_EQ(executable.error().kind, Error::Kind::BadInput);
}

TEST_F(Mistakes, CountEvenIfNoOutputNeedsThem) {
  Tensor first = reshape(x, {5}), second = x + bytes;
  graph.output("y", x);
  EXPECT_THAT(errorOf(second.status()), HasSubstr("weft.add"));
  EXPECT_EQ(errorOf(compile(graph)), errorOf(first.status()));
  EXPECT_THAT(errorOf(graph.text()), HasSubstr("weft.reshape"));
}

TEST_F(Mistakes, InOutputs) {
  EXPECT_THAT(errorOf(compile(graph)), HasSubstr("no output"));
  auto afterOutput = [](const std::string &name, const std::optional<Tensor> &value) {
    Graph graph;
    Tensor x = graph.input("x", DType::F32, {1});
    graph.output("y", x);
    graph.output(name, value.value_or(x));
    return errorOf(compile(graph));
  };
  EXPECT_THAT(afterOutput("y", {}), AllOf(StartsWith(__FILE__), HasSubstr("another output")));
  EXPECT_THAT(afterOutput("z", x), HasSubstr("output 'z': the value belongs to another Graph"));
  EXPECT_THAT(afterOutput("z", Tensor()), HasSubstr("holds nothing"));
  EXPECT_THAT(afterOutput("z", add(1, 2)), HasSubstr("must be a Tensor"));
}

TEST_F(Mistakes, FoundAtRunTimeKnowTheirLineToo) {
  Graph graph;
  Tensor any = graph.input("any", DType::F32, {dynamic});
  Caller here = Caller::current();
  graph.output("pairs", reshape(any, {-1, 2}, here));
  expectAt(errorOf(valueOf(compile(graph)).run({arrayOf({3}, {1, 2, 3})})), "weft.reshape", here);
}

} // namespace
} // namespace weft::test
