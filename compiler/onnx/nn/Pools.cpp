// Ops that combine or rearrange the elements of windows.
#include "compiler/onnx/nn/Layers.h"

namespace weft::onnx {

static Sliding slidingOf(Node &node) {
  Sizes image = spatial(shapeOfRank(node, 0, 3, INT64_MAX));
  node.require(node.hasAttr("kernel_shape"), "kernel_shape is missing");
  Sliding sliding(node, Sliding::list(node, "kernel_shape", image.size(), 1));
  sliding.fit(node, image);
  return sliding;
}

static PoolOptions optionsOf(Node &node, const Sliding &sliding) {
  return {.strides = sliding.strides,
          .low = node.fixed(sliding.low),
          .high = node.fixed(sliding.high),
          .dilations = sliding.dilations,
          .ceilMode = node.flagAttr("ceil_mode") && sliding.autoPad == Sliding::AutoPad::NotSet};
}

/// A pool's own padding is static, so one that follows a dynamic size moves into its input.
static Tensor withDynamicPadding(const Tensor &x, Sliding &sliding, const PadOptions &options) {
  if (llvm::all_of(joined(sliding.low, sliding.high), std::mem_fn(&Size::known)))
    return x;
  Tensor padded = pad(x, joined({0, 0}, sliding.low), joined({0, 0}, sliding.high), options);
  llvm::fill(sliding.low, 0);
  llvm::fill(sliding.high, 0);
  return padded;
}

/// ONNX counts through N and C too.
static Tensor flatIndices(Node &node, Tensor indices, bool isColumnMajor) {
  Sizes shape = node.shape(0), image = spatial(shape);
  if (isColumnMajor) {
    Tensor rest = std::exchange(indices, node.scalar(0, DType::I64));
    for (const Size &size : llvm::reverse(image)) {
      Tensor length = node.fromSize(size);
      indices = indices * length + rest % length;
      rest = floorDivide(rest, length);
    }
  }
  std::fill(shape.begin() + 2, shape.end(), 1);
  Tensor planes = node.reshape(node.graph().arange(shape[0] * shape[1]), shape);
  return planes * node.fromSize(node.product(image)) + indices;
}

static void maxPool(Node &node) {
  Sliding sliding = slidingOf(node);
  Tensor x = node.input(0);
  bool isColumnMajor = node.flagAttr("storage_order");
  if (node.wants(1)) {
    Tensor indices = maxPoolIndices(x, sliding.kernel, optionsOf(node, sliding));
    node.output(1, flatIndices(node, indices, isColumnMajor));
  } else {
    x = withDynamicPadding(x, sliding, {.value = -infinity});
  }
  node.output(weft::maxPool(x, sliding.kernel, optionsOf(node, sliding)));
}

/// Whether `ceil_mode` can add a window along a dilated axis.
static bool mayOverhangWithGaps(const Sliding &sliding, const Sizes &image) {
  for (auto [axis, stride] : llvm::enumerate(sliding.strides)) {
    std::optional<int64_t> padded = (image[axis] + sliding.low[axis] + sliding.high[axis]).known();
    if (sliding.dilations[axis] > 1 && stride > 1 &&
        (!padded || (*padded - sliding.reach(axis)) % stride != 0))
      return true;
  }
  return false;
}

static void averagePool(Node &node) {
  Sliding sliding = slidingOf(node);
  bool countsPadding = node.flagAttr("count_include_pad");
  Tensor x = withDynamicPadding(node.input(0), sliding,
                                {.mode = countsPadding ? PadMode::Constant : PadMode::Masked});
  PoolOptions options = optionsOf(node, sliding);
  options.excludePadding = !countsPadding;
  if (options.ceilMode && countsPadding)
    node.require(!mayOverhangWithGaps(sliding, spatial(node.shapeOf(x))),
                 "with dilations, ceil_mode and count_include_pad, ONNX and its runtimes disagree "
                 "on the divisor of a window that ends beyond the padding");
  Tensor y = avgPool(x, sliding.kernel, options);
  node.output(y.isMasked() ? getData(y) : y);
}

static void lpPool(Node &node) {
  Sliding sliding = slidingOf(node);
  int64_t p = countAttr(node, "p", 2);
  Tensor powers = withDynamicPadding(pow(abs(widened(floatInput(node, 0))), p), sliding, {});
  PoolOptions options = optionsOf(node, sliding);
  Tensor means = avgPool(powers, sliding.kernel, options);
  if (std::exchange(options.ceilMode, false)) {
    // Only padding counts, so it must reach to the end of the last window.
    Sizes places = spatial(node.shapeOf(means));
    for (auto [high, stride] : llvm::zip(options.high, options.strides))
      high += stride - 1;
    means = avgPool(powers, sliding.kernel, options);
    for (auto [axis, count] : llvm::enumerate(places))
      means = narrow(means, axis + 2, 0, count);
  }
  Tensor sums = means * node.fromSize(node.product(Sizes(sliding.kernel)), means.dtype());
  node.output(to(pow(sums, 1.0 / p), node.dtype(0)));
}

static Ints spatialAxes(Node &node) {
  return axesFrom(2, std::ssize(shapeOfRank(node, 0, 3, INT64_MAX)));
}

static void globalAveragePool(Node &node) {
  node.output(mean(floatInput(node, 0), spatialAxes(node), {.keepdim = true}));
}

static void globalMaxPool(Node &node) {
  node.output(amax(node.input(0), spatialAxes(node), {.keepdim = true}));
}

static void globalLpPool(Node &node) {
  node.output(norm(floatInput(node, 0), spatialAxes(node),
                   {.ord = countAttr(node, "p", 2), .keepdim = true}));
}

static void maxUnpool(Node &node) {
  Sliding sliding = slidingOf(node);
  Sizes shape = node.shape(0);
  Tensor indices = shapedInput(node, 1, shape);
  for (auto [axis, stride] : llvm::enumerate(sliding.strides))
    shape[axis + 2] = (shape[axis + 2] - 1) * stride + sliding.reach(axis) - sliding.low[axis] -
                      sliding.high[axis];
  if (node.has(2))
    shape = node.sizes(2);
  requireLength(node, "output_shape", shape.size(), node.rank(0));
  Tensor zeros = node.full({node.product(shape)}, 0, node.dtype(0));
  node.output(node.reshape(scatter(zeros, 0, ravel(indices), ravel(node.input(0))), shape));
}

static bool isDepthFirst(Node &node) { return node.choiceAttr("mode", {"DCR", "CRD"}) == 0; }

static void depthToSpace(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 4);
  int64_t side = countAttr(node, "blocksize");
  Size n = shape[0], c = floorDiv(shape[1], side * side), h = shape[2], w = shape[3];
  Tensor x = node.input(0);
  x = isDepthFirst(node) ? permute(node.reshape(x, {n, side, side, c, h, w}), {0, 3, 4, 1, 5, 2})
                         : permute(node.reshape(x, {n, c, side, side, h, w}), {0, 1, 4, 2, 5, 3});
  node.output(node.reshape(x, {n, c, h * side, w * side}));
}

static void spaceToDepth(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 4);
  int64_t side = countAttr(node, "blocksize");
  Size n = shape[0], c = shape[1], h = floorDiv(shape[2], side), w = floorDiv(shape[3], side);
  Tensor x = permute(node.reshape(node.input(0), {n, c, h, side, w, side}),
                     isDepthFirst(node) ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4});
  node.output(node.reshape(x, {n, c * (side * side), h, w}));
}

Translations poolTranslations() {
  return {{"AveragePool", 1, averagePool},
          {"DepthToSpace", 1, depthToSpace},
          {"GlobalAveragePool", 1, globalAveragePool},
          {"GlobalLpPool", 2, globalLpPool},
          {"GlobalMaxPool", 1, globalMaxPool},
          {"LpPool", 2, lpPool},
          {"MaxPool", 1, maxPool},
          {"MaxUnpool", 9, maxUnpool},
          {"SpaceToDepth", 1, spaceToDepth}};
}

} // namespace weft::onnx
