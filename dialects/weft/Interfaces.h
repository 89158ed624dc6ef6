// The vocabulary in which maps and anchors describe themselves.
#pragma once

#include "dialects/weft/Devices.h"
#include "dialects/weft/Expander.h"
#include "dialects/weft/ShapeRule.h"

#include "mlir/IR/OpDefinition.h"

#include "llvm/ADT/SetVector.h"

namespace weft::ir {

/// How a tensor's axes lie in memory.
struct Order {
  /// Outermost first.
  llvm::SmallVector<int64_t> axes;
  /// Whether the user asked for it, so that the graph's outputs should keep it.
  bool isRequested = false;

  static Order rowMajor(int64_t rank);
  static Order channelsLast(int64_t rank);
};

using OrderOf = llvm::function_ref<Order(mlir::Value)>;

/// The order of the first operand, or for an elementwise op, of the first that is least broadcast.
/// Data goes before a mask.
Order inheritedOrder(mlir::Operation *op, OrderOf orderOf);

/// How a map reads one operand, which decides whether the operand's producer is inlined.
struct Footprint {
  /// How often, on average, each element of the operand would be computed.
  double repeats = 1;
  /// How many elements of the operand one element of the result reads.
  int reads = 1;
  /// Set if each element is read exactly once, with the operand's axis `i` at the index of the
  /// result's axis `axes[i]`. An axis of size 1 may have -1 instead.
  std::optional<llvm::SmallVector<int64_t>> axes;
  /// The same where every element is read, but not one for one. An axis that takes no index of the
  /// result has -1.
  std::optional<llvm::SmallVector<int64_t>> follows;

  /// `axes` or `follows`, whichever is set.
  const std::optional<llvm::SmallVector<int64_t>> &followed() const {
    return axes ? axes : follows;
  }

  static Footprint identity(int64_t rank);
  /// `reads` elements of a tensor of shape `from`, for each element of one of shape `to`.
  static Footprint spread(int reads, llvm::ArrayRef<Index> from, llvm::ArrayRef<Index> to);
};

enum class AnchorRead {
  Inlined, ///< Each element once, where it is needed.
  Swept,   ///< Every element, a tile at a time, with scratch.
  Staged,  ///< The elements that it needs, a tile at a time, with scratch.
  Stored,  ///< From memory.
};

/// How an index outside an axis is brought inside.
enum class Edge { Clamp, Reflect, Symmetric, Wrap };

/// Where a sampler reads along one axis.
struct Tap {
  /// Always inside the axis.
  Index index;
  /// False for a tap that is dropped.
  Condition isKept = true;
  /// Empty for an axis's only tap.
  std::optional<Scalar> weight;
};

struct AxisTaps {
  int64_t axis;
  llvm::SmallVector<Tap, 4> taps;
};

/// What a map's `element` reads from. Every index given to `element` must be in range.
class ElementSource {
public:
  explicit ElementSource(Shapes &shapes) : shapes(shapes), builder(*shapes.builder()) {}
  virtual ~ElementSource() = default;

  virtual Scalar element(mlir::Value tensor, llvm::ArrayRef<Index> at) = 0;
  /// The element at `at` of `tensor` broadcast to `shape`.
  Scalar broadcastElement(mlir::Value tensor, llvm::ArrayRef<Index> shape,
                          llvm::ArrayRef<Index> at);
  /// Fails the call, with the message of the `weft.check`, unless `holds`.
  virtual void expect(Scalar holds, mlir::Operation *check) = 0;

  /// Bounds logic goes through these two, so that a target can drop it in the interior.
  virtual Index fold(Index index, Index size, Edge edge) = 0;
  virtual Condition inside(Index index, Index size) = 0;

  /// `compute()` where `condition` holds, and `otherwise` elsewhere. `compute` may run where it
  /// does not hold, but not if a tensor that it reads is empty.
  virtual Scalar when(Condition condition, llvm::function_ref<Scalar()> compute,
                      Scalar otherwise) = 0;

  Shapes &shapes;
  Builder &builder;
};

/// What a reduction takes and gives.
struct ReductionRule {
  /// `Wide` widens integers. `Float` makes them f32, and `Real` also makes complex numbers real.
  enum Gives { Same, Wide, Float, Real, Bool, Position };
  Gives gives = Same;
  bool takesComplex = true;
  /// Whether an empty slice of a plain tensor has a result.
  bool takesEmpty = true;
  bool isOfMatrices = false;
};

mlir::FailureOr<Inferred> inferReduction(mlir::Operation *op,
                                         std::optional<llvm::ArrayRef<int64_t>> given, bool keepdim,
                                         ReductionRule reduction, ShapeRule &rule);
/// The axes of a reduction that is valid, counted from the first.
llvm::SmallVector<int64_t> reducedAxes(std::optional<llvm::ArrayRef<int64_t>> given, int64_t rank,
                                       bool isOfMatrices);

/// For an operand that broadcasts to the result.
Footprint broadcastFootprint(mlir::OpOperand &operand, Shapes &shapes);

/// The op's first operand if it has the result's type, so that a folder may return it, or null.
mlir::OpFoldResult inputIfSameType(mlir::Operation *op);

template <typename Op>
class Elementwise : public mlir::OpTrait::TraitBase<Op, Elementwise> {};

/// Only renames elements: a framework would not copy them either.
template <typename Op>
class View : public mlir::OpTrait::TraitBase<Op, View> {};

/// Made by passes. A user's graph may not hold it.
template <typename Op>
class Internal : public mlir::OpTrait::TraitBase<Op, Internal> {};

} // namespace weft::ir

#include "dialects/weft/Interfaces.h.inc"
