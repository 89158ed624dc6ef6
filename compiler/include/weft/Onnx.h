// Reading ONNX models. docs/onnx.md lists the ops.
//
// Most models are one Graph, which `Graph::load` gives too. But a Graph's axes, ranks and branches
// are fixed. Where a model takes those from an input's value or from a dynamic size, it has a Graph
// for each choice of them.
#pragma once

#include "weft/Graph.h"

#include <map>

namespace weft {

/// A checked model whose ops Weft has. It never changes. Copies share it, and any number of threads
/// may use it at once.
class WEFT_EXPORT OnnxModel {
public:
  struct Input {
    /// As in the Graph. A byte that is not printable UTF-8 is written as `\XX`.
    std::string name;
    DType dtype = DType::F32;
    /// A dynamic size that the model does not name is `NAME.AXIS`. Where the model gives no shape,
    /// the rank is the size `NAME.rank`.
    std::optional<std::vector<Dim>> shape;
  };

  /// What is fixed in one Graph of the model.
  struct Bindings {
    /// By the size's name. The Graph refuses inputs that have another size.
    std::map<std::string, int64_t> sizes = {};
    /// By the input's name. Each becomes a constant, and is no input of the Graph. An input that
    /// has an initializer may be named too.
    std::map<std::string, Array> values = {};
  };

  /// The names of the sizes and of the inputs that must be bound.
  struct Needs {
    std::vector<std::string> sizes;
    std::vector<std::string> values;
  };

  struct Specialization {
    Graph graph;
    Bindings bindings;
  };

  /// Whether the path ends in ".onnx", in any case of letters.
  static bool hasExtension(std::string_view path);
  /// Also reads the external data, which must lie in the model's folder or below it.
  static Result<OnnxModel> load(const std::string &path);
  /// Refuses external data. `name` stands for the file in messages.
  static Result<OnnxModel> parse(std::string_view bytes, const std::string &name = "<bytes>");

  /// In the model's order, without those that have an initializer.
  const std::vector<Input> &inputs() const;

  /// A new Graph, or an error that names what `needs` does.
  Result<Graph> graph(const Bindings &bindings) const;
  Result<Graph> graph() const { return graph({}); }
  /// What `bindings` lacks. Once that is bound, the branches that it chooses may need more.
  Result<Needs> needs(const Bindings &bindings) const;

  /// The Graph for a call with `arguments`, one for each of `inputs`. It adds to `bindings` only
  /// what must be bound, so other sizes stay dynamic.
  Result<Specialization> specialize(const std::vector<ArrayView> &arguments,
                                    const Bindings &bindings) const;
  /// Whether `arguments`, one for each of `inputs`, have the sizes and values that are bound.
  bool fits(const std::vector<ArrayView> &arguments, const Bindings &bindings) const;

  struct Impl;

private:
  explicit OnnxModel(std::shared_ptr<const Impl> impl) : impl(std::move(impl)) {}
  std::shared_ptr<const Impl> impl;
};

} // namespace weft
