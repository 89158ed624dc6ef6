// A Graph as an object: its text, its files, its lifetime and its threads.
#include "Harness.h"

#include <filesystem>
#include <fstream>
#include <thread>

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view negate = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\r\n"
                                    "  %y = weft.neg %x : (tensor<2xf32>) -> tensor<2xf32>\r\n"
                                    "  return %y : tensor<2xf32>\r\n"
                                    "}";

Array runOn(const Graph &graph, const Array &input) {
  return valueOf(valueOf(compile(graph)).run({input})).back();
}

class Files : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(folder.data())); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string write(std::string_view text) {
    std::string path = folder + "/mon modèle.mlir";
    std::ofstream(path, std::ios::binary) << text;
    return path;
  }

  std::string folder = testing::TempDir() + "weft-XXXXXX";
};

TEST_F(Files, MayHaveABomAndCrlf) {
  Graph graph = valueOf(Graph::load(write("\xEF\xBB\xBF" + std::string(negate))));
  EXPECT_THAT(elementsOf(runOn(graph, arrayOf({2}, {1, -2}))), ElementsAre(-1, 2));
}

TEST_F(Files, ThatCannotBeReadAreNamed) {
  std::string missing = folder + "/missing.mlir";
  EXPECT_THAT(errorOf(Graph::load(missing)), AllOf(StartsWith(missing), HasSubstr("No such file")));
  EXPECT_THAT(errorOf(Graph::load(folder)), AllOf(StartsWith(folder), HasSubstr("directory")));
  std::string empty = write("");
  EXPECT_THAT(errorOf(Graph::load(empty)), StartsWith(empty + ":1:1: expected a graph"));
}

TEST_F(Files, CutAnywhereGiveOneLocatedLine) {
  for (size_t length = 1; length < negate.size(); ++length) {
    std::string path = write(negate.substr(0, length)), message = errorOf(Graph::load(path));
    ASSERT_THAT(message, AllOf(StartsWith(path), Not(HasSubstr("\n")))) << length;
    EXPECT_THAT(message.substr(path.size()), testing::ContainsRegex("^:[0-9]+:[0-9]+: ")) << length;
  }
}

TEST(Text, ErrorsNameTheSourceAndLine) {
  std::string text(negate);
  text.replace(text.find("weft.neg"), 8, "weft.nag");
  EXPECT_THAT(errorOf(Graph::parse(text)), StartsWith("<text>:2:"));
  EXPECT_THAT(errorOf(Graph::parse(text, "model")), StartsWith("model:2:"));
  EXPECT_THAT(errorOf(Graph::parse("// Only a comment.")), StartsWith("<text>:"));
}

TEST(Text, NeedsNoNullAtItsEnd) {
  std::string longer = std::string(negate) + "garbage";
  EXPECT_EQ(errorOf(Graph::parse(std::string_view(longer).substr(0, negate.size()))), "no error");
}

TEST(Text, ShowsWhatTheOutputsNeedAndParsesBack) {
  Graph graph;
  Tensor x = graph.input("a \"quoted\" {name}", DType::F32, {"N", 2},
                         {.order = {1, 0}, .packing = ParameterOptions::Packing::Pitched});
  Tensor unused = abs(x);
  graph.output("y", x * 0.1);
  std::string text = valueOf(graph.text());
  EXPECT_THAT(text, AllOf(HasSubstr("weft.mul"), HasSubstr("#weft.layout<[1, 0], pitched>"),
                          HasSubstr(R"(weft.sizes = ["N", ""])"), Not(HasSubstr("weft.abs"))));

  Graph parsed = valueOf(Graph::parse(text));
  EXPECT_EQ(valueOf(parsed.text()), text);
  EXPECT_EQ(valueOf(compile(parsed)).inputs()[0].name, "a \"quoted\" {name}");
  EXPECT_THAT(elementsOf(runOn(parsed, arrayOf({1, 2}, {1, 2}))), ElementsAre(0.1F, 0.2F));

  graph.output("z", unused);
  EXPECT_THAT(valueOf(graph.text()), HasSubstr("weft.abs"));
}

TEST(Text, AParsedGraphCanGrow) {
  Graph graph = valueOf(Graph::parse(negate));
  graph.output("seven", graph.constant(arrayOf({1}, {3})) + 4);
  EXPECT_THAT(elementsOf(runOn(graph, arrayOf({2}, {1, 2}))), ElementsAre(7));
  EXPECT_THAT(errorOf(graph.input("input0", DType::F32, {}).status()), HasSubstr("another input"));
}

TEST(Lifetime, TensorsAndExecutablesOutliveTheirGraph) {
  std::optional<Graph> graph(std::in_place);
  Tensor x = graph->input("x", DType::F32, {2});
  graph->output("y", x + 1);
  Executable executable = valueOf(compile(*graph));
  graph.reset();
  EXPECT_EQ(concat({x, x}).shape(), Shape{4});
  x = Tensor();
  EXPECT_THAT(elementsOf(valueOf(executable.run({arrayOf({2}, {1, 2})}))[0]), ElementsAre(2, 3));
}

TEST(Lifetime, CopiesShareOneGraph) {
  Graph graph, copy = graph;
  copy.output("y", -graph.input("x", DType::F32, {1}));
  EXPECT_THAT(elementsOf(runOn(graph, arrayOf({1}, {5}))), ElementsAre(-5));
}

/// x * [0, 1, 2, ...] where that is a multiple of 3, and else -x. Both constants are resources.
Graph withLargeConstants() {
  constexpr int size = 2000;
  std::vector<float> factors(size);
  std::vector<Flag> flags(size);
  for (int i = 0; i < size; ++i) {
    factors[i] = static_cast<float>(i);
    flags[i] = static_cast<Flag>(i % 3 == 0 ? 2 + i % 200 : 0);
  }
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {1});
  graph.output("y", sum(where(graph.constant(arrayOf<Flag>({size}, flags)),
                              x * graph.constant(arrayOf({size}, factors)), -x)));
  return graph;
}

constexpr float slope = 3 * 666 * 667 / 2.0F - 1333;

TEST(Lifetime, LargeConstantsOutliveTheirGraph) {
  Executable executable = valueOf(compile(withLargeConstants()));
  Array x = arrayOf({1}, {2});
  std::vector<Array> outputs = valueOf(executable.run({x}));
  EXPECT_THAT(elementsOf(outputs[0]), ElementsAre(2 * slope));
  EXPECT_TRUE(valueOf(verify(executable, {x}, viewsOf(outputs)))[0].passed);

  Graph gradient = valueOf(grad(withLargeConstants()));
  EXPECT_THAT(elementsOf(runOn(gradient, x)), ElementsAre(slope));
}

TEST(Text, HoldsLargeConstants) {
  std::string text = valueOf(withLargeConstants().text());
  EXPECT_THAT(text, testing::HasSubstr("dense_resource<"));
  EXPECT_THAT(elementsOf(runOn(valueOf(Graph::parse(text)), arrayOf({1}, {1}))),
              ElementsAre(slope));
}

TEST(Threads, BuildAndCompileOneGraphAtOnce) {
  Graph graph;
  Tensor x = graph.input("x", DType::F32, {1});
  std::vector<std::jthread> threads;
  for (int number = 1; number <= 6; ++number)
    threads.emplace_back([&, number] {
      Tensor sum = x;
      for (int i = 0; i < 20; ++i)
        sum = sum + number;
      std::string name = std::to_string(number);
      graph.output(name, sum);
      Executable executable = valueOf(compile(graph));
      auto own = std::ranges::find(executable.outputs(), name, &Parameter::name);
      ASSERT_NE(own, executable.outputs().end());
      std::vector<Array> outputs = valueOf(executable.run({arrayOf({1}, {1})}));
      EXPECT_THAT(elementsOf(outputs[own - executable.outputs().begin()]),
                  ElementsAre(1 + 20 * number));
    });
}

} // namespace
} // namespace weft::test
