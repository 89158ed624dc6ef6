// What is checked of a whole model before any node is translated.
#include "compiler/onnx/Importer.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace weft::onnx {

/// The values that a body reads but does not define, each with its first reader.
using Captures = MapVector<StringRef, std::string>;

/// The producer of an input or an initializer.
static constexpr size_t noNode = SIZE_MAX;

static StringMap<size_t> producersIn(const Body &body) {
  StringMap<size_t> producers;
  auto define = [&](StringRef name, size_t node) {
    auto [entry, isNew] = producers.try_emplace(name, node);
    auto describe = [&](size_t by) {
      return by == noNode ? "an input or initializer" : body.nodes[by].describe();
    };
    if (!isNew)
      fail(quoted(name) + " is defined twice: by " + describe(entry->second) + " and by " +
           describe(node));
  };
  StringSet<> mayHaveDefault;
  for (const ValueInfo &input : body.inputs) {
    define(input.name, noNode);
    mayHaveDefault.insert(input.name);
  }
  for (const TensorProto &initializer : body.initializers)
    if (!mayHaveDefault.erase(initializer.name))
      define(initializer.name, noNode);
  if (producers.contains(""))
    fail("an input or initializer has no name");
  for (auto [number, node] : enumerate(body.nodes))
    for (StringRef output : node.outputs)
      if (!output.empty())
        define(output, number);
  return producers;
}

/// Each node comes after those that it reads from, and otherwise stays where it is.
static std::vector<size_t> sorted(const Body &body, ArrayRef<std::vector<size_t>> sources) {
  enum class State { New, Open, Done };
  std::vector<State> states(sources.size(), State::New);
  std::vector<size_t> order, seen(sources.size()), stack;
  for (size_t root = 0; root < sources.size(); ++root) {
    if (states[root] == State::New)
      stack.push_back(root);
    while (!stack.empty()) {
      size_t node = stack.back();
      states[node] = State::Open;
      if (seen[node] == sources[node].size()) {
        states[node] = State::Done;
        order.push_back(node);
        stack.pop_back();
        continue;
      }
      size_t source = sources[node][seen[node]++];
      if (states[source] == State::Open)
        fail("the graph has a cycle: " + body.nodes[source].describe() +
             " depends on its own output, through " + body.nodes[node].describe());
      if (states[source] == State::New)
        stack.push_back(source);
    }
  }
  return order;
}

static Captures order(Body &body) {
  StringMap<size_t> producers = producersIn(body);
  Captures captures;
  auto read = [&](StringRef name, std::vector<size_t> &sources, auto describeReader) {
    auto found = producers.find(name);
    if (found == producers.end())
      captures.try_emplace(name, describeReader());
    else if (found->second != noNode)
      sources.push_back(found->second);
  };
  std::vector<std::vector<size_t>> sources(body.nodes.size());
  for (auto [node, own] : zip_equal(body.nodes, sources)) {
    for (StringRef input : node.inputs)
      if (!input.empty())
        read(input, own, [&] { return node.describe(); });
    for (Attribute &attribute : node.attributes)
      if (attribute.body)
        for (const auto &[name, reader] : order(*attribute.body))
          read(name, own, [&] { return reader; });
  }
  std::vector<size_t> needed;
  for (const ValueInfo &output : body.outputs)
    read(output.name, needed, [] { return "an output of the graph"; });

  std::vector<bool> isNeeded(body.nodes.size());
  for (size_t i = 0; i < needed.size(); ++i)
    if (!isNeeded[needed[i]]) {
      isNeeded[needed[i]] = true;
      append_range(needed, sources[needed[i]]);
    }
  std::vector<NodeProto> nodes;
  for (size_t node : sorted(body, sources))
    if (isNeeded[node])
      nodes.push_back(std::move(body.nodes[node]));
  body.nodes = std::move(nodes);
  return captures;
}

static void orderOutermost(Body &body) {
  if (Captures missing = order(body); !missing.empty())
    fail(missing.front().second + " reads " + quoted(missing.front().first) +
         ", which nothing defines");
}

void orderNodes(ModelProto &model) {
  if (model.graph.outputs.empty())
    fail("the graph has no output");
  orderOutermost(model.graph);
  for (auto &[key, function] : model.functions)
    orderOutermost(function.body);
}

const Translation *findTranslation(StringRef op) {
  static const StringMap<Translation> all = [] {
    StringMap<Translation> byName;
    for (const Translations &table :
         {controlTranslations(), elementwiseTranslations(), indexingTranslations(),
          neuralTranslations(), reductionTranslations(), viewTranslations()})
      for (const Translation &translation : table)
        byName[translation.op] = translation;
    return byName;
  }();
  auto found = all.find(op);
  return found == all.end() ? nullptr : &found->second;
}

/// How the list of unsupported ops names the node's. Empty if it is supported.
static std::string lackOf(const NodeProto &node, const Opsets &opsets) {
  std::string op = printable(node.op);
  if (!node.domain.empty())
    return printable(node.domain) + "." + op;
  if (is_contained({"Compress", "NonMaxSuppression", "NonZero", "Unique"}, op))
    return op + " (the size of its result depends on the data)";
  const Translation *translation = findTranslation(node.op);
  if (!translation)
    return op.empty() ? "''" : op;
  if (!opsets.contains(""))
    return op + " (no version of ONNX's own opset is imported)";
  if (int64_t opset = opsets.lookup(""); opset < translation->since || opset > newestOpset)
    return formatv("{0} of opset {1} (Weft knows opsets {2} to {3} of it)", op, opset,
                   translation->since, newestOpset);
  return "";
}

void checkOps(const ModelProto &model) {
  struct Use {
    int64_t count;
    const NodeProto *first;
  };
  std::map<std::string, Use> lacks;
  DenseSet<const Function *> called;
  std::vector<std::pair<const Body *, const Opsets *>> left = {{&model.graph, &model.opsets}};
  for (size_t i = 0; i < left.size(); ++i) {
    auto [body, opsets] = left[i];
    for (const NodeProto &node : body->nodes) {
      for (const Attribute &attribute : node.attributes)
        if (attribute.body)
          left.emplace_back(attribute.body.get(), opsets);
      if (const Function *function = model.functionFor(node)) {
        if (called.insert(function).second)
          left.emplace_back(&function->body, &function->opsets);
      } else if (std::string lack = lackOf(node, *opsets); !lack.empty()) {
        ++lacks.try_emplace(lack, Use{0, &node}).first->second.count;
      }
    }
  }
  if (lacks.empty())
    return;
  std::string message =
      formatv("the model has {0} unsupported op{1}:", lacks.size(), lacks.size() == 1 ? "" : "s");
  for (const auto &[op, use] : lacks)
    message += formatv("\n  {0}: {1}{2}", op,
                       use.count == 1 ? "" : std::to_string(use.count) + " nodes, such as ",
                       use.first->describe());
  fail(message);
}

} // namespace weft::onnx
