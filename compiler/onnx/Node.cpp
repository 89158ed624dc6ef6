#include "compiler/graph/Call.h"
#include "compiler/onnx/Importer.h"
#include "weft/abi.h"

using namespace llvm;

namespace weft::onnx {

Node::Node(Importer &importer, const NodeProto &proto, int64_t opset, std::vector<Value> operands,
           Attributes attributes)
    : importer(importer), proto(proto), version(opset), operands(std::move(operands)),
      results(proto.outputs.size()), isSet(proto.outputs.size()), attributes(std::move(attributes)),
      unread(this->attributes) {}

Node::~Node() = default;

StringRef Node::op() const { return proto.op; }
Graph &Node::graph() const { return importer.graph; }

void Node::refuse(const Twine &why) const {
  // A mistake of the builder's may be the cause.
  importer.symbols.check();
  fail(why);
}

// Inputs.

size_t Node::inputCount() const { return operands.size(); }

const Value &Node::value(size_t i) {
  static const Value absent;
  inputsSeen = std::max(inputsSeen, i + 1);
  return i < operands.size() ? operands[i] : absent;
}

bool Node::has(size_t i) { return value(i).kind != Value::Kind::Absent; }
Tensor Node::input(size_t i) { return value(i).asTensor("input " + Twine(i)); }

Tensor Node::scalarInput(size_t i) {
  Tensor x = input(i);
  if (any_of(x.shape(), [](int64_t size) { return size != 1 && size != dynamic; }))
    refuse("input " + Twine(i) + " must have one element, got shape " + detail::shapeText(x));
  return reshape(x, {});
}

std::optional<Tensor> Node::optionalInput(size_t i) {
  return has(i) ? std::optional(input(i)) : std::nullopt;
}

std::vector<Tensor> Node::inputs() {
  std::vector<Tensor> all = {input(0)};
  while (all.size() < operands.size())
    all.push_back(input(all.size()));
  return all;
}

DType Node::dtype(size_t i) { return input(i).dtype(); }

DType Node::commonDType(size_t first) {
  for (size_t i = first + 1; i < operands.size(); ++i)
    if (operands[i].kind == Value::Kind::Tensor && operands[i].tensor.dtype() != dtype(first))
      refuse(formatv("inputs {0} and {1} must have one dtype, got {2} and {3}", first, i,
                     nameOf(dtype(first)), nameOf(dtype(i))));
  return dtype(first);
}

int64_t Node::rank(size_t i) { return rankOf(input(i)); }
Sizes Node::shape(size_t i) { return shapeOf(input(i)); }
bool Node::isConstant(size_t i) { return importer.folding.isConstant(input(i)); }

Sizes Node::sizes(size_t i) {
  std::optional<Sizes> elements = importer.folding.elementsOf(input(i));
  return elements && isInteger(dtype(i)) ? *elements : ints(i);
}

List<Scale> Node::scales(size_t i) {
  Tensor x = input(i);
  Shape shape = x.shape();
  if (!isa<mlir::BlockArgument>(valueOf(x)) || shape.size() != 1 || shape[0] == dynamic ||
      shape[0] > WEFT_MAX_RANK || (x.dtype() != DType::F32 && x.dtype() != DType::F64))
    return floats(i);
  List<Scale> scales;
  for (int64_t position = 0; position < shape[0]; ++position)
    scales.push_back(scaleAt(x, {position}));
  return scales;
}

Ints Node::ints(size_t i) {
  require(dtype(i) <= DType::U64,
          "input " + Twine(i) + " must hold integers, got " + nameOf(dtype(i)));
  const reference::Tensor &constant = importer.folding.evaluate(input(i));
  Ints elements;
  for (int64_t offset = 0; offset < constant.count(); ++offset)
    elements.push_back(
        static_cast<int64_t>(std::min<reference::Integer>(constant[offset].integer, INT64_MAX)));
  return elements;
}

Floats Node::floats(size_t i) {
  require(dtype(i) <= DType::F64, "input " + Twine(i) + " must be real, got " + nameOf(dtype(i)));
  const reference::Tensor &constant = importer.folding.evaluate(input(i));
  Floats elements;
  for (int64_t offset = 0; offset < constant.count(); ++offset)
    elements.push_back(constant[offset].real);
  return elements;
}

template <typename T>
static T only(const std::vector<T> &elements, size_t input) {
  if (elements.size() != 1)
    fail("input " + Twine(input) + " must have one element, got " + Twine(elements.size()));
  return elements[0];
}

int64_t Node::integer(size_t i) { return only(ints(i), i); }
double Node::number(size_t i) { return only(floats(i), i); }
Size Node::size(size_t i) { return only(sizes(i), i); }

// Sizes.

Sizes Node::shapeOf(const Tensor &x) const { return importer.symbols.shapeOf(x); }
Size Node::simplify(const Size &size) const { return importer.symbols.simplify(size); }
int64_t Node::fixed(const Size &size) const { return fixed(Sizes{size})[0]; }

Ints Node::fixed(const Sizes &sizes) const {
  Ints numbers;
  Unknowns unknowns;
  for (const Size &size : sizes) {
    unknowns |= importer.symbols.unknownsOf(size);
    numbers.push_back(simplify(size).known().value_or(0));
  }
  if (unknowns.any())
    throw Unbound{unknowns};
  return numbers;
}

bool Node::same(const Size &a, const Size &b) const { return importer.symbols.same(a, b); }

Size Node::within(const Size &size, const Size &low, const Size &high, const Twine &what) const {
  Size checked = importer.symbols.within(size, low, high, what);
  importer.symbols.check();
  return checked;
}

int64_t Node::axis(int64_t axis, int64_t rank) const {
  require(axis >= -rank && axis < rank,
          "axis " + Twine(axis) + " is out of range for rank " + Twine(rank));
  return axis < 0 ? axis + rank : axis;
}

Ints Node::axes(Ints axes, int64_t rank) const {
  for (auto [i, own] : enumerate(axes)) {
    own = axis(own, rank);
    require(!is_contained(ArrayRef(axes).take_front(i), own),
            "axis " + Twine(own) + " is named twice");
  }
  return axes;
}

// Attributes.

bool Node::hasAttr(StringRef name) const { return attributes.contains(name); }
void Node::ignoreAttr(StringRef name) { unread.erase(name); }

const Attribute *Node::attribute(StringRef name, int type) {
  static const std::map<int64_t, StringRef> kinds = {{Attribute::Float, "a float"},
                                                     {Attribute::Int, "an integer"},
                                                     {Attribute::String, "a string"},
                                                     {Attribute::Tensor, "a tensor"},
                                                     {Attribute::Graph, "a graph"},
                                                     {Attribute::Floats, "a list of floats"},
                                                     {Attribute::Ints, "a list of integers"},
                                                     {Attribute::Strings, "a list of strings"},
                                                     {Attribute::SparseTensor, "a sparse tensor"}};
  unread.erase(name);
  const Attribute *found = attributes.lookup(name);
  if (found && (found->type != type || (type == Attribute::Graph && !found->body)))
    refuse("the attribute '" + name + "' must be " + kinds.at(type));
  return found;
}

const Attribute &Node::requiredAttribute(StringRef name, int type) {
  require(hasAttr(name), "the attribute '" + name + "' is missing");
  return *attribute(name, type);
}

int64_t Node::intAttr(StringRef name, std::optional<int64_t> otherwise) {
  return otherwise && !hasAttr(name) ? *otherwise : requiredAttribute(name, Attribute::Int).integer;
}

bool Node::flagAttr(StringRef name, bool otherwise) {
  int64_t flag = intAttr(name, otherwise);
  require(flag == 0 || flag == 1,
          "the attribute '" + name + "' must be 0 or 1, got " + Twine(flag));
  return flag == 1;
}

double Node::floatAttr(StringRef name, std::optional<double> otherwise) {
  return otherwise && !hasAttr(name) ? *otherwise
                                     : requiredAttribute(name, Attribute::Float).number;
}

std::string Node::stringAttr(StringRef name, std::optional<StringRef> otherwise) {
  return printable(otherwise && !hasAttr(name) ? *otherwise
                                               : requiredAttribute(name, Attribute::String).text);
}

DType Node::dtypeAttr(StringRef name, std::optional<DType> otherwise) {
  return otherwise && !hasAttr(name) ? *otherwise
                                     : dtypeOf(intAttr(name), "the attribute '" + name + "'");
}

size_t Node::choiceAttr(StringRef name, ArrayRef<StringRef> choices) {
  std::string text = stringAttr(name, choices.front());
  if (!is_contained(choices, text))
    refuse("the attribute '" + name + "' must be one of " + join(choices, ", ") + "; got '" + text +
           "'");
  return find(choices, text) - choices.begin();
}

Ints Node::intsAttr(StringRef name, const Ints &otherwise) {
  const Attribute *found = attribute(name, Attribute::Ints);
  return found ? found->integers : otherwise;
}

Floats Node::floatsAttr(StringRef name, Floats otherwise) {
  const Attribute *found = attribute(name, Attribute::Floats);
  return found ? Floats(found->numbers.begin(), found->numbers.end()) : std::move(otherwise);
}

std::vector<std::string> Node::stringsAttr(StringRef name) {
  std::vector<std::string> texts;
  if (const Attribute *found = attribute(name, Attribute::Strings))
    transform(found->texts, std::back_inserter(texts), printable);
  return texts;
}

// Outputs.

size_t Node::outputCount() const { return proto.outputs.size(); }
bool Node::wants(size_t i) const { return i < outputCount() && !proto.outputs[i].empty(); }

void Node::output(size_t i, const Tensor &value) {
  if (wants(i))
    output(i, Value(importer.folding.fold(importer.symbols.settle(value))));
}

void Node::output(size_t i, Value value) {
  if (!wants(i))
    return;
  results[i] = std::move(value);
  isSet[i] = true;
}

std::vector<Value> Node::finish() {
  importer.symbols.check();
  if (!unread.empty())
    refuse("the attribute " + quoted(*min_element(unread.keys())) + " is not supported");
  for (size_t i = inputsSeen; i < operands.size(); ++i)
    require(proto.inputs[i].empty(), "input " + Twine(i) + " is not supported");
  for (size_t i = 0; i < outputCount(); ++i)
    require(isSet[i] || !wants(i), "output " + Twine(i) + " is not supported");
  return std::move(results);
}

// Steps.

Tensor Node::scalar(const Operand &number, DType dtype) const {
  Tensor exact = detail::Call{"constant", {}}.build(
      importer.symbols.wrap({}, Tensor()),
      [&](detail::Site &site) { return site.exactly(number, "the number").getDefiningOp(); });
  return importer.folding.fold(to(exact, dtype));
}

Tensor Node::full(const Sizes &shape, const Operand &number, DType dtype) const {
  // To the builder, -1 would keep a size.
  for (const Size &size : shape)
    require(size.known() != -1, "no size may be negative, got -1");
  return broadcastTo(scalar(number, dtype), shape);
}

Tensor Node::constant(ArrayRef<int64_t> elements, const Shape &shape) const {
  return reshape(graph().constant({elements.data(), DType::I64, {std::ssize(elements)}}), shape);
}

Tensor Node::constant(ArrayRef<double> elements, const Shape &shape, DType dtype) const {
  Tensor list = graph().constant({elements.data(), DType::F64, {std::ssize(elements)}});
  return importer.folding.fold(to(reshape(list, shape), dtype));
}

Tensor Node::fromSize(const Size &size, DType dtype) const {
  return size.known() ? scalar(*size.known(), dtype) : to(graph().fromSize(size), dtype);
}

Size Node::product(ArrayRef<Size> sizes) const {
  Size total = 1;
  for (const Size &size : sizes)
    total = total * size;
  return simplify(total);
}

Tensor Node::reshape(const Tensor &x, Sizes shape) const {
  Sizes own = shapeOf(x);
  auto isRest = [](const Size &size) { return size.known() == -1; };
  // The builder says what is wrong with any other list.
  if (count_if(shape, isRest) == 1 && is_contained(x.shape(), dynamic) &&
      none_of(shape, [](const Size &size) {
        return size.known() == 0 || size.known().value_or(0) < -1;
      })) {
    Size *rest = &*find_if(shape, isRest);
    *rest = 1;
    *rest = simplify(floorDiv(product(own), product(shape)));
  }
  if (llvm::equal(own, shape, [&](const Size &a, const Size &b) { return same(a, b); }) &&
      !is_contained(x.shape(), dynamic))
    return x;
  return weft::reshape(x, shape);
}

Tensor Node::unsqueeze(const Tensor &x, int64_t position) const {
  Sizes shape = shapeOf(x);
  shape.insert(shape.begin() + axis(position, rankOf(x) + 1), 1);
  return reshape(x, shape);
}

Tensor Node::fromFront(const Tensor &indices, const Size &size) const {
  valueOf(indices);
  require(isInteger(indices.dtype()),
          "the indices must be integers, got " + Twine(nameOf(indices.dtype())));
  Tensor wide = to(indices, DType::I64);
  return importer.folding.fold(where(wide < 0, wide + fromSize(size), wide));
}

} // namespace weft::onnx
