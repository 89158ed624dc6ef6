// The place where one call of the builder adds to a graph.
#pragma once

#include "compiler/graph/GraphState.h"
#include "dialects/weft/Ops.h"
#include "weft/Ops.h"

#include "mlir/IR/Builders.h"

namespace weft::detail {

/// Locks a graph, and turns the host's arguments into operands and attributes. A bad argument is
/// noted and gives a null or a default in its place, so callers need not check: `finish` does.
class Site {
public:
  /// `subject` opens each message.
  Site(std::shared_ptr<GraphState> graph, std::string subject, const Caller &caller);

  /// A list as the dialect holds it: a marker among the numbers for each of the values.
  template <typename Number>
  struct Mixed {
    llvm::SmallVector<Number> numbers;
    llvm::SmallVector<mlir::Value> values;
  };

  /// `role` names the argument in messages.
  mlir::Value operand(const Tensor &tensor, const llvm::Twine &role);
  /// The same where the op takes no masked tensor.
  mlir::Value plain(const Tensor &tensor, const llvm::Twine &role);
  /// A tensor, or a number in the dtype that the host gave it, for an op that converts it.
  mlir::Value exactly(const Operand &value, const llvm::Twine &role);
  mlir::Value operand(const Size &size);
  Mixed<int64_t> list(llvm::ArrayRef<Size> sizes);
  Mixed<double> list(llvm::ArrayRef<Scale> scales);
  mlir::Type element(DType dtype);

  // An empty list, or no number, leaves an optional attribute out.
  mlir::DenseI64ArrayAttr ifGiven(llvm::ArrayRef<int64_t> list);
  mlir::DenseF64ArrayAttr ifGiven(llvm::ArrayRef<double> list);
  mlir::FloatAttr ifGiven(std::optional<double> number);

  /// The dialect's enumerator for a public one. The two enums list their cases in one order.
  template <typename Internal, typename Public>
  Internal choice(Public value, llvm::StringRef role) {
    auto converted = static_cast<Internal>(value);
    if (!stringifyEnum(converted).empty())
      return converted;
    fail(role + " has the unknown value " + llvm::Twine(static_cast<int>(value)));
    return {};
  }

  /// The result type of an op until `finish` infers it. The static sizes in `known` stay.
  mlir::RankedTensorType pending(mlir::Type element = {}, llvm::ArrayRef<int64_t> known = {});

  /// Null after a mistake, since an operand may then be null.
  template <typename Op, typename... Arguments>
  mlir::Operation *create(Arguments &&...arguments) {
    if (failed())
      return nullptr;
    return Op::create(builder, location, std::forward<Arguments>(arguments)...);
  }

  /// The name by which `to` reaches the tensor's device. Empty if it goes with any.
  std::string deviceOf(mlir::Value tensor);

  /// A tensor, an index or a scale.
  mlir::Value constant(mlir::TypedAttr value);

  /// Only the first mistake counts.
  void fail(const llvm::Twine &message);
  void fail(Error error);
  bool failed() const { return mistake.has_value(); }

  /// Infers the op's type and verifies it. `op` is null after a mistake.
  NodePtr finish(mlir::Operation *op);
  NodePtr finish(mlir::Value value);

private:
  mlir::Value valueOf(const Node &node, const llvm::Twine &role);

  std::shared_ptr<GraphState> graph;
  std::lock_guard<std::mutex> lock;
  std::string subject;
  Caller caller;
  std::optional<Error> mistake;

public:
  mlir::OpBuilder builder;
  mlir::Location location;
};

/// Adds the op that `create` makes to the graph of `first`, its first operand.
NodePtr buildNode(llvm::StringRef op, const NodePtr &first, const Caller &caller,
                  llvm::function_ref<mlir::Operation *(Site &)> create);

inline Tensor build(llvm::StringRef op, const Tensor &first, const Caller &caller,
                    llvm::function_ref<mlir::Operation *(Site &)> create) {
  return Access::wrap(buildNode(op, Access::node(first), caller, create), Tensor());
}

} // namespace weft::detail
