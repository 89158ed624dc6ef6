// Convolutions and matrix products.
#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

static Sliding slidingOf(Node &node, const Tensor &x, const Tensor &filter) {
  node.require(rankOf(x) >= 3 && rankOf(x) <= 5 && rankOf(filter) == rankOf(x),
               "the input and the filter must have one rank from 3 to 5, got " + Twine(rankOf(x)) +
                   " and " + Twine(rankOf(filter)));
  Ints kernel = node.fixed(spatial(node.shapeOf(filter)));
  node.require(node.intsAttr("kernel_shape", kernel) == kernel,
               "kernel_shape differs from the filter's spatial sizes");
  return {node, kernel};
}

Tensor convolve(Node &node, const Tensor &x, const Tensor &filter, std::optional<Tensor> bias) {
  Sliding sliding = slidingOf(node, x, filter);
  sliding.fit(node, spatial(node.shapeOf(x)));
  return conv(x, filter,
              {.bias = std::move(bias),
               .strides = sliding.strides,
               .low = sliding.low,
               .high = sliding.high,
               .dilations = sliding.dilations,
               .groups = countAttr(node, "group", 1)});
}

static void plainConv(Node &node) {
  node.output(convolve(node, node.input(0), node.input(1), node.optionalInput(2)));
}

static void transposedConv(Node &node) {
  Sliding sliding = slidingOf(node, node.input(0), node.input(1));
  Sizes image = spatial(node.shape(0)), sizes;
  Ints extra = Sliding::list(node, "output_padding", image.size(), 0);
  Ints given = node.intsAttr("output_shape");
  // Some exporters write N and C too.
  if (given.size() == image.size() + 2)
    given.erase(given.begin(), given.begin() + 2);
  if (!given.empty())
    requireLength(node, "output_shape", given.size(), image.size());
  for (auto [axis, size, stride] : llvm::enumerate(image, sliding.strides)) {
    Size whole = size * stride + (sliding.reach(axis) + extra[axis] - stride);
    if (given.empty() && !sliding.isSame()) {
      sizes.push_back(whole - sliding.low[axis] - sliding.high[axis]);
      continue;
    }
    sizes.push_back(given.empty() ? size * stride : Size(given[axis]));
    sliding.low[axis] = node.simplify(sliding.before(maximum(whole - sizes.back(), 0)));
  }
  node.output(convTranspose(node.input(0), node.input(1),
                            {.bias = node.optionalInput(2),
                             .strides = sliding.strides,
                             .padding = sliding.low,
                             .sizes = sizes,
                             .dilations = sliding.dilations,
                             .groups = countAttr(node, "group", 1)}));
}

/// (taps, places...): where along `axis` of the padded image each tap lies.
static Tensor tapPositions(Node &node, const Sliding &sliding, const Sizes &places, int64_t axis) {
  Tensor taps = ravel(node.graph().iota(sliding.kernel, axis)) * sliding.dilations[axis];
  return along(node, taps, 0, std::ssize(places) + 1) +
         node.graph().iota(places, axis) * sliding.strides[axis];
}

/// Samples each tap into a channel of its own, for a conv with one tap.
static void deformConv(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 4, 5), filter = node.shape(1);
  Tensor x = floatInput(node, 0);
  Sliding sliding = slidingOf(node, x, node.input(1));
  sliding.fit(node, spatial(shape));
  int64_t rank = rankOf(x) - 2, groups = countAttr(node, "offset_group", 1);
  Sizes places = sliding.places(spatial(shape));
  Size taps = node.product(Sizes(sliding.kernel)), batch = shape[0] * groups;

  Tensor offsets = shapedInput(node, 2, joined({shape[0], taps * groups * rank}, places));
  offsets = node.reshape(widened(offsets), joined({batch, taps, rank}, places));
  std::vector<Tensor> coordinates;
  for (int64_t axis : llvm::reverse(llvm::seq(rank)))
    coordinates.push_back(select(offsets, 2, axis) + (tapPositions(node, sliding, places, axis) -
                                                      node.fromSize(sliding.low[axis])));
  Tensor samples =
      gridSample(joinAxes(node, splitAxis(node, x, 1, groups), 0),
                 joinAxes(node, stack(coordinates, -1), 1), {.gridKind = GridKind::Pixels});
  samples = node.reshape(samples, joined({batch, floorDiv(shape[1], groups), taps}, places));
  if (node.has(4))
    samples =
        samples * node.reshape(shapedInput(node, 4, joined({shape[0], taps * groups}, places)),
                               joined({batch, 1, taps}, places));

  Sizes oneTap = {filter[0], filter[1] * taps};
  oneTap.insert(oneTap.end(), rank, 1);
  node.output(conv(node.reshape(samples, joined({shape[0], shape[1] * taps}, places)),
                   node.reshape(node.input(1), oneTap),
                   {.bias = node.optionalInput(3), .groups = countAttr(node, "group", 1)}));
}

static void col2im(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 3), image = node.sizes(1);
  Sliding sliding(node, node.ints(2));
  node.require(!image.empty() && image.size() == sliding.kernel.size(),
               "image_shape and block_shape must have one length, got " + Twine(image.size()) +
                   " and " + Twine(sliding.kernel.size()));
  sliding.fit(node, image);
  Sizes places = sliding.places(image), padded;
  Tensor indices = node.scalar(0, DType::I64);
  for (auto [axis, size] : llvm::enumerate(image)) {
    padded.push_back(size + sliding.low[axis] + sliding.high[axis]);
    indices = indices * node.fromSize(padded.back()) + tapPositions(node, sliding, places, axis);
  }
  Size taps = node.product(Sizes(sliding.kernel)), blocks = node.product(places);
  Size channels = floorDiv(shape[1], taps);
  Tensor columns = shapedInput(node, 0, {shape[0], channels * taps, blocks});
  Tensor y = indexSum(node.reshape(columns, {shape[0], channels, taps * blocks}), 2, ravel(indices),
                      node.product(padded));
  y = node.reshape(y, joined({shape[0], channels}, padded));
  for (auto [axis, size, low] : llvm::enumerate(image, sliding.low))
    y = narrow(y, axis + 2, low, size);
  node.output(y);
}

static void causalConv(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 3);
  Tensor x = floatInput(node, 0);
  int64_t dilation = countAttr(node, "dilation", 1), channels = node.fixed(shape[1]);
  Size kept = (shapeOfRank(node, 1, 3)[2] - 1) * dilation;
  Tensor history = node.has(3) ? cat({shapedInput(node, 3, {shape[0], channels, kept}), x}, 2)
                               : pad(x, {0, 0, kept}, {0, 0, 0});
  node.output(1, narrow(history, 2, shape[2], kept));

  bool isSwish = node.choiceAttr("activation", {"none", "silu", "swish"}) != 0;
  // A conv needs a place, even where the input has no length.
  Size missing = node.simplify(maximum(1 - shape[2], 0));
  ConvOptions options{.low = {0}, .high = {missing}, .dilations = {dilation}, .groups = channels};
  if (node.has(2))
    options.bias = widened(node.input(2));
  Tensor y = narrow(conv(widened(history), widened(node.input(1)), options), 2, 0, shape[2]);
  node.output(to(isSwish ? y * sigmoid(y) : y, x.dtype()));
}

static void matMul(Node &node) { node.output(matmul(node.input(0), node.input(1))); }

static void gemm(Node &node) {
  shapeOfRank(node, 0, node.opset() < 29 ? 2 : 1, node.opset() < 29 ? 2 : INT64_MAX);
  shapeOfRank(node, 1, 2);
  Tensor a = node.input(0), b = node.input(1);
  if (node.intAttr("transA", 0) != 0 && rankOf(a) > 1)
    a = transpose(a, -1, -2);
  Tensor y = widened(matmul(a, node.intAttr("transB", 0) != 0 ? t(b) : b));
  auto scaled = [](const Tensor &x, double factor) {
    return factor == 1 ? x : (isInteger(x.dtype()) ? to(x, DType::F64) : widened(x)) * factor;
  };
  y = scaled(y, node.floatAttr("alpha", 1));
  double beta = node.floatAttr("beta", 1);
  if (node.has(2) && beta != 0)
    y = y + scaled(broadcastInput(node, 2, node.shapeOf(y)), beta);
  node.output(to(y, a.dtype()));
}

static void einsum(Node &node) {
  node.output(weft::einsum(node.stringAttr("equation"), node.inputs()));
}

/// Multiplies by every group, so that no token needs a copy of its matrices.
static void groupedMatMul(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 2);
  Size groups = shapeOfRank(node, 1, 3)[0], chosen = shapeOfRank(node, 2, 2)[1];
  Tensor weights = node.intAttr("transB", 0) != 0 ? transpose(node.input(1), 1, 2) : node.input(1);
  Size columns = node.shapeOf(weights)[2];
  Tensor all = transpose(matmul(node.input(0), weights), 0, 1);
  if (node.has(3))
    all = all + shapedInput(node, 3, {groups, columns});
  Tensor indices = node.unsqueeze(shapedInput(node, 2, {shape[0], chosen}), 2);
  node.output(gather(all, 1, broadcastTo(indices, {shape[0], chosen, columns})));
}

/// Gaussian elimination with row exchanges, unrolled.
static void determinant(Node &node) {
  constexpr int64_t largest = 64;
  Sizes shape = shapeOfRank(node, 0, 2, INT64_MAX);
  int64_t order = node.fixed(shape.back());
  node.require(order <= largest,
               "Weft takes matrices of up to " + Twine(largest) + " rows, got " + Twine(order));
  floatInput(node, 0);
  shape.end()[-2] = order;
  Tensor matrix = widened(shapedInput(node, 0, shape));
  shape.erase(shape.end() - 2, shape.end());
  Tensor product = node.full(joined(shape, {1, 1}), 1, matrix.dtype());
  for (int64_t left = order; left > 0; --left) {
    Tensor best = argmax(abs(narrow(matrix, -1, 0, 1)), -2, {.keepdim = true});
    Tensor row = gather(matrix, -2, broadcastTo(best, joined(shape, {1, left})));
    Tensor pivot = narrow(row, -1, 0, 1);
    product = product * where(best == 0, pivot, -pivot);
    Tensor isBest = node.graph().iota({left, 1}, 0) == best;
    Tensor rest = slice(where(isBest, narrow(matrix, -2, 0, 1), matrix), -2, {.start = 1});
    Tensor factors = where(pivot == 0, 0, narrow(rest, -1, 0, 1) / pivot);
    matrix = slice(rest - factors * row, -1, {.start = 1});
  }
  node.output(to(node.reshape(product, shape), node.dtype(0)));
}

Translations convTranslations() {
  return {{"CausalConvWithState", 27, causalConv},
          {"Col2Im", 18, col2im},
          {"Conv", 1, plainConv},
          {"ConvTranspose", 1, transposedConv},
          {"DeformConv", 19, deformConv},
          {"Det", 11, determinant},
          {"Einsum", 12, einsum},
          {"Gemm", 7, gemm},
          {"GroupedMatMul", 29, groupedMatMul},
          {"MatMul", 1, matMul}};
}

} // namespace weft::onnx
