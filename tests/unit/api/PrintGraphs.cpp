// Prints graphs for tests/e2e/test_api_torch.py. Each output is named by the Python that gives the
// same result.
#include "weft/Weft.h"

#include <cstdlib>
#include <iostream>

using namespace weft;

namespace {

/// Prints "graph NAME", a line for each input and output, and the graph's text.
class Sheet {
public:
  Sheet(const std::string &name, bool isMasked, bool isDynamic)
      : isMasked(isMasked), isDynamic(isDynamic) {
    std::cout << "graph " << name << (isMasked ? "-masked" : "-plain")
              << (isDynamic ? "-dynamic\n" : "-static\n");
  }

  ~Sheet() {
    Result<std::string> text = graph.text();
    if (!text) {
      std::cerr << text.error().message << "\n";
      std::exit(1);
    }
    std::cout << *text << "\n";
  }

  Tensor input(const std::string &name, const Shape &shape, DType dtype = DType::F32,
               bool mayBeMasked = true) {
    bool masked = isMasked && mayBeMasked;
    std::cout << "input " << name << " " << nameOf(dtype) << (masked ? " masked" : " plain");
    for (int64_t size : shape)
      std::cout << " " << size;
    std::cout << "\n";
    Shape declared = isDynamic ? Shape(shape.size(), dynamic) : shape;
    return masked ? graph.maskedInput(name, dtype, declared) : graph.input(name, dtype, declared);
  }

  void operator()(const std::string &python, const Tensor &result) {
    std::cout << "output " << python << "\n";
    graph.output(python, result);
  }

  /// Python makes sure that it has no more parts than these.
  void operator()(const std::string &python, const Tensors &parts) {
    for (size_t i = 0; i < parts.size(); ++i)
      (*this)("part(" + python + ", " + std::to_string(i) + ", " + std::to_string(parts.size()) +
                  ")",
              parts[i]);
  }

  Graph graph;

private:
  bool isMasked, isDynamic;
};

void views(bool isMasked, bool isDynamic) {
  Sheet same("views", isMasked, isDynamic);
  Tensor s = same.input("s", {}), v = same.input("v", {3}), m = same.input("m", {2, 3});
  Tensor c = same.input("c", {2, 1}), x = same.input("x", {2, 3, 4});
  same("torch.atleast_1d(s)", atleast1d(s));
  same("torch.atleast_1d(m)", atleast1d(m));
  same("torch.broadcast_to(c, (4, 2, 3))", broadcastTo(c, {4, 2, 3}));
  same("c.expand(-1, 5)", expand(c, {-1, 5}));
  same("v.expand_as(m)", expandAs(v, m));
  same("torch.flatten(s)", flatten(s));
  same("torch.flatten(x, 1)", flatten(x, 1));
  same("torch.flatten(x, 0, -2)", flatten(x, 0, -2));
  same("torch.ravel(x)", ravel(x));
  same("torch.reshape(x, (-1, 6))", reshape(x, {-1, 6}));
  same("m.reshape_as(m.t())", reshapeAs(m, t(m)));
  same("x.view(4, -1)", view(x, {4, -1}));
  same("torch.narrow(x, -1, 1, 2)", narrow(x, -1, 1, 2));
  same("torch.narrow(x, 1, -2, 2)", narrow(x, 1, -2, m.size(0)));
  same("torch.narrow(v, 0, 3, 0)", narrow(v, 0, 3, 0));
  same("torch.select(x, 1, -1)", select(x, 1, -1));
  same("torch.select(v, 0, 1)", select(v, 0, m.size(0) - 1));
  same("torch.t(m)", t(m));
  same("torch.t(v)", t(v));
  same("torch.transpose(x, 0, -1)", transpose(x, 0, -1));
  same("torch.transpose(s, 0, -1)", transpose(s, 0, -1));
  same("torch.permute(x, (1, 2, 0))", permute(x, {1, 2, 0}));
}

void joins(bool isMasked, bool isDynamic) {
  Sheet same("joins", isMasked, isDynamic);
  Tensor s = same.input("s", {}), v = same.input("v", {3}), w = same.input("w", {2});
  Tensor m = same.input("m", {2, 3}), n = same.input("n", {2, 3}), c = same.input("c", {2, 1});
  Tensor x = same.input("x", {2, 1, 2}), k = same.input("k", {1, 3}, DType::I32);
  Tensor plain = same.input("plain", {2, 3}, DType::F32, /*mayBeMasked=*/false);
  same("torch.cat([m, c], -1)", cat({m, c}, -1));
  same("torch.cat([k, m])", cat({k, m}));
  same("torch.concat([plain, m])", concat({plain, m}));
  same("torch.stack([m, n], -1)", stack({m, n}, -1));
  same("torch.stack([s, s])", stack({s, s}));
  same("torch.hstack([s, v])", hstack({s, v}));
  same("torch.hstack([c, m])", hstack({c, m}));
  same("torch.vstack([v, m])", vstack({v, m}));
  same("torch.vstack([s, s])", vstack({s, s}));
  same("torch.column_stack([w, m])", columnStack({w, m}));
  same("torch.column_stack([s, k])", columnStack({s, k}));
  same("torch.broadcast_tensors(c, k, s)", broadcastTensors({c, k, s}));
  same("torch.meshgrid(v, w, indexing='ij')", meshgrid({v, w}));
  same("torch.meshgrid(v, w, s, indexing='xy')", meshgrid({v, w, s}, Indexing::XY));
  same("torch.kron(m, n)", kron(m, n));
  same("torch.kron(k, x)", kron(k, x));
  same("torch.kron(s, v)", kron(s, v));
}

void splits(bool isMasked, bool isDynamic) {
  Sheet same("splits", isMasked, isDynamic);
  Tensor v = same.input("v", {5}), x = same.input("x", {2, 4, 6});
  same("torch.split(x, [1, 0, 5], -1)", split(x, {1, 0, 5}, -1));
  same("torch.split(v, [2, 3])", split(v, {x.size(0), v.size(0) - 2}));
  same("torch.chunk(v, 1)", chunk(v, 1));
  same("torch.hsplit(v, [2])", hsplit(v, {2}));
  same("torch.hsplit(x, 2)", hsplit(x, 2));
  same("torch.vsplit(x, 2)", vsplit(x, 2));
  same("torch.vsplit(x, [-1])", vsplit(x, {-1}));
  same("torch.dsplit(x, 3)", dsplit(x, 3));
  same("torch.dsplit(x, [4, 2, 9])", dsplit(x, {4, 2, 9}));
  if (isDynamic)
    return;
  same("torch.split(v, 2)", split(v, 2));
  same("torch.split(x, 9, 1)", split(x, 9, 1));
  same("torch.chunk(v, 2)", chunk(v, 2));
  same("torch.chunk(x, 4, -1)", chunk(x, 4, -1));
}

/// Every function of the list, and its in-place form.
void listed(bool inPlace) {
  Sheet same(inPlace ? "in_place" : "functions", /*isMasked=*/true, /*isDynamic=*/false);
  Tensor x = same.input("x", {24}), i = same.input("i", {24}, DType::I32);
  Tensor y = same.input("y", {24}, DType::F32, false), j = same.input("j", {24}, DType::I32, false);
  auto both = [&](const std::string &name, auto function, auto inPlaceForm, bool isBinary) {
    bool takesIntegers = name.starts_with("bitwise");
    Tensor first = takesIntegers ? i : x, second = takesIntegers ? j : y;
    std::string operands = takesIntegers ? (isBinary ? "i, j" : "i") : (isBinary ? "x, y" : "x");
    if (inPlace)
      inPlaceForm(first, second);
    same("call('" + name + (inPlace ? "_', " : "', ") + operands + ")",
         inPlace ? first : function(first, second));
  };
#define WEFT_UNARY(function, op)                                                                   \
  both(                                                                                            \
      #function, [](auto &a, auto &) { return function(a); },                                      \
      [](auto &a, auto &) { function##_(a); }, false);
#define WEFT_UNARY_WITH(function, op, Options) WEFT_UNARY(function, op)
#define WEFT_BINARY(function, op, Options)                                                         \
  both(                                                                                            \
      #function, [](auto &a, auto &b) { return function(a, b); },                                  \
      [](auto &a, auto &b) { function##_(a, b); }, true);
#include "weft/ops/Elementwise.def"
  std::string end = inPlace ? "_', x, " : "', x, ";
  Tensor clamped = x, clipped = x, cubed = x;
  same("call('clamp" + end + "-1, 2)", inPlace ? clamp_(clamped, -1, 2) : clamp(x, -1, 2));
  same("call('pow" + end + "3)", inPlace ? pow_(cubed, 3) : pow(x, 3));
  same("call('clip" + end + "None, 2)", inPlace ? clip_(clipped, {}, 2) : clip(x, {}, 2));
}

void options() {
  Sheet same("options", /*isMasked=*/false, /*isDynamic=*/false);
  Tensor x = same.input("x", {24}), y = same.input("y", {24});
  Tensor i = same.input("i", {24}, DType::I32), h = same.input("h", {24}, DType::F16);
  same("torch.add(x, y, alpha=2.5)", add(x, y, {.alpha = 2.5}));
  same("torch.subtract(i, 3, alpha=-2)", subtract(i, 3, {.alpha = -2}));
  same("torch.div(x, y, rounding_mode='trunc')", div(x, y, {RoundingMode::Trunc}));
  same("torch.divide(i, -3, rounding_mode='floor')", divide(i, -3, {RoundingMode::Floor}));
  same("torch.round(x, decimals=1)", round(x, {.decimals = 1}));
  same("torch.logit(x, eps=0.25)", logit(x, {.eps = 0.25}));
  same("torch.polygamma(3, x.double().abs()).float()", polygamma(abs(x), {.order = 3}));
  same("torch.nan_to_num(x / 0, 1, 2, 3)", nanToNum(x / 0, {.nan = 1, .posinf = 2, .neginf = 3}));
  same("torch.clamp(x, min=y)", clamp(x, y));
  same("torch.where(x > y, x, 7)", where(x > y, x, 7));
  same("torch.pow(2, x)", pow(2, x));
  same("torch.pow(i, 0.5)", pow(i, 0.5));
  same("torch.fmod(h, 0.1)", fmod(h, 0.1));
  same("h % 0.1", h % 0.1);
  same("+i + (~i & 12 | i << 3 ^ i >> 1)", +i + ((~i & 12) | ((i << 3) ^ (i >> 1))));
  Tensor narrowed = h;
  same("h.clone().mul_(x)", narrowed *= x);
}

void reductions() {
  Sheet same("reductions", /*isMasked=*/false, /*isDynamic=*/false);
  Tensor x = same.input("x", {2, 3, 3}), m = same.input("m", {3, 3}), v = same.input("v", {3});
  Tensor s = same.input("s", {}), i = same.input("i", {2, 5}, DType::I32);
  same("torch.sum(x)", sum(x));
  same("torch.sum(x, (0, -1), keepdim=True)", sum(x, {0, -1}, {.keepdim = true}));
  same("torch.sum(s, 0)", sum(s, 0));
  same("torch.sum(x, 1, dtype=torch.int8)", sum(x, 1, {.dtype = DType::I8}));
  same("torch.prod(i, 1)", prod(i, 1));
  same("torch.mean(i, 0, dtype=torch.float64)", mean(i, 0, {.dtype = DType::F64}));
  same("torch.amin(x, 1)", amin(x, 1));
  same("torch.amax(x, 2, True)", amax(x, 2, {.keepdim = true}));
  same("torch.argmin(x)", argmin(x));
  same("torch.argmax(x, -2)", argmax(x, -2));
  same("torch.median(x, 2).values", median(x, 2));
  same("torch.all(x > -1, 1)", all(x > -1, 1));
  same("torch.any(x > 1, 1)", any(x > 1, 1));
  same("torch.logsumexp(x, (1, 2))", logsumexp(x, {1, 2}));
  same("torch.var(x, 1)", var(x, 1));
  same("torch.std(x, 2, correction=0, keepdim=True)",
       weft::std(x, 2, {.correction = 0, .keepdim = true}));
  same("torch.linalg.vector_norm(x)", norm(x));
  same("torch.linalg.vector_norm(x, 3, 1, True)", norm(x, 1, {.ord = 3, .keepdim = true}));
  same("torch.linalg.matrix_norm(x, dtype=torch.float64)",
       matrixNorm(x, {}, {.dtype = DType::F64}));
  same("torch.linalg.matrix_norm(x, 1, (2, 0))", matrixNorm(x, {2, 0}, {.ord = 1}));
  same("torch.tensor(torch.equal(m, m.t()))", equal(m, t(m)));
  same("torch.cumsum(i, -1)", cumsum(i, -1));
  same("torch.cumsum(x, 0, dtype=torch.int16)", cumsum(x, 0, DType::I16));
  same("torch.softmax(x, 1)", softmax(x, 1));
  same("torch.softmax(s, -1)", softmax(s, -1));
  same("torch.log_softmax(i, 1, torch.float32)", logSoftmax(i, 1, DType::F32));
  same("F.layer_norm(x, (3, 3), m, eps=0.5)", layerNorm(x, {3, 3}, {.weight = m, .eps = 0.5}));
  same("F.instance_norm(x, weight=v, bias=-v)", instanceNorm(x, {.weight = v, .bias = -v}));
  same("F.group_norm(x, 1, bias=v)", groupNorm(x, 1, {.bias = v}));
  same("F.rms_norm(x, (3,), v, 0.5)", rmsNorm(x, {3}, {.weight = v, .eps = 0.5}));
  same("F.batch_norm(x, v, v * v, -v)", batchNorm(x, v, v * v, {.weight = -v}));
  same("torch.einsum('...ii,ij->j...', x, m)", einsum("...ii,ij->j...", {x, m}));
  same("F.scaled_dot_product_attention(x, -x, x * x, m, scale=0.5)",
       scaledDotProductAttention(x, -x, x * x, {.mask = m, .scale = 0.5}));
  same("F.scaled_dot_product_attention(x, x, x, is_causal=True)",
       scaledDotProductAttention(x, x, x, {.isCausal = true}));
  same("torch.matmul(x, m)", matmul(x, m));
  same("torch.dot(v, -v)", dot(v, -v));
}

void others() {
  Sheet same("others", /*isMasked=*/false, /*isDynamic=*/false);
  Graph &graph = same.graph;
  Tensor x = same.input("x", {1, 1, 3, 3}), theta = same.input("theta", {1, 2, 3});
  Tensor v = same.input("v", {3}), n = same.input("n", {}, DType::I32);
  same("torch.arange(n.item())", graph.arange(sizeAt(n, {})));
  same("torch.arange(20, n.item(), -3).double()", graph.arange(20, sizeAt(n, {}), -3, DType::F64));
  same("torch.arange(2).expand(3, 2).t()", graph.iota({2, 3}, 0));
  same("F.conv2d(F.pad(x, (1, 1, 0, 0), 'reflect'), x)",
       conv(pad(x, {0, 0, 0, 1}, {0, 0, 0, 1}, {.mode = PadMode::Reflect}), x));
  same("F.grid_sample(x, F.affine_grid(theta, (1, 1, 4, 4), False), align_corners=False)",
       gridSample(x, affineGrid(theta, {4, 4})));
  same("F.interpolate(x, (3, 6))", resize(x, {3}, {.sizes = {6}}));
  same("F.interpolate(x, (5, 4), mode='bicubic')",
       resize(x, {2, 3}, {.sizes = {5, 4}, .mode = ResizeMode::Bicubic}));
  same("F.interpolate(x, (2, 4), mode='bicubic', antialias=True)",
       resize(x, {2, 3},
              {.sizes = {2, 4},
               .mode = ResizeMode::Bicubic,
               .cubicA = -0.5,
               .excludeOutside = true,
               .antialias = true}));
  same("torch.where(v > 0, v, 9)", toTensor(maskedTensor(v, v > 0), 9));
  same("~v.log().isnan()", getMask(fromNans(log(v))));
  same("v * torch.tensor([1, 1, 0])", getData(fromLengths(v, select(graph.arange(3), 0, 2), 0)));
  Tensor places = graph.arange(3), diagonal = stack({places, places});
  same("v.diag()", getData(fromCoo(diagonal, v, {3, 3})));
  same("v.diag().flip(1)", getData(fromCsr(graph.arange(4), 2 - places, v, {3, 3})));
}

void pools(bool isDynamic) {
  Sheet same("pools", /*isMasked=*/false, isDynamic);
  Tensor x = same.input("x", {2, 2, 5, 6}), z = same.input("z", {2, 2, 5, 6});
  Tensor dy = same.input("dy", {2, 2, 3, 4}), v = same.input("v", {1, 9, 2});
  PoolOptions options = {.strides = {2, 2}, .low = {1, 1}, .high = {1, 1}, .ceilMode = true};
  std::string steps = "3, 2, 1, ceil_mode=True", indices = steps + ", return_indices=True";
  same("F.max_pool2d(x, 2)", maxPool(x, {2, 2}));
  same("F.max_pool1d(v.mT, 2, 1, dilation=3).mT",
       maxPool(v, {2}, {.strides = {1}, .dilations = {3}, .format = ConvFormat::NHWC}));
  same("F.max_pool2d(x, " + indices + ")[1]", maxPoolIndices(x, {3, 3}, options));
  same("z.flatten(2).gather(2, F.max_pool2d(x, " + indices + ")[1].flatten(2)).view_as(dy)",
       maxPoolTake(x, z, {3, 3}, options));
  same("pull(lambda x: F.max_pool2d(x, " + steps + "), x, dy)",
       maxpoolGrad(x, dy, {3, 3}, options));
  same("F.avg_pool2d(x, " + steps + ")", avgPool(x, {3, 3}, options));
  options.excludePadding = true;
  same("pull(lambda x: F.avg_pool2d(x, " + steps + ", count_include_pad=False), x, dy)",
       avgpoolGrad(x, dy, {3, 3}, options));
}

void adjoints(bool isDynamic) {
  Sheet same("adjoints", /*isMasked=*/false, isDynamic);
  Tensor x = same.input("x", {1, 2, 3, 4}), w = same.input("w", {2, 2, 2, 3});
  Tensor b = same.input("b", {4}), dy = same.input("dy", {1, 2, 2, 2});
  Tensor v = same.input("v", {1, 4, 2}), k = same.input("k", {3, 4, 2});
  Tensor grid = same.input("grid", {1, 2, 2, 2}), i = same.input("i", {4}, DType::I32);
  same("F.conv_transpose2d(x, w, b, (2, 1), (1, 0), (1, 1), 2, (1, 2))",
       convTranspose(x, w,
                     {.bias = b,
                      .strides = {2, 1},
                      .padding = {1, 0},
                      .outputPadding = {1, 1},
                      .dilations = {1, 2},
                      .groups = 2}));
  same("F.conv_transpose1d(v.mT, k.permute(2, 1, 0), b).mT",
       convTranspose(v, k, {.bias = b, .format = ConvFormat::NHWC}));
  same("torch.nn.grad.conv2d_weight(x, (2, 1, 2, 3), dy, (1, 2), (0, 1), groups=2)",
       convFilterGrad(x, dy, {2, 3}, {.strides = {1, 2}, .low = {0, 1}, .groups = 2}));
  same(
      "pull(lambda x: F.grid_sample(x, grid, 'bicubic', 'border', True), x, dy)",
      gridSampleGrad(dy, grid, {x.size(2), 4}, {SampleMode::Bicubic, SamplePadding::Border, true}));
  same("pull(lambda x: F.interpolate(x, (2, 2), mode='bilinear'), x, dy)",
       resizeGrad(dy, {3, x.size(3)}, {2, 3}, {.sizes = {2, 2}, .mode = ResizeMode::Bilinear}));
  same("x.sum_to_size(3, 1)", sumToSize(x, {x.size(2), 1}));
  same("torch.index_select(x, -2, i % 3)", indexSelect(x, -2, i % 3));
  same("torch.zeros(1, 2, 3, 9).index_add(-1, i, x)", indexSum(x, -1, i, 9));
  Tensor places = reshape(i % 4, {1, 1, 2, 2}), values = reshape(b, {1, 1, 2, 2});
  std::string sent = "(-1, i.long().view(1, 1, 2, 2) % 4";
  same("x.gather" + sent + ")", gather(x, -1, places));
  sent += ", b.view(1, 1, 2, 2)";
  same("x.scatter" + sent + ")", scatter(x, -1, places, values));
  for (auto [name, reduce] : {std::pair("sum", ScatterReduce::Sum),
                              {"prod", ScatterReduce::Prod},
                              {"amax", ScatterReduce::Amax},
                              {"amin", ScatterReduce::Amin}})
    same("x.scatter_reduce" + sent + ", '" + name + "')", scatter(x, -1, places, values, reduce));
  same("x.topk(3)", topk(x, x.size(2)));
  same("x.topk(2, -2, largest=False)", topk(x, 2, {.axis = -2, .largest = false}));
  same("torch.tensor(x.size(2) - 5)", same.graph.fromSize(x.size(2) - 5));
}

void gradients() {
  Sheet same("gradients", /*isMasked=*/false, /*isDynamic=*/false);
  Tensor m = same.input("m", {2, 3}), v = same.input("v", {3}), dy = same.input("dy", {2});
  same("torch.func.grad(lambda m, v: (m * v).sin().sum(), (0, 1))(m, v)",
       grad(sum(sin(m * v)), {m, v}));
  same("pull(lambda m: m @ v, m, dy)", vjp({matmul(m, v)}, {m}, {dy})[0]);
}

} // namespace

int main() {
  for (auto family : {views, joins, splits}) {
    family(/*isMasked=*/true, /*isDynamic=*/false);
    family(/*isMasked=*/true, /*isDynamic=*/true);
    family(/*isMasked=*/false, /*isDynamic=*/false);
  }
  listed(/*inPlace=*/false);
  listed(/*inPlace=*/true);
  options();
  reductions();
  others();
  for (bool isDynamic : {false, true}) {
    pools(isDynamic);
    adjoints(isDynamic);
  }
  gradients();
}
