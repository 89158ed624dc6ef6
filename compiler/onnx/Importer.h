// Walks a model's nodes, and has each translated into one Graph.
#pragma once

#include "compiler/onnx/Folding.h"
#include "compiler/onnx/Proto.h"

namespace weft::onnx {

/// What a name in a graph stands for. Sequences and optionals exist only while it is imported.
struct Value {
  enum class Kind {
    Absent, ///< An input that is left out, or an empty optional.
    Tensor,
    Sequence,
    Pending, ///< It depends on a node that needs a binding.
  };
  Value() = default;
  Value(Tensor tensor) : kind(Kind::Tensor), tensor(std::move(tensor)) {}
  explicit Value(std::vector<Tensor> items) : kind(Kind::Sequence), items(std::move(items)) {}
  explicit Value(Kind kind) : kind(kind) {}

  // These refuse any other kind, as `what`.
  const Tensor &asTensor(const llvm::Twine &what) const;
  const std::vector<Tensor> &asSequence(const llvm::Twine &what) const;

  Kind kind = Kind::Absent;
  Tensor tensor;
  std::vector<Tensor> items;
};

Translations controlTranslations();
Translations elementwiseTranslations();
Translations indexingTranslations();
Translations reductionTranslations();
Translations viewTranslations();

/// Null if there is none.
const Translation *findTranslation(llvm::StringRef op);

class Importer {
public:
  /// `graph` has its inputs. If some of the model's were bound, its declared sizes are not checked,
  /// since they are often those of the example with which it was exported.
  Importer(const ModelProto &model, Graph &graph, bool isBound);

  /// The outputs of the model's graph, or of a subgraph of the node that is being translated. An
  /// input that is `Absent` takes its initializer.
  std::vector<Value> run(const Body &body, llvm::ArrayRef<Value> inputs);

  Tensor constant(const TensorProto &tensor);

  Graph &graph;
  Symbols symbols;
  Folding folding;

  /// What nodes had to know, and the first that had to. Values that depend on them are `Pending`.
  Unknowns unbound;
  std::string firstUnbound;

private:
  /// What holds throughout the model's graph, or one call of a function.
  struct Context {
    const Opsets &opsets;
    Attributes attributes = {};
    /// Opens the origin of each node.
    std::string caller = {};
  };
  struct Scope {
    Scope *outer;
    const Context &context;
    llvm::StringMap<Value> values = {};
    /// Each becomes a constant when it is first read.
    llvm::StringMap<const TensorProto *> initializers = {};
  };

  std::vector<Value> run(const Body &body, llvm::ArrayRef<Value> inputs, Scope inner);
  Value lookUp(llvm::StringRef name);
  Attributes attributesOf(const NodeProto &node) const;
  std::vector<Value> translate(const NodeProto &node);
  std::vector<Value> call(const NodeProto &node, const Function &function,
                          llvm::ArrayRef<Value> operands);
  void checkDeclared(const ValueInfo &declared, const Value &value) const;

  const ModelProto &model;
  bool isBound;
  Scope *scope = nullptr;
  llvm::DenseMap<const TensorProto *, Tensor> constants;
  int64_t depth = 0, steps = 0;
};

} // namespace weft::onnx
