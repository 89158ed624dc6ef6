// A nest's body for one vector of points.
#pragma once

#include "passes/cpu/vectorize/NestPlan.h"
#include "passes/cpu/vectorize/Scopes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace weft::ir {

class Accumulators;

/// Emits values on demand. Those that are the same in all lanes stay scalar.
class VectorBody {
public:
  /// `stages` lists the `nest.fold` and `nest.inside` ops that this body takes to be in range, in
  /// groups. The index of each depends on those of earlier groups alone.
  VectorBody(Builder &builder, const NestPlan &plan, Scopes &scopes,
             llvm::ArrayRef<llvm::SmallVector<mlir::Operation *>> stages);

  /// Whether every op of `stage` is in range in all lanes, given that the stages before it are.
  Condition emitIsInterior(llvm::ArrayRef<mlir::Operation *> stage);
  /// The checks, the stores and what is accumulated.
  void emitEffects(Accumulators &accumulators);

  Polynomial offsetOf(mlir::Operation *access) { return analysis.offsetOf(access); }
  /// Each lane's offset, for an access that is linear in the indices.
  Indices positionsOf(mlir::Operation *access);

private:
  /// Accesses that differ only by constant offsets.
  struct Group {
    mlir::Value base;
    Polynomial position;
    std::multimap<int64_t, mlir::Operation *> members;
  };

  void formGroups(llvm::ArrayRef<llvm::SmallVector<mlir::Operation *>> stages);
  bool varies(Axes axes) const { return axes & only(plan.vectorAxis); }
  mlir::VectorType vectorOf(mlir::Type element) const;

  /// A scalar or a vector, as `value` varies. An index must be an atom.
  mlir::Value get(mlir::Value value);
  mlir::Value getVector(mlir::Value value);
  mlir::Value splat(mlir::Value scalar, Axes axes);
  /// The value in lane 0, for a polynomial whose atoms, the vector axis aside, do not vary.
  Index firstLane(const Polynomial &polynomial);
  mlir::Value indexVector(const Polynomial &polynomial, mlir::Type integer);
  mlir::Value resized(mlir::Value integers, mlir::Type integer);
  /// The narrowest type that is sure to hold `index`, which may be far outside any tensor.
  mlir::Type typeToHold(const Polynomial &index);

  mlir::Value emitScalar(mlir::Operation *op);
  mlir::Value emitVector(mlir::Operation *op);
  /// Where each lane's element of the group lies, from the base that it returns.
  mlir::Value emitPositions(const Group &group, Indices &positions);
  void prefetchNextRows(const Group &group, mlir::Value base, Index position);
  /// For a group whose lanes lie `step` elements apart.
  void prefetchStreams(const Group &group, int64_t step);
  /// Empty unless the lanes' own indices count along one axis, whose stride is 1.
  llvm::SmallVector<mlir::Value> loadAlongRow(const Group &group, mlir::VectorType type,
                                              llvm::ArrayRef<int64_t> offsets);
  void emitLoads(const Group &group);
  /// Whether the group's vectors, of `bytes` each, may go round the caches.
  Condition mayStream(const Group &group, int64_t bytes);
  void storeWhole(const Group &group, mlir::Value vector, int64_t offset);
  void emitStores(const Group &group, bool isEmpty);

  /// Whether a condition holds in any lane, or in all.
  mlir::Value inLanes(mlir::vector::CombiningKind kind, mlir::Value condition);
  void emitRareChoices(mlir::arith::SelectOp choice);
  void emitChecks();
  /// Whether any guard is true in any lane. `isEmpty` below says that none is.
  Condition emitIsOccupied();
  mlir::Value writtenBy(mlir::Operation *effect, bool isEmpty);
  void emitWrites(Accumulators &accumulators, bool isEmpty);

  Builder &builder;
  const NestPlan &plan;
  Scopes &scopes;
  NestAnalysis analysis;
  /// What a lane of indices is.
  mlir::Type indexType;
  /// False for the border's body, which is too rare to prefetch for.
  bool hasInterior;
  std::vector<Group> groups;
  llvm::DenseMap<mlir::Operation *, size_t> groupOf;
};

/// The ops for which a version of the body without bounds logic is worth having, by stage.
llvm::SmallVector<llvm::SmallVector<mlir::Operation *>> findInteriorStages(const NestPlan &plan);

} // namespace weft::ir
