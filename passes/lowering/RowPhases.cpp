#include "passes/lowering/RowPhases.h"

#include "dialects/weft/DTypes.h"

using namespace mlir;

namespace weft::ir {

RowPhases::RowPhases(ArrayRef<KernelOp> kernels, Shapes &shapes) {
  for (KernelOp kernel : kernels) {
    members.push_back({kernel, dyn_cast_or_null<ReduceOp>(kernel.anchor(shapes).getOperation())});
    // A count says little about how the data lies.
    if (ReduceOp own = members.back().reduce;
        own && (!first || first.getType().getElementType().isInteger()))
      first = own;
  }
  assignPhases();
}

/// The last phase that stores something from which `value` is computed, or 0.
int RowPhases::latestPhase(Value value, DenseSet<Value> &seen) const {
  for (const Member &member : members)
    if (value.getDefiningOp() == member.kernel)
      return member.phase;
  Operation *op = value.getDefiningOp();
  if (!op || !isa<KernelOp>(op->getParentOp()) || !seen.insert(value).second)
    return 0;
  int latest = 0;
  for (Value operand : op->getOperands())
    latest = std::max(latest, latestPhase(operand, seen));
  return latest;
}

void RowPhases::assignPhases() {
  auto after = [&](Value value, int parity) {
    DenseSet<Value> seen;
    int latest = latestPhase(value, seen);
    return latest + (latest + parity) % 2;
  };
  for (Member &member : members) {
    ArrayRef<int64_t> rows = member.kernel.getRows().value();
    bool isWhole = llvm::any_of(first.getAxes(), [&](int64_t axis) { return rows[axis] >= 0; });
    if (member.reduce)
      member.sweep = after(member.reduce, 0);
    member.phase = std::max(after(member.kernel.root(), isWhole ? 0 : 1), member.sweep + 1);
    phases = std::max(phases, member.phase + 1);
  }
}

Scalar RowPhases::isNeeded(ArrayRef<Member> swept, ElementSource &source, ArrayRef<Index> at) {
  Scalar any(source.builder, false);
  for (Member member : swept)
    any = any |
          source.broadcastElement(member.reduce.getNeeded(), source.shapes.of(member.reduce), at);
  return any;
}

Type longTotalType(ReduceOp reduce) {
  Type dtype = reduce.getType().getElementType();
  if (isa<IntegerType>(dtype) || reduce.getCombiner() != Combiner::Add)
    return dtype;
  return promote(dtype, Float64Type::get(dtype.getContext()));
}

} // namespace weft::ir
