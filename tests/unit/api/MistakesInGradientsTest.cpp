// What a host gets for a wrong gradient, pool, or op of those that gradients are made of.
#include "Mistakes.h"

namespace weft::test {
namespace {

TEST_F(Mistakes, InGradientsOfTensors) {
  Tensor loss = sum(x), foreign = Graph().input("x", DType::F32, {2, 3});
  expect(grad(loss, {x, bytes})[0], "grad: xs[1] must be float or complex, got u8");
  expect(grad(loss, {foreign})[0], "grad: xs[0] belongs to another Graph");
  expect(grad(loss, {Tensor()})[0], "grad: xs[0] is a Tensor that holds nothing");
  expect(grad(Tensor(), {x})[0], "holds nothing");
  expect(grad(sum(bytes), {x})[0], "needs a float or complex output");
  expect(grad(x, {x})[0], "needs a real output with one element, got 'tensor<2x3xf32>'");
  expect(grad(to(loss, DType::Complex64), {x})[0], "needs a real output with one element");
  expect(vjp({}, {x}, {})[0], "vjp: expected one input or more, got 0");
  expect(vjp({x, loss}, {x}, {x})[0], "vjp: expected 2 cotangents, one for each of ys, got 1");
  expect(vjp({x, foreign}, {x}, {x, x})[0], "vjp: ys[1] belongs to another Graph");
  expect(vjp({x}, {x}, {foreign})[0], "vjp: cotangents[0] belongs to another Graph");
  expect(vjp({x}, {x}, {t(x)})[0], "a cotangent must have its output's shape and dtype");
  expect(vjp({x}, {x}, {to(x, DType::F64)})[0], "tensor<2x3xf64>");
  auto shorter = [](const Tensor &v) { return vjp({v * v}, {v}, {slice(v, 0, {0, 1})})[0]; };
  expectWhenRun(shorter, "to match its cotangent, .* must be 1, got 3");
}

TEST_F(Mistakes, ReachEveryGradientAndTheGraph) {
  graph.output("y", sum(x));
  Tensor wrong = sum(x, 5);
  std::string message = errorOf(wrong.status());
  Tensors gradients = grad(wrong, {x, image});
  ASSERT_EQ(gradients.size(), 2);
  EXPECT_EQ(errorOf(gradients.back().status()), message);
  EXPECT_EQ(errorOf(grad(sum(x), {wrong})[0].status()), message);
  EXPECT_EQ(errorOf(grad(graph)), message);

  Graph other;
  Tensor v = other.input("v", DType::F32, {2});
  other.output("y", v);
  grad(v, {v});
  EXPECT_THAT(errorOf(other.text()), HasSubstr("one element"));
}

TEST_F(Mistakes, InGradientsOfGraphs) {
  auto expect = [](const Result<Graph> &result, const char *part,
                   Caller caller = Caller::current()) { expectAt(errorOf(result), part, caller); };
  EXPECT_THAT(errorOf(grad(graph)), HasSubstr("the graph has no output"));
  graph.output("y", x * 2);
  expect(grad(graph), "needs a real output with one element");
  expect(vjp(graph, {"z"}), "vjp: cannot differentiate for 'z': no input has that name");
  expect(valueAndGrad(graph, {"bytes"}), "valueAndGrad: cannot differentiate for 'bytes': a grad");
  expect(vjp(graph, {"x", "x"}), "vjp: cannot differentiate for 'x' twice");

  Graph loaded = valueOf(Graph::parse(valueOf(graph.text()), "a.mlir"));
  expect(vjp(loaded, {"z"}), "vjp: a.mlir:2:3: cannot differentiate for 'z'");
  EXPECT_THAT(errorOf(vjp(loaded, {"z"}, {})), StartsWith("a.mlir:2:3: cannot differentiate"));
}

TEST_F(Mistakes, InPools) {
  expect(maxPool(image, {2, 0}), "'weft.max_pool' op window must be from 1 to 2^20, got 0");
  expect(avgPool(image, {2, 2}, {.strides = {0, 1}}), "strides must be from 1 to 2^20, got 0");
  expect(maxPool(image, {}), "'window' must have 2 entries");
  expect(maxPool(image, {INT64_MIN, 1}), "window");
  expect(maxPool(image, {1, 5}), "no window of reach 5 fits spatial axis 1 of size 4");
  expect(maxPoolIndices(x, {1}), "'weft.max_pool_indices' op input must have rank 3, 4 or 5");
  expect(maxPool(image, {1, 1}, {.format = ConvFormat(7)}), "format has the unknown value 7");
  expect(maxpoolGrad(image, image, {1, 2}), "'weft.maxpool_grad' op dy must have shape");
  expect(avgpoolGrad(image, image > 0, {1, 1}), "'weft.avgpool_grad' op dy must have a float");
  expect(maxpoolGrad(image, Tensor(), {1, 1}), "maxpoolGrad: dy is a Tensor that holds nothing");
  expect(maxPoolTake(image, x, {1, 1}), "'weft.max_pool_take' op values must have shape");
  auto unpooled = [](const Tensor &v) {
    Tensor row = reshape(v, {1, 1, -1});
    return maxpoolGrad(row, row, {2});
  };
  expectWhenRun(unpooled, "maxpool_grad.*dy must have shape .1, 1, 1., got .1, 1, 3.");
}

TEST_F(Mistakes, InTransposedConvolutions) {
  Tensor v = reshape(x, {1, 2, 3}), w = reshape(x, {2, 1, 3});
  expect(convTranspose(v, w, {.strides = {0}}), "strides must be from 1 to 2^20, got 0");
  expect(convTranspose(v, w, {.dilations = {INT64_MAX}}), "dilations must be from 1 to 2^20");
  expect(convTranspose(v, w, {.strides = {1, 1}}), "'strides' must have 1 entries");
  expect(convTranspose(v, w, {.padding = {1, 1}}), "convTranspose: padding must have 1 entries");
  expect(convTranspose(v, w, {.padding = {3}}), "must be from 0 to 2^40, got -1");
  expect(convTranspose(v, w, {.outputPadding = {1}}), "outputPadding must be from 0 to before");
  expect(convTranspose(v, w, {.outputPadding = {0}, .sizes = {5}}), "got both");
  expect(convTranspose(v, x), "input and filter must have one rank");
  expect(convTranspose(sum(x), w), "input and filter must have one rank");
  expect(convTranspose(w, w), "input must have the filter's 2 output channels, got 1");
  expect(convTranspose(fromNans(v), w), "convTranspose: the input must be a plain tensor");
  expect(convTranspose(v, w, {.bias = bytes}), "the bias must be a vector of f32, got shape [4]");
  expect(convTranspose(v, w, {.bias = ravel(x)}), "the size of the bias must be 1, got 6");
  expect(convFilterGrad(v, w, {1}), "dy must have the input's batch size, 1, got 2");
  expect(convFilterGrad(v, v, {0}), "kernel size along spatial axis 0 must be positive, got 0");
  auto biased = [](const Tensor &all) {
    return convTranspose(reshape(all, {1, 1, 3}), reshape(all, {1, 3, 1}),
                         {.bias = slice(all, 0, {0, 1})});
  };
  expectWhenRun(biased, "convTranspose: .*bias must be 3, got 1");
}

TEST_F(Mistakes, InSendingElementsBack) {
  Tensor grid = graph.input("grid", DType::F32, {1, 3, 3, 2});
  expect(gridSampleGrad(image, grid, {5, 5}), "'weft.grid_sample_grad' op dy must have shape");
  expect(gridSampleGrad(image, fromNans(grid), {5, 5}), "the grid must be a plain tensor");
  expect(gridSample(image, grid, {.derivative = {1}}), "derivative");
  expect(resizeGrad(x, {2}, {1}, {.scales = {2}}), "dy must have shape [2, 4], got [2, 3]");
  expect(sumToSize(x, {2}), "sumToSize: 'weft.sum_to' op");
  expect(indexSelect(x, 2, bytes), "axis 2 is out of range");
  expect(indexSelect(x, 0, x), "indices must be integers of rank 1");
  expect(indexSum(x, 1, bytes, 9), "needs 3 indices, one for each slice, got 4");
  expect(gather(x, 0, bytes), "indices must be integers of rank 2");
  expect(gather(bytes, 0, fromNans(bytes)), "`indices` must be a plain tensor");
  expect(scatter(bytes, 0, bytes, x), "values must have the input's dtype");
  expect(topk(x, 4)[0], "k must be from 0 to the axis's size 3, got 4");
  expect(topk(x, 1, {.axis = 2})[1], "axis 2 is out of range");
  auto beyond = [](const Tensor &v) { return indexSelect(v, 0, to(v, DType::I64)); };
  expectWhenRun(beyond, "index_select.*must be from 0 to before 3");
}

} // namespace
} // namespace weft::test
