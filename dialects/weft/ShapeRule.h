// What an op's `infer` works with. One rule serves the verifier, inference and run-time checks.
#pragma once

#include "dialects/weft/Shapes.h"

#include <string>

namespace weft::ir {

class TensorOp;

/// Whether it is a ranked tensor, plain or masked.
bool isTensor(mlir::Type type);
bool isMasked(mlir::Type type);

struct Inferred {
  /// By default a result is masked if any operand is.
  enum Masking { AsOperands, Masked, Plain };
  mlir::Type dtype;
  Indices shape;
  Masking masking = AsOperands;
};

class ShapeRule {
public:
  ShapeRule(Shapes &shapes, mlir::Operation *op) : shapes(shapes), op(op) {}

  /// A constraint on sizes, checked now if it can be and at run time otherwise. Each "{}" in
  /// `message` stands for the next of `values`. After a failure, later ones are not reported.
  void require(Condition condition, const llvm::Twine &message, llvm::ArrayRef<Index> values = {});
  /// Requires a == b, with both as the message's values, and gives the better known of the two.
  Index agree(Index a, Index b, const llvm::Twine &message);
  /// Requires that the product of `sizes`, each at most maxSize, is far from overflow.
  void requireCountable(llvm::StringRef what, llvm::ArrayRef<Index> sizes);
  void requireShape(llvm::StringRef what, llvm::ArrayRef<Index> expected,
                    llvm::ArrayRef<Index> given);
  void requireBroadcasts(llvm::StringRef what, llvm::ArrayRef<Index> from,
                         llvm::ArrayRef<Index> to);
  /// Requires that the two broadcast, and gives the shape to which they do.
  Indices broadcast(Indices a, Indices b, llvm::StringRef what = "shapes");
  bool hasFailed() const { return failed; }

  /// These fail after a diagnostic.
  mlir::FailureOr<int64_t> axis(int64_t axis, int64_t rank);
  mlir::FailureOr<llvm::SmallVector<int64_t>> distinctAxes(llvm::ArrayRef<int64_t> axes,
                                                           int64_t rank);
  /// The list `name`, which must have `count` entries, one for each `what`.
  mlir::FailureOr<Indices> list(llvm::StringRef name, llvm::ArrayRef<int64_t> numbers,
                                mlir::ValueRange values, int64_t count, llvm::StringRef what);

  Shapes &shapes;

private:
  mlir::Operation *op;
  bool failed = false;
};

inline int64_t positiveAxis(int64_t axis, int64_t rank) { return axis < 0 ? axis + rank : axis; }

/// "[{}, {}, {}]", for a message that shows a shape.
std::string shapePlaceholders(size_t rank);
/// Users' text, for a message of `require`.
std::string escapeBraces(llvm::StringRef text);

/// The result type that the operands imply. The op's own need not be right, except for the dtype
/// of `to`. Fails after a diagnostic.
mlir::FailureOr<mlir::ShapedType> inferType(TensorOp op);
/// Masked or not as `inferred` and the op's operands say.
mlir::ShapedType resultTypeOf(TensorOp op, const Inferred &inferred);
/// The result's shape, with what its declared type adds. Fails after a diagnostic.
mlir::FailureOr<Indices> declaredShape(TensorOp op, Shapes &shapes);
llvm::LogicalResult verifyByRule(mlir::Operation *op);
/// Fails, after a diagnostic about `what`, unless `type` is a tensor that Weft can hold.
llvm::LogicalResult verifyTensorType(mlir::Type type, const llvm::Twine &what,
                                     llvm::function_ref<mlir::InFlightDiagnostic()> emitError);
/// `dtype` with those sizes that are constant.
mlir::ShapedType tensorType(llvm::ArrayRef<Index> shape, mlir::Type dtype, bool masked = false);

} // namespace weft::ir
