#include "passes/lowering/Loops.h"

#include "dialects/nest/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace weft::ir {

void emitIf(Builder &builder, Condition condition, function_ref<void()> body,
            function_ref<void()> otherwise) {
  if (condition.isTrue() || condition.isFalse()) {
    if (function_ref<void()> taken = condition.isTrue() ? body : otherwise)
      taken();
    return;
  }
  auto branch = scf::IfOp::create(builder, condition.value(builder), static_cast<bool>(otherwise));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(branch.thenYield());
  body();
  if (otherwise) {
    builder.setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

void emitFor(Builder &builder, Index start, Index stop, int64_t step,
             function_ref<void(Index)> body) {
  if (auto length = (stop - start).constant(); length && *length > 0 && *length <= step)
    return body(start);
  SmallVector<Value> bounds = valuesOf(builder, {start, stop, step});
  auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2]);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(loop.getBody()->getTerminator());
  body({builder, loop.getInductionVar()});
}

SmallVector<Value> partsOf(ArrayRef<Scalar> scalars) {
  SmallVector<Value> parts;
  for (Scalar scalar : scalars)
    parts.append(scalar.parts());
  return parts;
}

Scalars fromParts(ValueRange parts, ArrayRef<Scalar> like) {
  auto next = parts.begin();
  return llvm::map_to_vector(like, [&](Scalar own) {
    Value first = *next++;
    return Scalar(own.builder(), own.dtype(), first, own.imaginary() ? *next++ : Value());
  });
}

Scalars emitChoice(Builder &builder, Condition condition, function_ref<Scalars()> body,
                   ArrayRef<Scalar> otherwise) {
  if (condition.isTrue() || condition.isFalse())
    return condition.isTrue() ? body() : Scalars(otherwise);
  SmallVector<Value> parts = partsOf(otherwise);
  auto branch = scf::IfOp::create(builder, ValueRange(parts).getTypes(), condition.value(builder),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, partsOf(body()));
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, parts);
  return fromParts(branch.getResults(), otherwise);
}

Scalars emitSteps(Builder &builder, Index count, ArrayRef<Scalar> carried,
                  function_ref<Scalars(Index, Scalars)> body) {
  if (count.is(0) || count.is(1))
    return count.is(0) ? Scalars(carried) : body(0, Scalars(carried));
  SmallVector<Value> bounds = valuesOf(builder, {0, count, 1});
  auto loop = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], partsOf(carried),
                                 [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  Scalars next =
      body({builder, loop.getInductionVar()}, fromParts(loop.getRegionIterArgs(), carried));
  scf::YieldOp::create(builder, partsOf(next));
  return fromParts(loop.getResults(), carried);
}

Scalars emitUntilZero(Builder &builder, ArrayRef<Scalar> carried,
                      function_ref<Scalars(Scalars)> body) {
  SmallVector<Value> parts = partsOf(carried);
  auto loop = scf::WhileOp::create(builder, TypeRange(ValueRange(parts)), parts, nullptr, nullptr);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(builder,
                           (fromParts(loop.getBeforeArguments(), carried).back() != 0).value(),
                           loop.getBeforeArguments());
  builder.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(builder, partsOf(body(fromParts(loop.getAfterArguments(), carried))));
  return fromParts(loop.getResults(), carried);
}

static void emitLoopsFrom(Builder &builder, ArrayRef<Index> extents, Indices &at,
                          function_ref<void(ArrayRef<Index>)> body) {
  if (at.size() == extents.size())
    return body(at);
  emitFor(builder, 0, extents[at.size()], 1, [&](Index index) {
    at.push_back(index);
    emitLoopsFrom(builder, extents, at, body);
    at.pop_back();
  });
}

void emitLoops(Builder &builder, ArrayRef<Index> extents,
               function_ref<void(ArrayRef<Index>)> body) {
  Indices at;
  emitLoopsFrom(builder, extents, at, body);
}

Operation *emitTasks(Builder &builder, ArrayRef<Index> counts,
                     function_ref<void(ArrayRef<Index>, Value)> body) {
  auto launch = nest::LaunchOp::create(builder, product(counts).value(builder));
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(
      &launch.getRegion(), {},
      {builder.getIndexType(), LLVM::LLVMPointerType::get(builder.getContext())},
      {builder.getLoc(), builder.getLoc()});
  body(delinearize({builder, block->getArgument(0)}, counts), block->getArgument(1));
  return launch;
}

} // namespace weft::ir
