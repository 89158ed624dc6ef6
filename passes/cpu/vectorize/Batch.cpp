#include "passes/cpu/vectorize/Batch.h"

#include "passes/lowering/Buffers.h"
#include "passes/lowering/Memory.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace weft::ir {

/// The ops that a batch must save in each step, beyond a store and a load for each result.
static constexpr int64_t leastSaved = 10;
static constexpr int64_t leastSteps = 8;

std::optional<Batch> Batch::of(const NestPlan &plan, const CpuTarget &target) {
  Batch batch;
  batch.nest = plan.nest;
  Axes inner = only(plan.vectorAxis) | (plan.reuseAxis ? only(*plan.reuseAxis) : 0);
  Axes outer = (only(batch.nest.getExtents().size()) - 1) & ~inner;
  if (outer == 0 || !batch.nest.getNarrow())
    return std::nullopt;
  batch.axis = llvm::Log2_64(outer);
  int64_t usual = batch.nest.getUsual()[batch.axis];
  batch.steps = target.vectorBits / 32;
  if (usual >= 0 && usual < leastSteps)
    return std::nullopt;
  if (usual >= 0)
    batch.steps = std::min<int64_t>(batch.steps, llvm::bit_floor<uint64_t>(usual));

  NestAnalysis analysis(plan.nest);
  auto isBatched = [&](Value value) {
    Axes axes = analysis.axesOf(value);
    return value.getDefiningOp() && (axes & only(batch.axis)) && !(axes & inner);
  };
  int64_t saved = 0;
  for (Operation *op : analysis.neededOps()) {
    if (op->getNumResults() == 1 && isBatched(op->getResult(0)))
      ++saved;
    else
      batch.results.insert_range(llvm::filter_to_vector(analysis.inputsOf(op), isBatched));
  }
  for (Value result : batch.results)
    batch.resultAxes.push_back(analysis.axesOf(result));
  return saved - std::ssize(batch.results) >= leastSaved ? std::optional(batch) : std::nullopt;
}

/// A bool and an index are kept in 32 bits.
static Type storedType(Type type) {
  return type.isIndex() || type.isInteger(1) ? IntegerType::get(type.getContext(), 32) : type;
}

nest::ForEachOp Batch::emitNest(Builder &builder, const Scopes &scopes, Index start) {
  OpBuilder::InsertionGuard guard(builder);
  Index extent(builder, nest.getExtents()[axis]);
  // The last batch moves back. If the axis may be shorter than one, it repeats the last step.
  first = isLong() ? min(start, extent - steps) : start;
  auto ahead = nest::ForEachOp::create(builder, Index(steps).value(builder), steps, steps,
                                       /*narrow=*/true, /*scalar=*/false, IntegerAttr());
  builder.setInsertionPointToStart(ahead->getParentOfType<nest::LaunchOp>().getBody());
  memory = LLVM::AllocaOp::create(builder, LLVM::LLVMPointerType::get(builder.getContext()),
                                  VectorType::get({steps}, builder.getI64Type()),
                                  builder.integer(builder.getI64Type(), std::ssize(results)));
  auto arrays = llvm::map_to_vector(llvm::seq(results.size()), [&](size_t number) {
    return advance(builder, memory, offsetOf(number));
  });

  Value step =
      builder.createBlock(&ahead.getRegion())->addArgument(builder.getIndexType(), ahead.getLoc());
  Value position = (first + Index(builder, step)).value(builder);
  if (!isLong())
    position = builder.pure<nest::FoldOp>(position.getType(), position, extent.value(builder),
                                          nest::Edge::Clamp);
  // What depends on the inner loops is copied too, and is left unused.
  IRMapping mapping;
  for (BlockArgument own : nest.getBody()->getArguments())
    mapping.map(own, own.getArgNumber() == axis
                         ? position
                         : scopes.position(own.getArgNumber()).value(builder));
  for (Operation &op : *nest.getBody())
    if (op.getNumResults() == 1)
      builder.clone(op, mapping);
  for (auto [result, array] : llvm::zip_equal(results, arrays)) {
    Value value = mapping.lookup(result);
    Type type = storedType(value.getType());
    if (value.getType().isIndex())
      value = arith::IndexCastOp::create(builder, type, value);
    else if (type != value.getType())
      value = arith::ExtUIOp::create(builder, type, value);
    nest::StoreOp::create(builder, value, array, step);
  }
  return ahead;
}

void Batch::recall(Builder &builder, Scopes &scopes) const {
  for (auto [number, result, axes] : llvm::enumerate(results, resultAxes)) {
    Type type = result.getType();
    Value own = elementAt(builder, storedType(type), memory, scopes.position(axis) - first);
    Value value = loadAt(builder, storedType(type), advance(builder, own, offsetOf(number)), 0);
    if (type.isIndex())
      value = arith::IndexCastOp::create(builder, type, value);
    else if (type != value.getType())
      value = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, value,
                                    builder.integer(value.getType(), 0));
    scopes.remember(result, axes, value);
  }
}

} // namespace weft::ir
