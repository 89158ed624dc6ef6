#include "compiler/graph/Numbers.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;

namespace weft::detail {

template <typename T>
static bool holds(const Operand &number) {
  return std::holds_alternative<T>(number.value);
}

DType exactDType(const Operand &number) {
  return holds<bool>(number)       ? DType::Bool
         : holds<int64_t>(number)  ? DType::I64
         : holds<uint64_t>(number) ? DType::U64
         : holds<double>(number)   ? DType::F64
                                   : DType::Complex128;
}

DType defaultDType(const Operand &number) {
  switch (DType exact = exactDType(number)) {
  case DType::U64:
    return DType::I64;
  case DType::F64:
    return DType::F32;
  case DType::Complex128:
    return DType::Complex64;
  default:
    return exact;
  }
}

int categoryOf(DType dtype) {
  return dtype >= DType::Complex64 ? 3 : dtype >= DType::F16 ? 2 : dtype != DType::Bool;
}

static llvm::APSInt integerOf(const Operand &number) {
  if (holds<uint64_t>(number))
    return llvm::APSInt::getUnsigned(std::get<uint64_t>(number.value));
  return llvm::APSInt::get(holds<bool>(number) ? std::get<bool>(number.value)
                                               : std::get<int64_t>(number.value));
}

/// Rounds a real number once. Clears `isExact` if that changes it.
static APFloat floatOf(const Operand &number, FloatType type, bool &isExact) {
  APFloat value(type.getFloatSemantics());
  bool changed = false;
  if (holds<double>(number)) {
    value = APFloat(std::get<double>(number.value));
    value.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven, &changed);
  } else {
    llvm::APSInt integer = integerOf(number);
    changed = value.convertFromAPInt(integer, integer.isSigned(), APFloat::rmNearestTiesToEven) !=
              APFloat::opOK;
  }
  isExact &= !changed;
  return value;
}

Literal literal(const Operand &number, Type element) {
  auto type = RankedTensorType::get({}, element);
  if (auto integerType = dyn_cast<IntegerType>(element)) {
    llvm::APSInt wide = integerOf(number);
    llvm::APSInt narrow = wide.extOrTrunc(integerType.getWidth());
    narrow.setIsUnsigned(integerType.isUnsigned() || integerType.getWidth() == 1);
    return {DenseElementsAttr::get(type, ArrayRef<APInt>(narrow)),
            llvm::APSInt::isSameValue(wide, narrow)};
  }
  bool isExact = true;
  if (auto floatType = dyn_cast<FloatType>(element)) {
    APFloat value = floatOf(number, floatType, isExact);
    return {DenseElementsAttr::get(type, value), isExact};
  }
  auto part = cast<FloatType>(cast<ComplexType>(element).getElementType());
  const auto *parts = std::get_if<std::complex<double>>(&number.value);
  std::complex<APFloat> value(floatOf(parts ? parts->real() : number, part, isExact),
                              floatOf(parts ? parts->imag() : 0.0, part, isExact));
  return {DenseElementsAttr::get(type, ArrayRef(value)), isExact};
}

} // namespace weft::detail
