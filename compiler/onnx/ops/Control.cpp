// Branches and loops, which are written out, and the sequences and optionals that they pass on.
#include "compiler/onnx/Importer.h"

using namespace llvm;

namespace weft::onnx {

using Sequence = std::vector<Tensor>;

static constexpr int64_t maxTrips = 4096;

static void requireFew(Node &node, int64_t count, StringRef what) {
  node.require(count <= maxTrips, "there may be " + Twine(maxTrips) + " " + what +
                                      " at most, since each is written out");
}

static const Body &bodyOf(Node &node, StringRef name, size_t outputs) {
  const Body &body = *node.requiredAttribute(name, Attribute::Graph).body;
  node.require(body.outputs.size() == outputs, "'" + name + "' must have " + Twine(outputs) +
                                                   " outputs, got " + Twine(body.outputs.size()));
  return body;
}

static void outputAll(Node &node, ArrayRef<Value> values) {
  for (auto [i, value] : enumerate(values))
    node.output(i, value);
}

static bool truthOf(Node &node, const Value &condition) {
  const Tensor &tensor = condition.asTensor("the condition");
  const reference::Tensor &known = node.importer.folding.evaluate(tensor);
  node.require(tensor.dtype() == DType::Bool && known.count() == 1,
               "the condition must be one bool");
  return known[0].integer != 0;
}

static void branch(Node &node) {
  const Body &yes = bodyOf(node, "then_branch", node.outputCount());
  const Body &no = bodyOf(node, "else_branch", node.outputCount());
  outputAll(node, node.importer.run(truthOf(node, node.value(0)) ? yes : no, {}));
}

static void requireOneDType(Node &node, const Sequence &tensors) {
  for (const Tensor &x : tensors)
    node.require(x.dtype() == tensors[0].dtype(), "the tensors must have one dtype, got " +
                                                      Twine(nameOf(tensors[0].dtype())) + " and " +
                                                      nameOf(x.dtype()));
}

namespace {
/// A loop's values: those that it carries, and what it has collected of each further output.
struct Loop {
  Loop(Node &node, size_t firstInput, size_t count) : node(node) {
    node.require(count <= node.outputCount(),
                 "expected " + Twine(count) + " outputs or more, one for each carried value");
    for (size_t i = 0; i < count; ++i)
      carried.push_back(node.value(firstInput + i));
    collected.resize(node.outputCount() - count);
  }

  /// Takes what one run of the body gave.
  void advance(ArrayRef<Value> outputs) {
    requireFew(node, ++trips, "trips");
    carried = outputs.take_front(carried.size());
    for (auto [list, value] : zip_equal(collected, outputs.drop_front(carried.size())))
      list.push_back(value.asTensor("an output that is collected"));
  }

  /// `trial` runs the body. With no trip, only that can tell the shapes of what is collected.
  void finish(function_ref<std::vector<Value>()> trial, const Ints &axes, const Ints &reversed) {
    outputAll(node, carried);
    bool isEmpty = trips == 0;
    if (isEmpty && !collected.empty()) {
      std::vector<Value> outputs = trial();
      advance(ArrayRef(outputs).take_back(node.outputCount()));
    }
    for (auto [i, list] : enumerate(collected)) {
      requireOneDType(node, list);
      if (!reversed.empty() && reversed[i] != 0)
        std::ranges::reverse(list);
      int64_t axis = node.axis(axes.empty() ? 0 : axes[i], rankOf(list[0]) + 1);
      Sizes none = node.shapeOf(list[0]);
      none.insert(none.begin() + axis, 0);
      node.output(carried.size() + i,
                  isEmpty ? node.full(none, 0, list[0].dtype()) : stack(list, axis));
    }
  }

  Node &node;
  std::vector<Value> carried;
  std::vector<Sequence> collected;
  int64_t trips = 0;
};
} // namespace

static void loop(Node &node) {
  Loop state(node, 2, std::max<size_t>(node.inputCount(), 2) - 2);
  const Body &body = bodyOf(node, "body", node.outputCount() + 1);
  int64_t limit = node.has(0) ? node.integer(0) : INT64_MAX;
  bool mayStop = node.has(1);
  if (!mayStop)
    requireFew(node, limit, "trips");
  Value condition = mayStop ? node.value(1) : node.scalar(true, DType::Bool);
  auto run = [&] {
    std::vector<Value> inputs = {node.scalar(state.trips, DType::I64), condition};
    append_range(inputs, state.carried);
    return node.importer.run(body, inputs);
  };
  while (state.trips < limit && (!mayStop || truthOf(node, condition))) {
    std::vector<Value> outputs = run();
    condition = outputs[0];
    state.advance(ArrayRef(outputs).drop_front());
  }
  state.finish(run, {}, {});
}

static void scan(Node &node) {
  int64_t count = node.intAttr("num_scan_inputs");
  node.require(count >= 1 && count <= static_cast<int64_t>(node.inputCount()),
               "num_scan_inputs must be from 1 to the number of inputs, got " + Twine(count));
  Loop state(node, 0, node.inputCount() - count);
  const Body &body = bodyOf(node, "body", node.outputCount());
  auto list = [&](StringRef name, size_t size) {
    Ints entries = node.intsAttr(name, Ints(size, 0));
    node.require(entries.size() == size, "'" + name + "' must have " + Twine(size) + " entries");
    return entries;
  };
  Ints axes = list("scan_input_axes", count), reversed = list("scan_input_directions", count);
  Sequence scanned;
  Sizes lengths;
  for (int64_t &axis : axes) {
    scanned.push_back(node.input(state.carried.size() + scanned.size()));
    axis = node.axis(axis, rankOf(scanned.back()));
    lengths.push_back(node.shapeOf(scanned.back())[axis]);
  }
  Ints known = node.fixed(lengths);
  node.require(all_equal(known), "the inputs that are scanned must have one length");
  int64_t length = known[0];
  requireFew(node, length, "trips");

  auto run = [&] {
    std::vector<Value> inputs = state.carried;
    for (auto [x, axis, isReversed] : zip_equal(scanned, axes, reversed)) {
      Sizes shape = node.shapeOf(x);
      shape.erase(shape.begin() + axis);
      inputs.emplace_back(length == 0
                              ? node.full(shape, 0, x.dtype())
                              : select(x, axis, isReversed ? -1 - state.trips : state.trips));
    }
    return node.importer.run(body, inputs);
  };
  while (state.trips < length)
    state.advance(run());
  state.finish(run, list("scan_output_axes", state.collected.size()),
               list("scan_output_directions", state.collected.size()));
}

static const Sequence &sequenceOf(Node &node) { return node.value(0).asSequence("input 0"); }

static void outputSequence(Node &node, Sequence items) {
  requireFew(node, std::ssize(items), "tensors in a sequence");
  requireOneDType(node, items);
  node.output(0, Value(std::move(items)));
}

/// `last` is the highest position that the op takes, and the default.
static int64_t positionOf(Node &node, size_t input, int64_t last) {
  int64_t count = std::ssize(sequenceOf(node));
  int64_t position = node.has(input) ? node.integer(input) : last;
  node.require(position >= -count && position <= last, "position " + Twine(position) +
                                                           " is out of range for a sequence of " +
                                                           Twine(count));
  return position < 0 ? position + count : position;
}

static void sequenceAt(Node &node) {
  node.input(1);
  node.output(sequenceOf(node)[positionOf(node, 1, std::ssize(sequenceOf(node)) - 1)]);
}

static void sequenceInsert(Node &node) {
  Sequence items = sequenceOf(node);
  items.insert(items.begin() + positionOf(node, 2, std::ssize(items)), node.input(1));
  outputSequence(node, std::move(items));
}

static void sequenceErase(Node &node) {
  Sequence items = sequenceOf(node);
  items.erase(items.begin() + positionOf(node, 1, std::ssize(items) - 1));
  outputSequence(node, std::move(items));
}

static void sequenceEmpty(Node &node) {
  node.dtypeAttr("dtype", DType::F32);
  outputSequence(node, {});
}

static void sequenceMap(Node &node) {
  const Body &body = bodyOf(node, "body", node.outputCount());
  std::vector<Sequence> results(node.outputCount());
  size_t count = sequenceOf(node).size();
  for (size_t i = 0; i < node.inputCount(); ++i)
    node.require(node.value(i).kind != Value::Kind::Sequence || node.value(i).items.size() == count,
                 "the sequences must have one length");
  for (size_t position = 0; position < count; ++position) {
    std::vector<Value> inputs;
    inputs.reserve(node.inputCount());
    for (size_t i = 0; i < node.inputCount(); ++i)
      inputs.emplace_back(node.value(i).kind == Value::Kind::Sequence
                              ? node.value(i).items[position]
                              : node.input(i));
    for (auto [list, value] : zip_equal(results, node.importer.run(body, inputs)))
      list.push_back(value.asTensor("an output of the body"));
  }
  for (auto [i, list] : enumerate(results))
    node.output(i, Value(list));
}

static void splitToSequence(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.axis(node.intAttr("axis", 0), rankOf(x));
  bool dropsAxis = !node.flagAttr("keepdims", true) && !node.has(1);
  if (node.has(1) && node.rank(1) > 0) {
    Sizes sizes = node.sizes(1);
    requireFew(node, std::ssize(sizes), "parts");
    return outputSequence(node, split(x, sizes, axis));
  }
  int64_t length = node.has(1) ? node.integer(1) : 1, size = node.fixed(node.shape(0)[axis]);
  node.require(length > 0, "the split must be positive, got " + Twine(length));
  requireFew(node, size / length, "parts");
  Sequence parts;
  for (int64_t start = 0; start < size; start += length)
    parts.push_back(dropsAxis ? select(x, axis, start)
                              : narrow(x, axis, start, std::min(length, size - start)));
  outputSequence(node, parts);
}

static void concatFromSequence(Node &node) {
  node.require(!sequenceOf(node).empty(), "the sequence is empty");
  int64_t axis = node.intAttr("axis");
  node.output(node.flagAttr("new_axis") ? stack(sequenceOf(node), axis)
                                        : cat(sequenceOf(node), axis));
}

/// An optional is its element, or nothing.
static void optional(Node &node) {
  node.ignoreAttr("type");
  node.output(0, node.value(0));
}

static void identity(Node &node) {
  node.require(node.has(0) || (node.op() == "Identity" && node.opset() >= 16),
               "input 0 holds nothing");
  node.output(0, node.value(0));
}

Translations controlTranslations() {
  return {
      {"ConcatFromSequence", 11, concatFromSequence},
      {"Identity", 1, identity},
      {"If", 1, branch},
      {"Loop", 1, loop},
      {"Optional", 15, optional},
      {"OptionalGetElement", 15, identity},
      {"OptionalHasElement", 15,
       [](Node &node) { node.output(node.scalar(node.has(0), DType::Bool)); }},
      {"Scan", 9, scan},
      {"SequenceAt", 11, sequenceAt},
      {"SequenceConstruct", 11, [](Node &node) { outputSequence(node, node.inputs()); }},
      {"SequenceEmpty", 11, sequenceEmpty},
      {"SequenceErase", 11, sequenceErase},
      {"SequenceInsert", 11, sequenceInsert},
      {"SequenceLength", 11,
       [](Node &node) { node.output(node.fromSize(sequenceOf(node).size())); }},
      {"SequenceMap", 17, sequenceMap},
      {"SplitToSequence", 11, splitToSequence},
  };
}

} // namespace weft::onnx
