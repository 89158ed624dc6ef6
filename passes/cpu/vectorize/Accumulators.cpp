#include "passes/cpu/vectorize/Accumulators.h"

#include "passes/cpu/Totals.h"

using namespace mlir;

namespace weft::ir {

Accumulators::Accumulators(Builder &builder, const NestPlan &plan, VectorBody &body)
    : builder(builder), plan(plan), body(body) {
  nest::ForEachOp nest = plan.nest;
  std::map<std::pair<const void *, Polynomial>, size_t> numbers;
  for (nest::AccumulateOp op : nest.getOps<nest::AccumulateOp>()) {
    auto [entry, isNew] = numbers.try_emplace(
        {op.getBase().getAsOpaquePointer(), body.offsetOf(op)}, registers.size());
    registerOf[op] = entry->second;
    if (!isNew)
      continue;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(nest->getParentOfType<nest::LaunchOp>().getBody());
    auto type = VectorType::get({plan.lanes}, op.getValue().getType());
    Value address = LLVM::AllocaOp::create(builder, op.getBase().getType(), type,
                                           builder.integer(builder.getI64Type(), 1));
    registers.push_back(
        {op, address, builder.pure<vector::BroadcastOp>(type, emitIdentity(builder, op))});
  }
}

Value Accumulators::read(const Register &own) {
  return LLVM::LoadOp::create(builder, own.identity.getType(), own.address);
}

Value Accumulators::withoutRepeats(const Register &own, Value vector) {
  nest::Combiner combiner = nest::AccumulateOp(own.op).getCombiner();
  if (!freshLanes || combiner == nest::Combiner::Max || combiner == nest::Combiner::Min)
    return vector;
  return builder.pure<arith::SelectOp>(freshLanes, vector, own.identity);
}

void Accumulators::add(nest::AccumulateOp op, Value vector) {
  const Register &own = registers[registerOf.at(op)];
  if (plan.combinesLanes)
    vector = withoutRepeats(own, vector);
  LLVM::StoreOp::create(builder, emitCombine(builder, op, read(own), vector), own.address);
}

void Accumulators::flush(const Register &own) {
  Value vector = read(own);
  Indices positions = body.positionsOf(own.op);
  if (plan.combinesLanes) {
    for (int64_t half = plan.lanes / 2; half > 0; half /= 2) {
      auto part = [&](int64_t first) -> Value {
        return vector::ShuffleOp::create(builder, vector, vector,
                                         llvm::to_vector(llvm::seq(first, first + half)));
      };
      Value low = part(0);
      vector = emitCombine(builder, own.op, low, part(half));
    }
    positions.truncate(1);
  } else {
    vector = withoutRepeats(own, vector);
    if (plan.lanes > 1 && (positions[1] - positions[0]).is(1))
      return accumulateAt(builder, own.op, vector, positions[0]);
  }
  for (auto [lane, position] : llvm::enumerate(positions))
    accumulateAt(builder, own.op, builder.pure<vector::ExtractOp>(vector, lane), position);
}

void Accumulators::run(function_ref<void()> adding) {
  for (const Register &own : registers)
    LLVM::StoreOp::create(builder, own.identity, own.address);
  adding();
  for (const Register &own : registers)
    flush(own);
}

} // namespace weft::ir
