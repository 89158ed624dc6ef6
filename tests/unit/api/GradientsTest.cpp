#include "Harness.h"

#include <iterator>
#include <sstream>
#include <thread>

namespace weft::test {
namespace {

using testing::ElementsAre;
using Gradients = GraphTest;

TEST_F(Gradients, ComeInTheOrderAskedFor) {
  Tensor x = input({2}, {1, 2}), w = input({}, {3}), unused = input({2}, {nan, 1});
  Tensors gradients = grad(sum(x * x * w), {w, unused, x, w});
  ASSERT_EQ(gradients.size(), 4);
  expect(gradients[0], {}, {5});
  expect(gradients[1], {2}, {0, 0});
  expect(gradients[2], {2}, {6, 12});
  expect(gradients[3], {}, {5});
  EXPECT_TRUE(grad(w, {}).empty());
}

TEST_F(Gradients, ForAValueThatIsNoInput) {
  Tensor x = input({2}, {1, 2}), hidden = x * 3;
  Tensor y = sum(hidden * hidden + x);
  Tensors gradients = grad(y, {hidden, x, y});
  expect(gradients[0], {2}, {6, 12});
  expect(gradients[1], {2}, {19, 37});
  expect(gradients[2], {}, {1});
}

TEST_F(Gradients, OfGradients) {
  Tensor x = input(arrayOf({2}, {2, -3}), {{"N"}});
  Tensor first = grad(sum(x * x * x), {x})[0];
  Tensor second = grad(sum(first), {x})[0];
  expect(first, {2}, {12, 27});
  expect(second, {2}, {12, -18});
  expect(grad(sum(second), {x})[0], {2}, {6, 6});
}

TEST_F(Gradients, VjpSumsOverOutputsAndDependsOnItsCotangents) {
  Tensor x = input({2}, {1, 2}), dy = input(arrayOf({2}, {10, 100}), {{"N"}});
  Tensor dx = vjp({x * x, sum(x)}, {x}, {dy, input({}, {0.5})})[0];
  EXPECT_THAT(dx.shape(), ElementsAre(2));
  expect(dx, {2}, {20.5, 400.5});
  expect(grad(sum(dx), {dy})[0], {2}, {2, 4});
}

TEST_F(Gradients, LeaveEveryHandleUsable) {
  Tensor x = input(arrayOf({2}, {1, 2}), {{"N"}});
  Tensor unused = x + 1, one = graph.constant(arrayOf({}, {1})), square = x * x;
  Size size = x.size(0) + 1;
  Tensor first = grad(sum(square), {x})[0];
  Tensor again = grad(sum(square * unused), {x})[0];
  expect(broadcastTo(one, {size}), {3}, {1, 1, 1});
  expect(unused + square, {2}, {3, 7});
  expect(first, {2}, {2, 4});
  expect(again, {2}, {5, 16});
}

TEST_F(Gradients, KeepTheirInputsDTypeAndMask) {
  Tensor masked = maskedInput({3}, {1, none, 3}), plain = input<double>({3}, {2, 4, 8});
  Tensors gradients = grad(sum(slice(masked * plain, 0, {.stop = 2})), {masked, plain});
  expectMasked(gradients[0], {3}, {2, none, none});
  expect<double>(gradients[1], {3}, {1, 0, 0});
}

TEST_F(Gradients, TheBranchNotTakenSendsNoNaN) {
  Tensor x = input({2}, {0, 4});
  expect(grad(sum(where(x > 0, log(x), 3 * x)), {x})[0], {2}, {3, 0.25});
}

TEST_F(Gradients, FromSeveralThreadsAtOnce) {
  Tensor x = input({2}, {1, 2});
  std::vector<Tensor> gradients(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(gradients.size());
    for (size_t i = 0; i < gradients.size(); ++i)
      threads.emplace_back([&, i] { gradients[i] = grad(sum(x * x * i), {x})[0]; });
  }
  expect(stack(gradients), {4, 2}, {0, 0, 2, 4, 4, 8, 6, 12});
}

class WholeGraph : public testing::Test {
protected:
  WholeGraph() {
    Tensor x = graph.input("x", DType::F32, {"N"}), n = graph.input("n", DType::I32, {});
    Tensor w = graph.input("w", DType::F32, {});
    graph.output("loss", sum(x * x * w) * n);
    graph.output("positive", x > 0);
    graph.output("scaled", x * w);
  }

  /// "name=1,2," for each f32 output, and the name alone for any other.
  std::vector<std::string> run(const Result<Graph> &derived) {
    Executable executable = valueOf(compile(valueOf(derived)));
    std::vector<std::string> lines;
    for (const Array &array : valueOf(executable.run(viewsOf(arguments)))) {
      std::ostringstream line;
      line << executable.outputs()[lines.size()].name;
      if (array.dtype() == DType::F32)
        std::ranges::copy(elementsOf(array), std::ostream_iterator<float>(line << "=", ","));
      lines.push_back(line.str());
    }
    return lines;
  }

  Graph graph;
  std::vector<Array> arguments = {arrayOf({2}, {1, 2}), arrayOf<int32_t>({}, {2}),
                                  arrayOf({}, {3})};
};

TEST_F(WholeGraph, GradIsForEveryFloatInputOrThoseNamed) {
  EXPECT_THAT(run(grad(graph)), ElementsAre("x.grad=12,24,", "w.grad=10,"));
  EXPECT_THAT(run(grad(graph, {"w", "x"})), ElementsAre("w.grad=10,", "x.grad=12,24,"));
}

TEST_F(WholeGraph, ValueAndGradKeepsTheOutputs) {
  EXPECT_THAT(run(valueAndGrad(graph, {"w"})),
              ElementsAre("loss=30,", "positive", "scaled=3,6,", "w.grad=10,"));
}

TEST_F(WholeGraph, VjpTakesACotangentForEachFloatOutput) {
  arguments.insert(arguments.end(), {arrayOf({}, {0.5}), arrayOf({2}, {10, 100})});
  EXPECT_THAT(run(vjp(graph)), ElementsAre("x.grad=36,312,", "w.grad=215,"));
}

TEST_F(WholeGraph, SecondOrderThroughText) {
  Graph first = valueOf(Graph::parse(valueOf(valueOf(grad(graph, {"w"})).text())));
  EXPECT_THAT(run(grad(first, {"x"})), ElementsAre("x.grad=4,8,"));
}

TEST_F(WholeGraph, ANameThatIsTakenGrows) {
  EXPECT_THAT(run(valueAndGrad(valueOf(grad(graph, {"w"})), {"w"})),
              ElementsAre("w.grad=10,", "w.grad.grad=0,"));
}

TEST_F(WholeGraph, IsNeverChanged) {
  std::string before = valueOf(graph.text());
  for (const Graph &original : {graph, valueOf(Graph::parse(before))}) {
    Graph derived = valueOf(vjp(original));
    derived.output("more", derived.input("other", DType::F32, {}));
    EXPECT_TRUE(grad(original));
    EXPECT_TRUE(valueAndGrad(original));
    EXPECT_FALSE(vjp(original, {"x", "n"}));
    EXPECT_EQ(valueOf(original.text()), before);
  }
}

} // namespace
} // namespace weft::test
