#include "compiler/onnx/Importer.h"

#include "compiler/graph/Call.h"
#include "compiler/graph/ListText.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace weft::onnx {

static StringRef nameOf(Value::Kind kind) {
  return kind == Value::Kind::Absent   ? "nothing"
         : kind == Value::Kind::Tensor ? "a tensor"
                                       : "a sequence";
}

static void expect(const Value &value, Value::Kind kind, const Twine &what) {
  if (value.kind == Value::Kind::Pending)
    throw Unbound();
  if (value.kind != kind)
    fail(what + " must be " + nameOf(kind) + ", got " + nameOf(value.kind));
}

const Tensor &Value::asTensor(const Twine &what) const {
  expect(*this, Kind::Tensor, what);
  return tensor;
}

const std::vector<Tensor> &Value::asSequence(const Twine &what) const {
  expect(*this, Kind::Sequence, what);
  return items;
}

Importer::Importer(const ModelProto &model, Graph &graph, bool isBound)
    : graph(graph), symbols(graph), folding(graph, symbols), model(model), isBound(isBound) {}

Tensor Importer::constant(const TensorProto &tensor) {
  Tensor &known = constants[&tensor];
  if (!known.status()) {
    std::string what = tensor.name.empty() ? "the tensor" : "tensor " + quoted(tensor.name);
    const void *data = std::to_address(tensor.bytes.begin());
    known = graph.constant({data, dtypeOf(tensor.type, what), tensor.shape});
  }
  return known;
}

Value Importer::lookUp(StringRef name) {
  for (Scope *at = scope; at && !name.empty(); at = at->outer) {
    if (auto value = at->values.find(name); value != at->values.end())
      return value->second;
    if (const TensorProto *initializer = at->initializers.lookup(name))
      return constant(*initializer);
  }
  return {};
}

Attributes Importer::attributesOf(const NodeProto &node) const {
  Attributes attributes;
  for (const Attribute &own : node.attributes) {
    const Attribute *attribute = &own;
    if (!own.reference.empty()) {
      attribute = scope->context.attributes.lookup(own.reference);
      if (!attribute)
        continue;
      // It would read the function's values in place of the caller's.
      if (attribute->body)
        fail("a graph cannot be passed to a function, as " + quoted(own.reference) + " is");
    }
    if (!attributes.try_emplace(own.name, attribute).second)
      fail("the attribute " + quoted(own.name) + " is given twice");
  }
  return attributes;
}

std::vector<Value> Importer::call(const NodeProto &node, const Function &function,
                                  ArrayRef<Value> operands) {
  if (operands.size() > function.body.inputs.size() ||
      node.outputs.size() > function.body.outputs.size())
    fail(formatv("the function has {0} inputs and {1} outputs, got {2} and {3}",
                 function.body.inputs.size(), function.body.outputs.size(), operands.size(),
                 node.outputs.size()));
  Context context{function.opsets, attributesOf(node), *detail::currentOrigin() + ": "};
  for (const auto &[name, attribute] : context.attributes)
    if (none_of(function.attributes, [&](const Attribute &own) { return own.name == name; }))
      fail("the function has no attribute " + quoted(name));
  for (const Attribute &own : function.attributes)
    if (own.type != 0)
      context.attributes.try_emplace(own.name, &own);
  std::vector<Value> inputs = operands;
  inputs.resize(function.body.inputs.size());
  return run(function.body, inputs, {nullptr, context});
}

std::vector<Value> Importer::translate(const NodeProto &node) try {
  std::vector<Value> operands;
  for (StringRef name : node.inputs)
    if (operands.emplace_back(lookUp(name)).kind == Value::Kind::Pending)
      throw Unbound();
  if (const Function *function = model.functionFor(node))
    return call(node, *function, operands);
  Node view(*this, node, scope->context.opsets.lookup(""), std::move(operands), attributesOf(node));
  findTranslation(node.op)->translate(view);
  return view.finish();
} catch (const Unbound &need) {
  if (unbound.none())
    firstUnbound = *detail::currentOrigin();
  unbound |= need.unknowns;
  return std::vector(node.outputs.size(), Value(Value::Kind::Pending));
}

void Importer::checkDeclared(const ValueInfo &declared, const Value &value) const {
  if (value.kind != Value::Kind::Tensor || declared.kind.empty() || declared.kind == "optional")
    return;
  std::string subject = quoted(declared.name) + " is declared ";
  if (declared.kind != "tensor")
    fail(subject + "as a " + declared.kind + ", but it is a tensor");
  DType dtype = value.tensor.dtype();
  if (declared.type != 0 && dtypeOf(declared.type, quoted(declared.name)) != dtype)
    fail(Twine(subject) + "with the dtype " + weft::nameOf(*findDType(declared.type)) +
         ", but it has " + weft::nameOf(dtype));
  // A subgraph's shapes may differ from one run of it to the next.
  auto fits = [&](const ValueInfo::Dimension &dimension, int64_t size) {
    return isBound || dimension.size == size || dimension.size == dynamic || size == dynamic;
  };
  if (depth == 1 && declared.shape && !llvm::equal(*declared.shape, value.tensor.shape(), fits))
    fail(subject + "with the shape " +
         listText(map_to_vector(*declared.shape,
                                [](const ValueInfo::Dimension &dimension) {
                                  return dimension.size == dynamic ? "?"
                                                                   : std::to_string(dimension.size);
                                })) +
         ", but it has " + detail::shapeText(value.tensor));
}

std::vector<Value> Importer::run(const Body &body, ArrayRef<Value> inputs) {
  Context outermost{model.opsets};
  return run(body, inputs, {scope, scope ? scope->context : outermost});
}

std::vector<Value> Importer::run(const Body &body, ArrayRef<Value> inputs, Scope inner) {
  constexpr int64_t maxDepth = 64, maxSteps = 200'000;
  SaveAndRestore entered(scope, &inner);
  SaveAndRestore deeper(depth, depth + 1);
  if (depth > maxDepth)
    throw Error{formatv("functions and subgraphs may be nested {0} deep at most, so no function "
                        "may call itself",
                        maxDepth)};
  if ((steps += std::ssize(body.nodes) + 1) > maxSteps)
    fail("a model may have " + Twine(maxSteps) +
         " nodes at most, once its loops and functions are written out");

  for (const TensorProto &initializer : body.initializers)
    inner.initializers[initializer.name] = &initializer;
  // Old files list a subgraph's initializers after its inputs.
  auto isInitialized = [&](const ValueInfo &input) {
    return inner.initializers.contains(input.name);
  };
  if (inputs.size() > body.inputs.size() ||
      !all_of(drop_begin(body.inputs, inputs.size()), isInitialized))
    fail(formatv("the subgraph must have {0} inputs, got {1}", inputs.size(), body.inputs.size()));
  for (auto [input, value] : zip(body.inputs, inputs))
    if (value.kind != Value::Kind::Absent || !isInitialized(input))
      inner.values[input.name] = value;
  StringMap<const ValueInfo *> declared;
  for (const ValueInfo &info : body.values)
    declared[info.name] = &info;

  for (const NodeProto &node : body.nodes) {
    Origin origin(inner.context.caller + node.describe());
    for (auto [name, value] : zip(node.outputs, translate(node))) {
      if (const ValueInfo *info = declared.lookup(name))
        checkDeclared(*info, value);
      inner.values[name] = value;
    }
  }
  std::vector<Value> outputs;
  for (const ValueInfo &output : body.outputs)
    checkDeclared(output, outputs.emplace_back(lookUp(output.name)));
  return outputs;
}

} // namespace weft::onnx
