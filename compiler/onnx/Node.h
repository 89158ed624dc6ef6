// What the translation of one ONNX op sees of its node, and the tables of translations.
#pragma once

#include "weft/Ops.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

namespace weft::onnx {

using Ints = std::vector<int64_t>;
using Floats = std::vector<double>;
using Sizes = List<Size>;

class Importer;
struct Attribute;
struct NodeProto;
struct Value;

using Attributes = llvm::StringMap<const Attribute *>;

/// Every method throws where the model is at fault, and the importer catches that, so translations
/// need not check. The builder's mistakes are caught too, and name the node.
///
/// The importer refuses a node with an attribute that its translation did not ask for, an input
/// after the last that it asked about, or a named output that it did not set.
class Node {
public:
  Node(Importer &importer, const NodeProto &proto, int64_t opset, std::vector<Value> operands,
       Attributes attributes);
  ~Node();

  llvm::StringRef op() const;
  /// The version of ONNX's operator set that the model or function imports.
  int64_t opset() const { return version; }
  Graph &graph() const;

  [[noreturn]] void refuse(const llvm::Twine &why) const;
  void require(bool holds, const llvm::Twine &why) const {
    if (!holds)
      refuse(why);
  }

  // Inputs, by their position.

  size_t inputCount() const;
  /// False for an optional input that is left out.
  bool has(size_t i);
  Tensor input(size_t i);
  /// The only element, with rank 0.
  Tensor scalarInput(size_t i);
  std::optional<Tensor> optionalInput(size_t i);
  /// All of them.
  std::vector<Tensor> inputs();
  DType dtype(size_t i);
  /// That of all the inputs from `first` on that are there. Refuses several.
  DType commonDType(size_t first = 0);
  int64_t rank(size_t i);
  Sizes shape(size_t i);
  /// Whether it depends on no input of the graph, so that to read it binds nothing.
  bool isConstant(size_t i);

  // An input's elements in row-major order. These stay dynamic where they can.

  Sizes sizes(size_t i);
  List<Scale> scales(size_t i);
  /// The only element.
  Size size(size_t i);

  // These bind the inputs and sizes that the elements depend on, so that the graph is specialised.

  Ints ints(size_t i);
  /// Takes any real dtype.
  Floats floats(size_t i);
  /// The only element.
  int64_t integer(size_t i);
  double number(size_t i);

  // Sizes. One that is the same on every call is always given as a number.

  Sizes shapeOf(const Tensor &x) const;
  Size simplify(const Size &size) const;
  /// Binds what it depends on.
  int64_t fixed(const Size &size) const;
  Ints fixed(const Sizes &sizes) const;
  /// Whether they are equal on every call.
  bool same(const Size &a, const Size &b) const;
  /// `size`, with a check that fails the import or the call, if an output depends on the result.
  Size within(const Size &size, const Size &low, const Size &high, const llvm::Twine &what) const;
  /// `axis` from the front. Refuses one that is out of range.
  int64_t axis(int64_t axis, int64_t rank) const;
  /// The same for several, which must differ.
  Ints axes(Ints axes, int64_t rank) const;

  // Attributes. With no default, the attribute must be there.

  bool hasAttr(llvm::StringRef name) const;
  int64_t intAttr(llvm::StringRef name, std::optional<int64_t> otherwise = {});
  /// An integer that must be 0 or 1.
  bool flagAttr(llvm::StringRef name, bool otherwise = false);
  double floatAttr(llvm::StringRef name, std::optional<double> otherwise = {});
  std::string stringAttr(llvm::StringRef name, std::optional<llvm::StringRef> otherwise = {});
  /// A TensorProto.DataType. Refuses by name one that Weft lacks.
  DType dtypeAttr(llvm::StringRef name, std::optional<DType> otherwise = {});
  /// The position of a string among `choices`, of which the first is the default.
  size_t choiceAttr(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> choices);
  // A list that is left out is `otherwise`.
  Ints intsAttr(llvm::StringRef name, const Ints &otherwise = {});
  Floats floatsAttr(llvm::StringRef name, Floats otherwise = {});
  std::vector<std::string> stringsAttr(llvm::StringRef name);
  /// For an attribute that cannot change the result.
  void ignoreAttr(llvm::StringRef name);

  // Outputs.

  size_t outputCount() const;
  /// Whether the node names that output. To set one that it does not name does nothing.
  bool wants(size_t i) const;
  void output(const Tensor &value) { output(0, value); }
  void output(size_t i, const Tensor &value);

  // Steps that many translations take.

  /// A constant of rank 0, converted as by `to`.
  Tensor scalar(const Operand &number, DType dtype) const;
  Tensor full(const Sizes &shape, const Operand &number, DType dtype) const;
  Tensor constant(llvm::ArrayRef<int64_t> elements, const Shape &shape) const;
  Tensor constant(llvm::ArrayRef<double> elements, const Shape &shape, DType dtype) const;
  /// A tensor of rank 0.
  Tensor fromSize(const Size &size, DType dtype = DType::I64) const;
  /// As weft::reshape, but it works a -1 out, and keeps every size that it can static.
  Tensor reshape(const Tensor &x, Sizes shape) const;
  /// `axis` is a position in the result, and may count from its end.
  Tensor unsqueeze(const Tensor &x, int64_t axis) const;
  /// I64 indices, with `size` added to the negative ones.
  Tensor fromFront(const Tensor &indices, const Size &size) const;
  Size product(llvm::ArrayRef<Size> sizes) const;

  // For the ops that work on sequences, graphs and tensors as attributes. See Importer.h.

  const Value &value(size_t i);
  void output(size_t i, Value value);
  /// Null if it is left out. `type` is an Attribute::Type.
  const Attribute *attribute(llvm::StringRef name, int type);
  const Attribute &requiredAttribute(llvm::StringRef name, int type);
  /// Makes the checks that are described above.
  std::vector<Value> finish();

  Importer &importer;

private:
  const NodeProto &proto;
  int64_t version;
  std::vector<Value> operands, results;
  std::vector<bool> isSet;
  Attributes attributes, unread;
  size_t inputsSeen = 0;
};

struct Translation {
  llvm::StringRef op;
  /// The first opset whose definition of the op `translate` follows. It follows all later ones.
  int64_t since;
  void (*translate)(Node &);
};
using Translations = std::vector<Translation>;

inline constexpr int64_t newestOpset = 29;

/// All the tables of the files in nn/, joined.
Translations neuralTranslations();

inline int64_t rankOf(const Tensor &x) { return std::ssize(x.shape()); }
inline bool isFloat(DType dtype) { return dtype >= DType::F16 && dtype <= DType::F64; }
inline bool isInteger(DType dtype) { return dtype >= DType::I8 && dtype <= DType::U64; }

} // namespace weft::onnx
