// Decodes the protobuf. The field numbers are those of onnx.proto.
#include "compiler/onnx/Proto.h"

#include "compiler/graph/GraphState.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <protozero/pbf_reader.hpp>

using llvm::StringRef;
using llvm::Twine;

namespace weft::onnx {

void fail(const Twine &message) {
  throw detail::currentOrigin() ? detail::errorAt({}, message) : Error{message.str()};
}

std::string printable(StringRef text) {
  std::string result;
  while (!text.empty()) {
    unsigned char first = text.front();
    size_t length = llvm::getNumBytesForUTF8(first);
    if (first >= ' ' && first != 0x7F &&
        llvm::isLegalUTF8Sequence(text.bytes_begin(), text.bytes_end())) {
      result += text.take_front(length);
    } else {
      result += "\\" + llvm::toHex(text.take_front());
      length = 1;
    }
    text = text.drop_front(length);
  }
  return result;
}

std::string NodeProto::describe() const {
  if (!name.empty())
    return "node " + quoted(name) + " (" + printable(op) + ")";
  auto named = llvm::find_if(outputs, [](StringRef output) { return !output.empty(); });
  return "the " + printable(op) +
         (named == outputs.end() ? " with no output" : " that gives " + quoted(*named));
}

const Function *ModelProto::functionFor(const NodeProto &node) const {
  auto found = functions.find({node.domain, node.op, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

namespace {

using Wire = protozero::pbf_wire_type;

[[noreturn]] void damaged(const Twine &cause) {
  fail("the file is cut short, damaged or no ONNX model: " + cause);
}

/// One field of a message. protozero only asserts that a field has the type that it is read as.
class Field {
public:
  /// Calls `visit` with each field of a message and its number. It may leave the field unread.
  static void forEach(StringRef bytes, const char *message, auto visit) {
    Field field(bytes, message);
    try {
      while (field.reader.next()) {
        field.isRead = false;
        visit(field, field.reader.tag());
        if (!field.isRead)
          field.reader.skip();
      }
    } catch (const protozero::end_of_buffer_exception &) {
      damaged(Twine("a field runs past the end of the ") + message);
    } catch (const protozero::exception &) {
      damaged(Twine("the ") + message + " holds bytes that are no protobuf field");
    }
  }

  int64_t integer() { return expect(Wire::varint).get_int64(); }
  float number() { return expect(Wire::fixed32).get_float(); }
  StringRef bytes() {
    protozero::data_view view = expect(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  /// ONNX's own has two spellings.
  StringRef domain() {
    StringRef name = bytes();
    return name == "ai.onnx" ? "" : name;
  }

  // A repeated field may be packed or not.

  void appendTo(std::vector<int64_t> &list) {
    if (reader.wire_type() == Wire::varint)
      return list.push_back(integer());
    for (int64_t entry : expect(Wire::length_delimited).get_packed_int64())
      list.push_back(entry);
  }
  template <typename Real>
  void appendBytesTo(std::string &list) {
    if (reader.wire_type() == Wire::length_delimited) {
      StringRef packed = bytes();
      if (packed.size() % sizeof(Real) != 0)
        damaged(Twine("a list of floats in the ") + message + " ends within a number");
      list += packed;
      return;
    }
    Real entry = sizeof(Real) == 4 ? number() : expect(Wire::fixed64).get_double();
    list.append(reinterpret_cast<const char *>(&entry), sizeof entry);
  }

private:
  Field(StringRef bytes, const char *message)
      : reader(bytes.data(), bytes.size()), message(message) {}

  protozero::pbf_reader &expect(Wire type) {
    if (reader.wire_type() != type)
      damaged("field " + Twine(reader.tag()) + " of the " + message + " has the wrong type");
    isRead = true;
    return reader;
  }

  protozero::pbf_reader reader;
  const char *message;
  bool isRead = false;
};

void parseShape(StringRef bytes, std::vector<ValueInfo::Dimension> &shape) {
  Field::forEach(bytes, "shape", [&](Field &outer, int number) {
    if (number != 1)
      return;
    ValueInfo::Dimension &dimension = shape.emplace_back();
    Field::forEach(outer.bytes(), "dimension", [&](Field &field, int number) {
      if (number == 1)
        dimension = {.size = std::max(field.integer(), dynamic)};
      else if (number == 2)
        dimension = {.name = field.bytes()};
    });
  });
}

void parseType(StringRef bytes, ValueInfo &info) {
  static const std::map<int, StringRef> kinds = {{1, "tensor"},        {4, "sequence"},
                                                 {5, "map"},           {7, "opaque"},
                                                 {8, "sparse tensor"}, {9, "optional"}};
  Field::forEach(bytes, "type", [&](Field &outer, int number) {
    if (kinds.contains(number))
      info.kind = kinds.at(number);
    if (number == 1)
      Field::forEach(outer.bytes(), "tensor type", [&](Field &field, int number) {
        if (number == 1)
          info.type = field.integer();
        else if (number == 2)
          parseShape(field.bytes(), info.shape.emplace());
      });
  });
}

ValueInfo parseValueInfo(StringRef bytes) {
  ValueInfo info;
  Field::forEach(bytes, "value info", [&](Field &field, int number) {
    if (number == 1)
      info.name = field.bytes();
    else if (number == 2)
      parseType(field.bytes(), info);
  });
  return info;
}

void parseOpset(StringRef bytes, Opsets &opsets) {
  StringRef domain;
  int64_t version = 0;
  Field::forEach(bytes, "opset import", [&](Field &field, int number) {
    if (number == 1)
      domain = field.domain();
    else if (number == 2)
      version = field.integer();
  });
  // As onnx.proto says, the highest counts.
  opsets[domain] = std::max(opsets.lookup(domain), version);
}

class Parser {
public:
  explicit Parser(Storage &storage) : storage(storage) {}

  Body graph(StringRef bytes);
  Function function(StringRef bytes);

private:
  TensorProto tensor(StringRef bytes);
  TensorProto sparseTensor(StringRef bytes);
  Attribute attribute(StringRef bytes);
  NodeProto node(StringRef bytes);

  Storage &storage;
  int depth = 0;
};

// clang-format off
TensorProto Parser::tensor(StringRef bytes) {
  TensorProto tensor;
  Storage::Fields fields;
  auto addEntry = [&](StringRef entry) {
    std::array<StringRef, 2> keyAndValue;
    Field::forEach(entry, "external data", [&](Field &field, int number) {
      if (number <= 2)
        keyAndValue[number - 1] = field.bytes();
    });
    fields.external[keyAndValue[0]] = keyAndValue[1];
  };
  Field::forEach(bytes, "tensor", [&](Field &field, int number) {
    switch (number) {
    case 1: field.appendTo(tensor.shape); break;
    case 2: tensor.type = field.integer(); break;
    case 3: fail("a tensor in segments is not supported");
    case 4: field.appendBytesTo<float>(fields.floats); break;
    case 5: field.appendTo(fields.narrow); break;
    case 7: field.appendTo(fields.wide); break;
    case 8: tensor.name = field.bytes(); break;
    case 9: fields.raw = field.bytes(); break;
    case 10: field.appendBytesTo<double>(fields.doubles); break;
    case 11: field.appendTo(fields.unsignedWide); break;
    case 13: addEntry(field.bytes()); break;
    case 14: fields.isExternal = field.integer() != 0; break;
    default: break;
    }
  });
  storage.fill(tensor, std::move(fields));
  return tensor;
}

TensorProto Parser::sparseTensor(StringRef bytes) {
  TensorProto values, indices;
  Shape shape;
  Field::forEach(bytes, "sparse tensor", [&](Field &field, int number) {
    switch (number) {
    case 1: values = tensor(field.bytes()); break;
    case 2: indices = tensor(field.bytes()); break;
    case 3: field.appendTo(shape); break;
    default: break;
    }
  });
  return storage.densify(values, indices, shape);
}

Attribute Parser::attribute(StringRef bytes) {
  Attribute attribute;
  std::string floats;
  Field::forEach(bytes, "attribute", [&](Field &field, int number) {
    switch (number) {
    case 1: attribute.name = field.bytes(); break;
    case 2: attribute.number = field.number(); break;
    case 3: attribute.integer = field.integer(); break;
    case 4: attribute.text = field.bytes(); break;
    case 5: attribute.tensor = tensor(field.bytes()); break;
    case 6: attribute.body = std::make_unique<Body>(graph(field.bytes())); break;
    case 7: field.appendBytesTo<float>(floats); break;
    case 8: field.appendTo(attribute.integers); break;
    case 9: attribute.texts.push_back(field.bytes()); break;
    case 20: attribute.type = field.integer(); break;
    case 21: attribute.reference = field.bytes(); break;
    case 22: attribute.tensor = sparseTensor(field.bytes()); break;
    default: break;
    }
  });
  attribute.numbers.resize(floats.size() / sizeof(float));
  llvm::copy(floats, reinterpret_cast<char *>(attribute.numbers.data()));
  return attribute;
}

NodeProto Parser::node(StringRef bytes) {
  NodeProto node;
  Field::forEach(bytes, "node", [&](Field &field, int number) {
    switch (number) {
    case 1: node.inputs.push_back(field.bytes()); break;
    case 2: node.outputs.push_back(field.bytes()); break;
    case 3: node.name = field.bytes(); break;
    case 4: node.op = field.bytes(); break;
    case 5: node.attributes.push_back(attribute(field.bytes())); break;
    case 7: node.domain = field.domain(); break;
    case 8: node.overload = field.bytes(); break;
    default: break;
    }
  });
  return node;
}

Body Parser::graph(StringRef bytes) {
  constexpr int maxDepth = 32;
  if (++depth > maxDepth)
    fail("graphs may be nested " + Twine(maxDepth) + " deep at most");
  Body body;
  Field::forEach(bytes, "graph", [&](Field &field, int number) {
    switch (number) {
    case 1: body.nodes.push_back(node(field.bytes())); break;
    case 5: body.initializers.push_back(tensor(field.bytes())); break;
    case 11: body.inputs.push_back(parseValueInfo(field.bytes())); break;
    case 12: body.outputs.push_back(parseValueInfo(field.bytes())); break;
    case 13: body.values.push_back(parseValueInfo(field.bytes())); break;
    case 15: body.initializers.push_back(sparseTensor(field.bytes())); break;
    default: break;
    }
  });
  --depth;
  return body;
}

Function Parser::function(StringRef bytes) {
  Function function;
  Field::forEach(bytes, "function", [&](Field &field, int number) {
    switch (number) {
    case 1: function.name = field.bytes(); break;
    case 4: function.body.inputs.push_back({.name = field.bytes()}); break;
    case 5: function.body.outputs.push_back({.name = field.bytes()}); break;
    case 6: function.attributes.push_back({.name = field.bytes()}); break;
    case 7: function.body.nodes.push_back(node(field.bytes())); break;
    case 9: parseOpset(field.bytes(), function.opsets); break;
    case 10: function.domain = field.domain(); break;
    case 11: function.attributes.push_back(attribute(field.bytes())); break;
    case 13: function.overload = field.bytes(); break;
    default: break;
    }
  });
  return function;
}
// clang-format on

} // namespace

ModelProto parseModel(StringRef bytes, Storage &storage) {
  ModelProto model;
  std::vector<StringRef> graphs, functions;
  // The outline comes first, so that a cut file is refused before its external data is read.
  Field::forEach(bytes, "model", [&](Field &field, int number) {
    if (number == 7)
      graphs.push_back(field.bytes());
    else if (number == 8)
      parseOpset(field.bytes(), model.opsets);
    else if (number == 25)
      functions.push_back(field.bytes());
  });
  if (graphs.size() != 1)
    damaged("expected one graph, got " + Twine(graphs.size()));
  if (model.opsets.empty())
    damaged("it imports no opset");
  Parser parser(storage);
  model.graph = parser.graph(graphs[0]);
  for (StringRef encoded : functions) {
    Function function = parser.function(encoded);
    std::array key = {function.domain, function.name, function.overload};
    if (!model.functions.try_emplace(key, std::move(function)).second)
      fail("the function " + quoted(key[1]) + " is defined twice");
  }
  return model;
}

} // namespace weft::onnx
