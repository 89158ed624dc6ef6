// Ops that scale by statistics.
#include "compiler/onnx/nn/Layers.h"

namespace weft::onnx {

static double epsilonOf(Node &node) { return node.floatAttr("epsilon", 1e-5F); }

static NormalizeOptions affineOptions(Node &node) {
  return {.weight = node.input(1), .bias = node.input(2), .eps = epsilonOf(node)};
}

/// The input, in a dtype that is no narrower than its own, F32 or `stash_type`.
static Tensor stashed(Node &node) {
  Tensor x = widened(floatInput(node, 0));
  return node.dtypeAttr("stash_type", DType::F32) == DType::F64 ? to(x, DType::F64) : x;
}

static void batchNormalization(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 1, INT64_MAX);
  Tensor x = shape.size() == 1 ? node.unsqueeze(node.input(0), 1) : node.input(0);
  Tensor means = node.input(3), variances = node.input(4);
  double momentum = node.floatAttr("momentum", 0.9F);
  if (node.opset() < 14 ? node.wants(1) || node.wants(2) : node.flagAttr("training_mode")) {
    Ints axes = axesFrom(1, rankOf(x));
    axes[0] = 0;
    means = mean(widened(x), axes);
    variances = var(widened(x), axes, {.correction = 0});
    for (const auto &[i, batch] : {std::pair(1, means), std::pair(2, variances)}) {
      Tensor running = shapedInput(node, i + 2, node.shapeOf(batch));
      node.output(i, to(widened(running) * momentum + batch * (1 - momentum), running.dtype()));
    }
  }
  Tensor y = batchNorm(x, means, variances, affineOptions(node));
  node.output(shape.size() == 1 ? node.reshape(y, shape) : y);
}

static void instanceNormalization(Node &node) {
  node.output(instanceNorm(node.input(0), affineOptions(node)));
}

static void groupNormalization(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 2, INT64_MAX);
  int64_t groups = countAttr(node, "num_groups");
  NormalizeOptions options = affineOptions(node);
  if (node.opset() < 21) {
    // These have one entry for each group.
    int64_t channels = node.fixed(shape[1]) / groups;
    options.weight = repeatEach(node, shapedInput(node, 1, {groups}), 0, channels);
    options.bias = repeatEach(node, shapedInput(node, 2, {groups}), 0, channels);
  }
  node.output(to(groupNorm(stashed(node), groups, options), node.dtype(0)));
}

static int64_t firstAxis(Node &node) { return node.axis(node.intAttr("axis", -1), node.rank(0)); }

static Sizes normalizedShape(Node &node) {
  Sizes shape = node.shape(0);
  shape.erase(shape.begin(), shape.begin() + firstAxis(node));
  return shape;
}

// The weight and the bias of these two may have any shape that broadcasts.

static void layerNormalization(Node &node) {
  Tensor x = stashed(node);
  double eps = epsilonOf(node);
  Tensor y = layerNorm(x, normalizedShape(node), {.eps = eps});
  y = y * broadcastInput(node, 1, node.shape(0));
  node.output(to(node.has(2) ? y + broadcastInput(node, 2, node.shape(0)) : y, node.dtype(0)));

  Ints axes = axesFrom(firstAxis(node), rankOf(x));
  DType stash = node.dtypeAttr("stash_type", DType::F32);
  if (node.wants(1))
    node.output(1, to(mean(x, axes, {.keepdim = true}), stash));
  if (node.wants(2))
    node.output(2, to(rsqrt(var(x, axes, {.correction = 0, .keepdim = true}) + eps), stash));
}

static void rmsNormalization(Node &node) {
  Tensor y = rmsNorm(stashed(node), normalizedShape(node), {.eps = epsilonOf(node)});
  node.output(to(y * broadcastInput(node, 1, node.shape(0)), floatInput(node, 1).dtype()));
}

static void lpNormalization(Node &node) {
  Tensor x = widened(floatInput(node, 0));
  int64_t p = node.intAttr("p", 2);
  node.require(p == 1 || p == 2, "p must be 1 or 2, got " + llvm::Twine(p));
  Tensor length = norm(x, firstAxis(node), {.ord = p, .keepdim = true});
  node.output(to(where(length == 0, 0, x / length), node.dtype(0)));
}

static void meanVarianceNormalization(Node &node) {
  Tensor x = widened(floatInput(node, 0));
  Ints axes = node.intsAttr("axes", {0, 2, 3});
  Tensor deviation = sqrt(var(x, axes, {.correction = 0, .keepdim = true}));
  Tensor centred = x - mean(x, axes, {.keepdim = true});
  node.output(to(centred / (deviation + node.floatAttr("epsilon", 1e-9F)), node.dtype(0)));
}

static void localResponseNormalization(Node &node) {
  Tensor x = widened(floatInput(node, 0));
  Sizes shape = shapeOfRank(node, 0, 2, INT64_MAX);
  int64_t size = countAttr(node, "size");
  Tensor squares = node.reshape(square(x), {shape[0], 1, shape[1], node.product(spatial(shape))});
  Tensor means = avgPool(squares, {size, 1},
                         {.strides = {1, 1}, .low = {(size - 1) / 2, 0}, .high = {size / 2, 0}});
  Tensor base = node.reshape(means, shape) * node.floatAttr("alpha", 1e-4F);
  base = base + node.floatAttr("bias", 1);
  node.output(to(x * pow(base, -node.floatAttr("beta", 0.75)), node.dtype(0)));
}

Translations normTranslations() {
  return {{"BatchNormalization", 9, batchNormalization},
          {"GroupNormalization", 18, groupNormalization},
          {"InstanceNormalization", 6, instanceNormalization},
          {"LRN", 1, localResponseNormalization},
          {"LayerNormalization", 17, layerNormalization},
          {"LpNormalization", 1, lpNormalization},
          {"MeanVarianceNormalization", 9, meanVarianceNormalization},
          {"RMSNormalization", 23, rmsNormalization}};
}

} // namespace weft::onnx
