// Layers that carry a state along a sequence. They are unrolled, so its length is bound.
#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

static int64_t stepsOf(Node &node, const Size &length) {
  constexpr int64_t longest = 256;
  int64_t steps = node.fixed(length);
  node.require(steps <= longest,
               "Weft unrolls up to " + Twine(longest) + " steps, got " + Twine(steps));
  return steps;
}

/// `shape` is that of the result, for a sequence with no steps.
static Tensor stackSteps(Node &node, const std::vector<Tensor> &steps, int64_t axis,
                         const Sizes &shape, DType dtype) {
  return steps.empty() ? node.full(shape, 0, dtype) : to(stack(steps, axis), dtype);
}

namespace {

struct Function {
  Tensor operator()(const Tensor &x) const { return activation->apply(x, alpha, beta); }

  const Activation *activation;
  double alpha, beta;
};

/// One direction of a layer.
struct Cell {
  /// The share of `count` gates, from the gate `first`.
  Tensor gates(const Tensor &all, int64_t first, int64_t count = 1) const {
    return narrow(all, -1, first * width, count * width);
  }
  /// What the state adds to them.
  Tensor recur(const Tensor &state, int64_t first, int64_t count) const {
    Tensor product = matmul(state, gates(weights, first, count));
    return bias ? product + gates(*bias, first, count) : product;
  }
  Tensor activate(size_t function, const Tensor &x) const {
    return functions[function](clip ? clamp(x, -*clip, *clip) : x);
  }

  int64_t width;
  /// (width, gates * width).
  Tensor weights;
  std::optional<Tensor> bias, peepholes;
  llvm::ArrayRef<Function> functions;
  std::optional<double> clip;
};

struct Kind {
  int64_t gates;
  std::vector<std::string> activations;
  /// Takes what the input adds to the gates, and the states, of which the first is the output.
  std::function<Tensors(const Cell &, const Tensor &, const Tensors &)> step;
  bool hasMemory = false;
};

} // namespace

/// Each takes the next alpha and beta, if it has such a parameter.
static std::vector<Function> functionsOf(Node &node, const Kind &kind, int64_t directions) {
  std::vector<std::string> names = node.stringsAttr("activations");
  if (names.empty())
    for (int64_t i = 0; i < directions; ++i)
      llvm::append_range(names, kind.activations);
  size_t wanted = directions * kind.activations.size();
  // The default of RNN has two entries, whatever the direction.
  node.require(names.size() == wanted || (kind.gates == 1 && names.size() == 2),
               "activations must have " + Twine(wanted) + " entries, got " + Twine(names.size()));
  Floats alphas = node.floatsAttr("activation_alpha"), betas = node.floatsAttr("activation_beta");
  auto next = [](Floats &given, std::optional<double> otherwise) {
    if (!otherwise || given.empty())
      return otherwise.value_or(0);
    double first = given.front();
    given.erase(given.begin());
    return first;
  };
  std::vector<Function> functions;
  for (const std::string &name : names) {
    const Activation *activation = findActivation(name);
    node.require(activation, "there is no activation '" + name + "'");
    functions.push_back(
        {activation, next(alphas, activation->alpha), next(betas, activation->beta)});
  }
  return functions;
}

static void recurrent(Node &node, const Kind &kind) {
  size_t direction = node.choiceAttr("direction", {"forward", "reverse", "bidirectional"});
  int64_t directions = direction == 2 ? 2 : 1;
  bool isBatchFirst = node.flagAttr("layout");
  auto swapped = [&](const Tensor &x) { return isBatchFirst ? transpose(x, 0, 1) : x; };
  shapeOfRank(node, 0, 3);
  Tensor x = swapped(widened(floatInput(node, 0)));
  Sizes shape = node.shapeOf(x);
  Size batch = shape[1];
  int64_t steps = stepsOf(node, shape[0]);
  int64_t width = countAttr(node, "hidden_size", node.fixed(shapeOfRank(node, 2, 3)[2]));
  int64_t all = kind.gates * width;
  std::vector<Function> functions = functionsOf(node, kind, directions);
  std::optional<Tensor> lengths;
  if (node.has(4))
    lengths = node.unsqueeze(shapedInput(node, 4, {batch}), 1);

  std::vector<Tensor> outputs;
  std::vector<Tensors> finals(kind.hasMemory ? 2 : 1);
  for (int64_t d : llvm::seq(directions)) {
    auto parameter = [&](size_t i, const Sizes &sizes) {
      return select(widened(shapedInput(node, i, joined({directions}, sizes))), 0, d);
    };
    Cell cell{.width = width,
              .weights = t(parameter(2, {all, width})),
              .functions = llvm::ArrayRef(functions).drop_front(d * kind.activations.size())};
    Tensor inputs = matmul(x, t(parameter(1, {all, shape[2]})));
    if (node.has(3)) {
      Tensor biases = parameter(3, {2 * all});
      inputs = inputs + narrow(biases, 0, 0, all);
      cell.bias = narrow(biases, 0, all, all);
    }
    if (kind.hasMemory && node.has(7))
      cell.peepholes = parameter(7, {3 * width});
    if (node.hasAttr("clip"))
      cell.clip = node.floatAttr("clip");

    Tensors states, sequence(steps);
    Sizes given = isBatchFirst ? Sizes{batch, directions, width} : Sizes{directions, batch, width};
    for (size_t i : llvm::seq<size_t>(5, 5 + finals.size()))
      states.push_back(node.has(i) ? select(swapped(widened(shapedInput(node, i, given))), 0, d)
                                   : node.full({batch, width}, 0, x.dtype()));
    for (int64_t i : llvm::seq(steps)) {
      int64_t time = direction == 1 || d == 1 ? steps - 1 - i : i;
      Tensors next = kind.step(cell, select(inputs, 0, time), states);
      sequence.at(time) = lengths ? where(*lengths > time, next[0], 0) : next[0];
      for (auto [state, updated] : llvm::zip(states, next))
        state = lengths ? where(*lengths > time, updated, state) : updated;
    }
    outputs.push_back(stackSteps(node, sequence, 0, {0, batch, width}, node.dtype(0)));
    for (auto [list, state] : llvm::zip(finals, states))
      list.push_back(state);
  }
  Tensor y = stack(outputs, 1);
  node.output(isBatchFirst ? permute(y, {2, 0, 1, 3}) : y);
  for (auto [i, list] : llvm::enumerate(finals))
    node.output(i + 1, to(swapped(stack(list)), node.dtype(0)));
}

static void rnn(Node &node) {
  auto step = [](const Cell &cell, const Tensor &x, const Tensors &states) {
    return Tensors{cell.activate(0, x + cell.recur(states[0], 0, 1))};
  };
  recurrent(node, {1, {"Tanh"}, step});
}

static void gru(Node &node) {
  bool resetsLast = node.intAttr("linear_before_reset", 0) != 0;
  auto step = [=](const Cell &cell, const Tensor &x, const Tensors &states) {
    const Tensor &h = states[0];
    Tensor fed = cell.recur(h, 0, resetsLast ? 3 : 2);
    Tensor update = cell.activate(0, cell.gates(x, 0) + cell.gates(fed, 0));
    Tensor reset = cell.activate(0, cell.gates(x, 1) + cell.gates(fed, 1));
    Tensor kept = resetsLast ? reset * cell.gates(fed, 2) : cell.recur(reset * h, 2, 1);
    return Tensors{(1 - update) * cell.activate(1, cell.gates(x, 2) + kept) + update * h};
  };
  recurrent(node, {3, {"Sigmoid", "Tanh"}, step});
}

static void lstm(Node &node) {
  bool isCoupled = node.flagAttr("input_forget");
  auto step = [=](const Cell &cell, const Tensor &x, const Tensors &states) {
    Tensor sums = x + cell.recur(states[0], 0, 4);
    auto gate = [&](int64_t i, const Tensor &memory) {
      Tensor sum = cell.gates(sums, i);
      return cell.activate(0, cell.peepholes ? sum + cell.gates(*cell.peepholes, i) * memory : sum);
    };
    Tensor input = gate(0, states[1]), forget = isCoupled ? 1 - input : gate(2, states[1]);
    Tensor memory = forget * states[1] + input * cell.activate(1, cell.gates(sums, 3));
    return Tensors{gate(1, memory) * cell.functions[2](memory), memory};
  };
  recurrent(node, {4, {"Sigmoid", "Tanh", "Tanh"}, step, /*hasMemory=*/true});
}

static void linearAttention(Node &node) {
  node.ignoreAttr("chunk_size");
  int64_t queryHeads = countAttr(node, "q_num_heads"), keyHeads = countAttr(node, "kv_num_heads");
  bool isCompact = node.intAttr("v_num_heads", 0) != 0;
  int64_t heads = isCompact ? countAttr(node, "v_num_heads") : keyHeads;
  int64_t outputHeads = isCompact ? heads : queryHeads;
  node.require(outputHeads % keyHeads == 0 && (!isCompact || queryHeads == keyHeads),
               "cannot share " + Twine(keyHeads) + " heads of keys among " + Twine(queryHeads) +
                   " of queries and " + Twine(heads) + " of values");
  size_t rule = node.choiceAttr("update_rule", {"gated_delta", "gated", "delta", "linear"});
  bool isGated = rule < 2, isDelta = rule % 2 == 0;
  node.require(node.has(4) == isGated && node.has(5) == isDelta,
               "decay comes exactly with a gated update_rule, and beta with a delta one");

  Sizes shape = shapeOfRank(node, 0, 3);
  int64_t steps = stepsOf(node, shape[1]);
  // As (batch, time, heads, size).
  auto split = [&](size_t i, int64_t count) {
    floatInput(node, i);
    Tensor x = shapedInput(node, i, {shape[0], shape[1], shapeOfRank(node, i, 3)[2]});
    return splitAxis(node, to(x, DType::F32), 2, count);
  };
  Tensor queries = repeatEach(node, split(0, queryHeads), 2, outputHeads / queryHeads);
  Tensor keys = repeatEach(node, split(1, keyHeads), 2, heads / keyHeads), values = split(2, heads);
  Tensor decays = isGated ? exp(split(4, heads)) : Tensor();
  Tensor rates = isDelta ? split(5, shapeOfRank(node, 5, 3)[2].known() == 1 ? 1 : heads) : Tensor();
  Size keySize = node.shapeOf(keys)[3], valueSize = node.shapeOf(values)[3];
  double scale = node.floatAttr("scale", 0);
  queries = scale == 0 ? queries * rsqrt(node.fromSize(keySize, DType::F32)) : queries * scale;

  Sizes stateShape = {shape[0], heads, keySize, valueSize};
  Tensor state = node.has(3) ? to(shapedInput(node, 3, stateShape), DType::F32)
                             : node.full(stateShape, 0, DType::F32);
  Tensors outputs, states;
  for (int64_t time : llvm::seq(steps)) {
    auto row = [&](const Tensor &x) { return node.unsqueeze(select(x, 1, time), 2); };
    auto column = [&](const Tensor &x) { return node.unsqueeze(select(x, 1, time), 3); };
    if (isGated)
      state = state * column(decays);
    Tensor update = isDelta ? row(rates) * (row(values) - matmul(row(keys), state)) : row(values);
    state = state + column(keys) * update;
    states.push_back(state);
    Tensor read = matmul(splitAxis(node, select(queries, 1, time), 1, heads), state);
    outputs.push_back(node.reshape(read, {shape[0], valueSize * outputHeads}));
  }
  DType stateType = node.dtype(node.has(3) ? 3 : 0);
  node.output(stackSteps(node, outputs, 1, {shape[0], 0, valueSize * outputHeads}, node.dtype(0)));
  node.output(1, to(state, stateType));
  if (node.wants(2))
    node.output(2,
                stackSteps(node, states, 1, {shape[0], 0, heads, keySize, valueSize}, stateType));
}

Translations recurrentTranslations() {
  return {{"GRU", 7, gru},
          {"LSTM", 7, lstm},
          {"LinearAttention", 27, linearAttention},
          {"RNN", 7, rnn}};
}

} // namespace weft::onnx
