// The functions that follow a layer.
#include "compiler/onnx/nn/Layers.h"

#include <numbers>

namespace weft::onnx {

static Tensor elu(const Tensor &x, double alpha) { return where(x < 0, expm1(x) * alpha, x); }
static Tensor softplus(const Tensor &x) { return logaddexp(x, 0); }
static Tensor hardSigmoid(const Tensor &x, double alpha, double beta) {
  return clamp(x * alpha + beta, 0, 1);
}
static Tensor swish(const Tensor &x, double alpha) {
  return x * sigmoid(alpha == 1 ? x : x * alpha);
}

const Activation *findActivation(llvm::StringRef name) {
  using X = const Tensor &;
  static const Activation activations[] = {
      {"Affine", [](X x, double a, double b) { return x * a + b; }, 1, 0},
      {"Celu", [](X x, double a, double) { return where(x < 0, expm1(x / a) * a, x); }, 1},
      {"Elu", [](X x, double a, double) { return elu(x, a); }, 1},
      {"HardSigmoid", hardSigmoid, 0.2, 0.5},
      {"HardSwish", [](X x, double, double) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }},
      {"LeakyRelu", [](X x, double a, double) { return where(x < 0, x * a, x); }, 0.01},
      {"Mish", [](X x, double, double) { return x * tanh(softplus(x)); }},
      {"Relu", [](X x, double, double) { return maximum(x, 0); }},
      {"ScaledTanh", [](X x, double a, double b) { return tanh(x * b) * a; }, 1, 1},
      {"Sigmoid", [](X x, double, double) { return sigmoid(x); }},
      {"Softplus", [](X x, double, double) { return softplus(x); }},
      {"Softsign", [](X x, double, double) { return x / (abs(x) + 1); }},
      {"Swish", [](X x, double a, double) { return swish(x, a); }, 1},
      {"Tanh", [](X x, double, double) { return tanh(x); }},
      {"ThresholdedRelu", [](X x, double a, double) { return where(x > a, x, 0); }, 1},
  };
  for (const Activation &activation : activations)
    if (activation.name.equals_insensitive(name))
      return &activation;
  return nullptr;
}

static Tensor wideInput(Node &node, size_t i) { return widened(floatInput(node, i)); }
static void narrowOutput(Node &node, const Tensor &y) { node.output(to(y, node.dtype(0))); }

static void activate(Node &node) {
  const Activation &function = *findActivation(node.op());
  // An attribute is an f32, and so is its default.
  auto parameter = [&](llvm::StringRef name, std::optional<double> otherwise) {
    return otherwise ? node.floatAttr(name, static_cast<float>(*otherwise)) : 0;
  };
  double alpha = parameter("alpha", function.alpha), beta = parameter("beta", function.beta);
  Tensor x = node.op() == "Relu" && isInteger(node.dtype(0)) ? node.input(0) : wideInput(node, 0);
  narrowOutput(node, function.apply(x, alpha, beta));
}

static void selu(Node &node) {
  Tensor y = elu(wideInput(node, 0), node.floatAttr("alpha", 1.6732632F));
  narrowOutput(node, y * node.floatAttr("gamma", 1.050701F));
}

static void prelu(Node &node) {
  Tensor x = node.input(0);
  narrowOutput(node, where(x < 0, x * broadcastInput(node, 1, node.shape(0)), x));
}

static void shrink(Node &node) {
  Tensor x = isInteger(node.dtype(0)) ? to(node.input(0), DType::F64) : wideInput(node, 0);
  double bias = node.floatAttr("bias", 0), bound = node.floatAttr("lambd", 0.5);
  narrowOutput(node, where(x < -bound, x + bias, where(x > bound, x - bias, 0)));
}

static Tensor geluOf(Node &node) {
  using namespace std::numbers;
  Tensor x = wideInput(node, 0);
  if (node.choiceAttr("approximate", {"none", "tanh"}) == 0)
    return x * (erf(x * (1 / sqrt2)) * 0.5 + 0.5);
  // (1 + tanh(u)) / 2 is sigmoid(2u).
  constexpr double slope = 2 * sqrt2 * inv_sqrtpi;
  return x * sigmoid(x * (square(x) * (0.044715 * slope) + slope));
}

static void gate(Node &node, const Tensor &by) {
  narrowOutput(node, by * shapedInput(node, 1, node.shape(0)));
}

static void gelu(Node &node) { narrowOutput(node, geluOf(node)); }
static void geglu(Node &node) { gate(node, geluOf(node)); }
static void swiglu(Node &node) {
  gate(node, swish(wideInput(node, 0), node.floatAttr("alpha", 1)));
}

static void dropout(Node &node) {
  node.ignoreAttr("ratio");
  node.ignoreAttr("seed");
  if (node.has(2) && node.integer(2) != 0)
    node.require(node.has(1) && node.number(1) == 0,
                 "training_mode needs random numbers, which Weft does not draw");
  node.output(node.input(0));
  if (node.wants(1))
    node.output(1, node.full(node.shape(0), 1, node.opset() < 10 ? node.dtype(0) : DType::Bool));
}

/// Before opset 13, `axis` and all later axes count as one.
template <Tensor (*apply)(Node &, const Tensor &, int64_t)>
static void alongAxis(Node &node) {
  Tensor x = floatInput(node, 0);
  bool isFlat = node.opset() < 13;
  int64_t axis = node.axis(node.intAttr("axis", isFlat ? 1 : -1), rankOf(x));
  if (isFlat && axis < rankOf(x) - 1)
    return node.output(node.reshape(apply(node, flatten(x, axis), axis), node.shape(0)));
  node.output(apply(node, x, axis));
}

static Tensor softmaxOf(Node &, const Tensor &x, int64_t axis) { return softmax(x, axis); }
static Tensor logSoftmaxOf(Node &, const Tensor &x, int64_t axis) { return logSoftmax(x, axis); }
static Tensor hardmaxOf(Node &node, const Tensor &x, int64_t axis) {
  if (x.shape()[axis] == 0)
    return x;
  return to(node.graph().iota(node.shapeOf(x), axis) == argmax(x, axis, {.keepdim = true}),
            x.dtype());
}

static void negativeLikelihood(Node &node, const Tensor &logs) {
  Sizes shape = shapeOfRank(node, 0, 2, INT64_MAX);
  integerInput(node, 1);
  Tensor target = to(shapedInput(node, 1, joined({shape[0]}, spatial(shape))), DType::I64);
  Tensor counts = node.full(node.shapeOf(target), true, DType::Bool);
  if (node.hasAttr("ignore_index"))
    counts = target != node.intAttr("ignore_index");
  target = where(counts, target, 0);

  Tensor losses = -select(gather(logs, 1, node.unsqueeze(target, 1)), 1, 0);
  Tensor weights = to(counts, logs.dtype());
  if (node.has(2))
    weights = where(counts, take(node, widened(shapedInput(node, 2, {shape[1]})), 0, target), 0);
  losses = where(counts, losses * weights, 0);
  size_t reduction = node.choiceAttr("reduction", {"mean", "sum", "none"});
  narrowOutput(node, reduction == 0   ? sum(losses) / sum(weights)
                     : reduction == 1 ? sum(losses)
                                      : losses);
}

static void likelihoodLoss(Node &node) { negativeLikelihood(node, wideInput(node, 0)); }

static void crossEntropyLoss(Node &node) {
  Tensor logs = logSoftmax(wideInput(node, 0), 1);
  negativeLikelihood(node, logs);
  node.output(1, to(logs, node.dtype(0)));
}

Translations activationTranslations() {
  return {{"Celu", 12, activate},
          {"Dropout", 7, dropout},
          {"Elu", 6, activate},
          {"GeGLU", 29, geglu},
          {"Gelu", 20, gelu},
          {"HardSigmoid", 6, activate},
          {"HardSwish", 14, activate},
          {"Hardmax", 1, alongAxis<hardmaxOf>},
          {"LeakyRelu", 6, activate},
          {"LogSoftmax", 1, alongAxis<logSoftmaxOf>},
          {"Mish", 18, activate},
          {"NegativeLogLikelihoodLoss", 12, likelihoodLoss},
          {"PRelu", 7, prelu},
          {"Relu", 6, activate},
          {"Selu", 6, selu},
          {"Shrink", 9, shrink},
          {"Softmax", 1, alongAxis<softmaxOf>},
          {"SoftmaxCrossEntropyLoss", 12, crossEntropyLoss},
          {"Softplus", 1, activate},
          {"Softsign", 1, activate},
          {"SwiGLU", 28, swiglu},
          {"Swish", 24, activate},
          {"ThresholdedRelu", 10, activate}};
}

} // namespace weft::onnx
