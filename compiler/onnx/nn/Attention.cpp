// Attention, and the embedding of positions that comes before it.
#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

/// An input as (batch, heads, length, size). One of rank 3 has its heads side by side.
static Tensor byHeads(Node &node, size_t i, llvm::StringRef heads) {
  if (shapeOfRank(node, i, 3, 4).size() == 3)
    return transpose(splitAxis(node, floatInput(node, i), 2, countAttr(node, heads)), 1, 2);
  node.ignoreAttr(heads);
  return floatInput(node, i);
}

static void outputByHeads(Node &node, const Tensor &y) {
  node.output(to(node.rank(0) == 3 ? joinAxes(node, transpose(y, 1, 2), 2) : y, node.dtype(0)));
}

/// The keys that a query's position lets it see. `cached` of them come before the first query.
static std::optional<Tensor> visibleKeys(Node &node, const Sizes &scores, const Size &cached) {
  Tensor keys = node.graph().arange(scores[3]), offset = node.fromSize(cached);
  std::optional<Tensor> visible;
  auto only = [&](const Tensor &where) { visible = visible ? *visible & where : where; };
  if (node.has(6)) {
    node.require(!node.has(4), "expected past_key or nonpad_kv_seqlen, got both");
    integerInput(node, 6);
    Tensor lengths = along(node, shapedInput(node, 6, {scores[0]}), 0, 4);
    only(keys < lengths);
    offset = lengths - node.fromSize(scores[2]);
  }
  Tensor ahead = keys - (node.graph().iota({scores[2], 1}, 0) + offset);
  if (node.flagAttr("is_causal"))
    only(ahead <= 0);
  for (auto [name, sign] : {std::pair("left_window_size", -1), std::pair("right_window_size", 1)}) {
    int64_t reach = node.intAttr(name, -1);
    node.require(reach >= -1, Twine(name) + " must be -1 or more, got " + Twine(reach));
    if (reach >= 0)
      only(ahead * sign <= reach);
  }
  return visible;
}

/// Bool, or a float to add to the scores.
static std::optional<Tensor> maskOf(Node &node, const Sizes &scores, const Size &cached) {
  std::optional<Tensor> visible = visibleKeys(node, scores, cached);
  if (!node.has(3))
    return visible;
  Tensor mask = node.input(3);
  bool isBool = mask.dtype() == DType::Bool;
  if (!isBool && !isFloat(mask.dtype()))
    mask = to(mask, node.dtype(0));
  // From opset 24, a mask may stop short of the last keys.
  if (Sizes shape = node.shape(3);
      node.opset() >= 24 && !shape.empty() && !node.same(shape.back(), scores[3])) {
    Sizes none = Ints(shape.size(), 0), high = none;
    high.back() = scores[3] - node.within(shape.back(), 0, scores[3], "the mask's last size");
    mask = pad(mask, none, high, {.value = isBool ? 0 : -infinity});
  }
  return !visible ? mask : isBool ? mask & *visible : where(*visible, mask, -infinity);
}

static void attention(Node &node) {
  Tensor query = byHeads(node, 0, "q_num_heads"), key = byHeads(node, 1, "kv_num_heads"),
         value = byHeads(node, 2, "kv_num_heads");
  node.require(node.has(4) == node.has(5), "past_key and past_value come together, got only one");
  Size cached = 0;
  if (node.has(4)) {
    cached = shapeOfRank(node, 4, 4)[2];
    key = cat({node.input(4), key}, 2);
    value = cat({node.input(5), value}, 2);
  }
  node.output(1, key);
  node.output(2, value);

  Sizes shape = node.shapeOf(query), keys = node.shapeOf(key);
  if (!node.same(shape[1], keys[1])) {
    int64_t heads = node.fixed(shape[1]), shared = node.fixed(keys[1]);
    node.require(shared > 0 && heads % shared == 0, "the keys' " + Twine(shared) +
                                                        " heads do not divide the queries' " +
                                                        Twine(heads));
    key = repeatEach(node, key, 1, heads / shared);
    value = repeatEach(node, value, 1, heads / shared);
  }
  Sizes scoresShape = {shape[0], shape[1], shape[2], keys[2]};
  std::optional<Tensor> mask = maskOf(node, scoresShape, cached);
  std::optional<double> scale;
  if (node.hasAttr("scale"))
    scale = node.floatAttr("scale");
  double cap = node.floatAttr("softcap", 0);
  int64_t shown = node.intAttr("qk_matmul_output_mode", 0);
  node.require(shown >= 0 && shown <= 3,
               "qk_matmul_output_mode must be from 0 to 3, got " + Twine(shown));
  query = widened(query);
  if (node.dtypeAttr("softmax_precision", DType::F32) == DType::F64)
    query = to(query, DType::F64);
  key = to(key, query.dtype());
  value = to(value, query.dtype());
  if (cap <= 0 && !node.wants(3))
    return outputByHeads(
        node, scaledDotProductAttention(query, key, value, {.mask = mask, .scale = scale}));

  Tensor factor =
      scale ? node.scalar(*scale, query.dtype()) : rsqrt(node.fromSize(shape[3], query.dtype()));
  Tensor scores = matmul(query, transpose(key, 2, 3)) * factor;
  Tensor capped = cap > 0 ? tanh(scores / cap) * cap : scores, biased = capped, weights;
  if (mask) {
    bool isBool = mask->dtype() == DType::Bool;
    biased = isBool ? where(*mask, capped, -infinity) : capped + *mask;
    Tensor isSeen = broadcastTo(isBool ? *mask : *mask != -infinity, scoresShape);
    weights = getData(softmax(maskedTensor(biased, isSeen), 3));
  } else {
    weights = softmax(capped, 3);
  }
  node.output(3, to(std::array{scores, capped, biased, weights}[shown], node.dtype(0)));
  outputByHeads(node, matmul(to(weights, value.dtype()), value));
}

static void rotaryEmbedding(Node &node) {
  Tensor x = widened(byHeads(node, 0, "num_heads"));
  Size size = node.shapeOf(x)[3];
  int64_t turned = node.intAttr("rotary_embedding_dim", 0);
  turned = turned == 0 ? node.fixed(size) : turned;
  node.require(turned > 0 && turned % 2 == 0,
               "the rotated size must be positive and even, got " + Twine(turned));
  auto table = [&](size_t i) {
    Sizes shape = shapeOfRank(node, i, node.has(3) ? 2 : 3);
    shape.back() = turned / 2;
    Tensor entries = shapedInput(node, i, shape);
    if (node.has(3)) {
      shapeOfRank(node, 3, 2);
      entries = take(node, entries, 0, node.input(3));
    }
    return node.unsqueeze(entries, 1);
  };
  Tensor cosines = table(1), sines = table(2);
  bool isInterleaved = node.flagAttr("interleaved");
  int64_t pairAxis = isInterleaved ? 4 : 3;
  Tensor pairs = splitAxis(node, narrow(x, 3, 0, turned), 3, isInterleaved ? turned / 2 : 2);
  Tensor real = select(pairs, pairAxis, 0), imaginary = select(pairs, pairAxis, 1);
  Tensor y =
      stack({cosines * real - sines * imaginary, sines * real + cosines * imaginary}, pairAxis);
  y = joinAxes(node, y, 3);
  outputByHeads(node, size.known() == turned ? y : cat({y, slice(x, 3, {.start = turned})}, 3));
}

Translations attentionTranslations() {
  return {{"Attention", 23, attention}, {"RotaryEmbedding", 23, rotaryEmbedding}};
}

} // namespace weft::onnx
