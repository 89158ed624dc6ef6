#include "passes/cpu/Totals.h"

#include "dialects/weft/Ops.h"
#include "passes/lowering/Memory.h"

using namespace mlir;

namespace weft::ir {

/// The dtype of `value`'s elements. Only the total's says whether integers have a sign.
static Type dtypeOf(nest::AccumulateOp op, Value value) {
  Type own = getElementTypeOrSelf(value);
  return own == Scalar::partType(op.getDtype()) ? op.getDtype() : own;
}

Value emitCombine(Builder &builder, nest::AccumulateOp op, Value a, Value b) {
  Type dtype = dtypeOf(op, a);
  return combine(static_cast<Combiner>(op.getCombiner()), {builder, dtype, a}, {builder, dtype, b})
      .value();
}

Value emitIdentity(Builder &builder, nest::AccumulateOp op) {
  return Scalar::constant(builder, dtypeOf(op, op.getValue()),
                          identityOf(static_cast<Combiner>(op.getCombiner())))
      .value();
}

void accumulateAt(Builder &builder, nest::AccumulateOp op, Value value, Index offset) {
  Type type = Scalar::partType(op.getDtype());
  bool isFloat = isa<FloatType>(type);
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    type = vector.clone(type);
  if (type != value.getType())
    value = isFloat ? builder.pure<arith::ExtFOp>(type, value)
                    : builder.pure<arith::ExtSIOp>(type, value);
  Value total = loadAt(builder, type, op.getBase(), offset);
  storeAt(builder, emitCombine(builder, op, total, value), op.getBase(), offset);
}

} // namespace weft::ir
