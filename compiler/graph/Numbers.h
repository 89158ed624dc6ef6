// A host's numbers as tensors of rank 0.
#pragma once

#include "weft/ops/Operand.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace weft::detail {

/// The dtype that holds the number as the host gave it.
DType exactDType(const Operand &number);

/// The dtype that PyTorch gives a number of that category: bool, i64, f32 or complex64.
DType defaultDType(const Operand &number);

/// 0 for bool, then integers, floats and complex numbers.
int categoryOf(DType dtype);

struct Literal {
  mlir::DenseElementsAttr value;
  /// Whether the number was neither rounded nor wrapped.
  bool isExact;
};

/// `element` is of the number's category, or a higher one.
Literal literal(const Operand &number, mlir::Type element);

} // namespace weft::detail
