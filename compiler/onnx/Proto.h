// An ONNX file as plain structs, which point into its bytes. Every function here throws Error.
#pragma once

#include "compiler/support/Files.h"
#include "weft/Array.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>
#include <map>

namespace weft::onnx {

/// The error opens with the node that is being translated, if there is one.
[[noreturn]] void fail(const llvm::Twine &message);

/// `text`, with each byte that is not printable UTF-8 as `\XX`.
std::string printable(llvm::StringRef text);
inline std::string quoted(llvm::StringRef name) { return "'" + printable(name) + "'"; }

/// For a TensorProto.DataType. Nothing if Weft lacks it.
std::optional<DType> findDType(int64_t type);
/// The same, but it fails with the name of the type, which is that of `what`.
DType dtypeOf(int64_t type, const llvm::Twine &what);

/// Row-major and little-endian, whichever way the file holds it.
struct TensorProto {
  llvm::StringRef name;
  int64_t type = 0;
  Shape shape;
  /// Empty if Weft lacks the type.
  llvm::StringRef bytes;
};

struct ValueInfo {
  struct Dimension {
    int64_t size = dynamic;
    llvm::StringRef name;
  };
  llvm::StringRef name;
  /// "tensor", "sequence" and so on. Empty if no type is given.
  llvm::StringRef kind;
  int64_t type = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct Body;

struct Attribute {
  /// As AttributeProto.AttributeType.
  enum Type { Float = 1, Int, String, Tensor, Graph, Floats, Ints, Strings, SparseTensor = 11 };

  llvm::StringRef name;
  /// In a function: the attribute of the call that this one stands for.
  llvm::StringRef reference;
  int64_t type = 0;
  float number = 0;
  int64_t integer = 0;
  llvm::StringRef text;
  std::vector<float> numbers;
  std::vector<int64_t> integers;
  std::vector<llvm::StringRef> texts;
  TensorProto tensor;
  std::unique_ptr<Body> body;
};

struct NodeProto {
  /// "node 'conv1' (Conv)", or with no name, "the Conv that gives 'y'".
  std::string describe() const;

  llvm::StringRef name, op, domain, overload;
  /// An empty name leaves one out.
  std::vector<llvm::StringRef> inputs, outputs;
  std::vector<Attribute> attributes;
};

/// A graph, or what a function does.
struct Body {
  std::vector<NodeProto> nodes;
  std::vector<ValueInfo> inputs, outputs, values;
  std::vector<TensorProto> initializers;
};

/// By domain. ONNX's own is "".
using Opsets = llvm::StringMap<int64_t>;

struct Function {
  llvm::StringRef name, domain, overload;
  Body body;
  Opsets opsets;
  /// The attributes that it takes. Those with no default have no type.
  std::vector<Attribute> attributes;
};

/// Owns the bytes that tensors point to, and reads external data.
class Storage {
public:
  /// `path` is the model's. With none, external data is refused.
  explicit Storage(std::optional<std::string> path) : path(std::move(path)) {}

  /// The fields of a TensorProto that may hold its elements.
  struct Fields {
    std::optional<llvm::StringRef> raw;
    /// From `float_data` and `double_data`.
    std::string floats, doubles;
    /// From `int32_data`, `int64_data` and `uint64_data`.
    std::vector<int64_t> narrow, wide, unsignedWide;
    bool isExternal = false;
    std::map<llvm::StringRef, llvm::StringRef> external;
  };
  /// Sets `tensor.bytes`, and checks their number.
  void fill(TensorProto &tensor, Fields fields);
  TensorProto densify(const TensorProto &values, const TensorProto &indices, const Shape &shape);

  llvm::StringRef keep(std::unique_ptr<llvm::MemoryBuffer> file);

private:
  llvm::StringRef bytesIn(Fields &fields, DType dtype, uint64_t expected);
  llvm::StringRef external(const Fields &fields, uint64_t expected);
  llvm::StringRef fileAt(llvm::StringRef location);

  std::optional<std::string> path;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> buffers;
  llvm::StringMap<llvm::StringRef> files;
  std::deque<std::string> decoded;
  uint64_t densified = 0;
};

struct ModelProto {
  /// Null if the node calls none.
  const Function *functionFor(const NodeProto &node) const;

  Body graph;
  Opsets opsets;
  /// By domain, name and overload.
  std::map<std::array<llvm::StringRef, 3>, Function> functions;
};

ModelProto parseModel(llvm::StringRef bytes, Storage &storage);

/// Puts the nodes of every body in an order in which they can run, and drops those that no output
/// needs. Refuses cycles, and values that are missing or defined twice.
void orderNodes(ModelProto &model);

/// Refuses a model with ops that have no translation, and lists them all.
void checkOps(const ModelProto &model);

} // namespace weft::onnx
