// The sizes of a graph's tensors, as numbers or as values.
#pragma once

#include "dialects/scalar/Scalar.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <memory>

namespace weft::ir {

/// No size or amount may be larger, so a sum of them, or one times a stride or a dilation, cannot
/// overflow.
inline constexpr int64_t maxSize = int64_t{1} << 40;

class Shapes {
public:
  /// Reads types alone: every dynamic size is unknown.
  Shapes() = default;

  enum class Checks { Skip, Emit };
  /// Computes each dynamic size from the arguments' sizes, at the start of `graph`, by the ops' own
  /// rules. `Emit` also adds a `weft.require` for each constraint that must wait until run time.
  /// The destructor erases every op of the graph that is unused.
  explicit Shapes(mlir::func::FuncOp graph, Checks checks = Checks::Skip);
  struct Asking {};
  /// For adding to a user's graph: each dynamic size is a `weft.size` at the builder's insertion
  /// point. It erases nothing.
  Shapes(mlir::func::FuncOp graph, Asking);
  ~Shapes();
  Shapes(const Shapes &) = delete;
  Shapes &operator=(const Shapes &) = delete;

  /// Fails, after a diagnostic, if the graph breaks a constraint whatever its arguments.
  llvm::LogicalResult status() const { return llvm::success(isValid); }

  void fail() { isValid = false; }

  Indices of(mlir::Value tensor);
  Index index(mlir::Value value);
  /// A list in which ShapedType::kDynamic stands for the next of `values`.
  Indices mixed(llvm::ArrayRef<int64_t> numbers, mlir::ValueRange values);
  /// An `f64` value from `weft.item` or `arith.constant`. Only where there is a builder.
  Scalar real(mlir::Value value);

  /// The size to which `a` and `b` broadcast.
  Index broadcast(Index a, Index b);
  /// Whether `size` came of broadcasting `part`, so that doing it again changes nothing.
  bool absorbs(Index size, Index part) const;

  /// Null when reading types alone.
  Builder *builder() { return emitter.get(); }
  bool emitsChecks() const { return checks == Checks::Emit; }

private:
  class AtStart;
  void resolveArguments();
  Indices resolve(mlir::Value tensor);
  Index resolveIndex(mlir::Operation *op);
  /// The scalar `value`, computed again where sizes are.
  mlir::Value hoist(mlir::Value value);

  /// Null unless sizes are computed at its start.
  mlir::func::FuncOp graph;
  Checks checks = Checks::Skip;
  bool isValid = true;
  std::unique_ptr<Builder> emitter;
  /// Sizes are computed just before this placeholder.
  mlir::Operation *endOfSizes = nullptr;
  llvm::DenseMap<mlir::Value, Indices> shapes;
  llvm::DenseMap<mlir::Value, Index> indices;
  /// For each size that `broadcast` made: the two from which it was made.
  llvm::DenseMap<std::pair<const void *, int64_t>, std::pair<Index, Index>> broadcastFrom;
};

} // namespace weft::ir
