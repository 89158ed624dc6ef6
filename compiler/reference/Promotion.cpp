#include "compiler/reference/Promotion.h"

namespace weft::reference {

static int category(DType dtype) {
  return isComplex(dtype) ? 3 : isFloat(dtype) ? 2 : dtype != DType::Bool;
}

/// Whether `wide` can stand for `narrow`. Any float stands for any integer.
static bool covers(DType wide, DType narrow) {
  if (wide == narrow || (isInteger(narrow) && category(wide) > category(narrow)))
    return true;
  if (category(wide) < category(narrow) || (isSigned(narrow) && !isSigned(wide)))
    return false;
  return partOf(wide) == narrow || bytesOf(partOf(wide)) > bytesOf(partOf(narrow));
}

/// The narrowest dtype, of the lowest category, that covers both.
static DType promote(DType a, DType b) {
  using enum DType;
  for (DType dtype : {Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, Complex64})
    if (covers(dtype, a) && covers(dtype, b))
      return dtype;
  return Complex128;
}

DType commonDType(const Tensor &x, const Tensor &y) {
  if ((x.rank() == 0) == (y.rank() == 0))
    return promote(x.dtype(), y.dtype());
  DType tensor = (x.rank() == 0 ? y : x).dtype(), scalar = (x.rank() == 0 ? x : y).dtype();
  if (category(scalar) <= category(tensor))
    return tensor;
  return isFloat(tensor) ? promote(tensor, DType::Complex64) : scalar;
}

} // namespace weft::reference
