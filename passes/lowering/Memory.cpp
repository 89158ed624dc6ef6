#include "passes/lowering/Memory.h"

#include "dialects/weft/DTypes.h"
#include "passes/lowering/Buffers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace weft::ir {

Value elementAt(Builder &builder, Type type, Value base, Index offset) {
  // The constant part goes last, where it becomes the instruction's displacement.
  Type element = getElementTypeOrSelf(type);
  int64_t constant = offset.key().second;
  if (Index variable = offset - constant; !variable.is(0)) {
    Value count = builder.pure<arith::IndexCastOp>(builder.getI64Type(), variable.value(builder));
    base = builder.pure<LLVM::GEPOp>(base.getType(), element, base, ValueRange(count));
  }
  return advance(builder, base, Index(constant) * bytesOf(element));
}

Value loadAt(Builder &builder, Type type, Value base, Index offset) {
  return LLVM::LoadOp::create(builder, type, elementAt(builder, type, base, offset),
                              /*alignment=*/1);
}

void storeAt(Builder &builder, Value value, Value base, Index offset) {
  LLVM::StoreOp::create(builder, value, elementAt(builder, value.getType(), base, offset),
                        /*alignment=*/1);
}

} // namespace weft::ir
