#include "dialects/weft/DTypes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeRange.h"

using namespace mlir;

namespace weft::ir {

Type typeOf(MLIRContext *context, weft_dtype dtype) {
  mlir::Builder types(context);
  switch (dtype) {
  case WEFT_BOOL:
    return types.getI1Type();
  case WEFT_I8:
  case WEFT_I16:
  case WEFT_I32:
  case WEFT_I64:
    return types.getIntegerType(8U << (dtype - WEFT_I8));
  case WEFT_U8:
  case WEFT_U16:
  case WEFT_U32:
  case WEFT_U64:
    return types.getIntegerType(8U << (dtype - WEFT_U8), /*isSigned=*/false);
  case WEFT_F16:
    return types.getF16Type();
  case WEFT_BF16:
    return types.getBF16Type();
  case WEFT_F32:
    return types.getF32Type();
  case WEFT_F64:
    return types.getF64Type();
  case WEFT_COMPLEX64:
    return ComplexType::get(types.getF32Type());
  case WEFT_COMPLEX128:
    return ComplexType::get(types.getF64Type());
  }
  return {};
}

std::optional<weft_dtype> dtypeOf(Type element) {
  for (int code = WEFT_BOOL; code <= WEFT_COMPLEX128; ++code)
    if (typeOf(element.getContext(), static_cast<weft_dtype>(code)) == element)
      return static_cast<weft_dtype>(code);
  return std::nullopt;
}

int64_t bytesOf(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * bytesOf(complex.getElementType());
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

namespace {
enum Category { Bool, Integer, Float, Complex };
} // namespace

static Category categoryOf(Type type) {
  if (isa<IntegerType>(type))
    return type.isInteger(1) ? Bool : Integer;
  return isa<FloatType>(type) ? Float : Complex;
}

static Type realOf(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  return complex ? complex.getElementType() : type;
}

bool holdsExactly(Type wide, Type narrow) {
  if (wide == narrow || categoryOf(narrow) == Bool)
    return true;
  if (categoryOf(wide) < categoryOf(narrow))
    return false;
  wide = realOf(wide);
  narrow = realOf(narrow);
  unsigned width = narrow.getIntOrFloatBitWidth();
  if (auto real = dyn_cast<FloatType>(wide); real && categoryOf(narrow) == Integer)
    return real.getFPMantissaWidth() >= width;
  return wide == narrow || (wide.getIntOrFloatBitWidth() > width &&
                            (!wide.isUnsignedInteger() || narrow.isUnsignedInteger()));
}

Type promote(Type a, Type b) {
  if (categoryOf(a) < categoryOf(b))
    std::swap(a, b);
  if (categoryOf(a) != categoryOf(b) && categoryOf(b) <= Integer)
    return a;
  Type best;
  for (int code = WEFT_BOOL; code <= WEFT_COMPLEX128; ++code) {
    Type candidate = typeOf(a.getContext(), static_cast<weft_dtype>(code));
    if (categoryOf(candidate) == categoryOf(a) && holdsExactly(candidate, a) &&
        holdsExactly(candidate, b) && (!best || bytesOf(candidate) < bytesOf(best)))
      best = candidate;
  }
  return best;
}

Type commonType(TypeRange tensors) {
  Type ofTensors, ofScalars;
  for (Type type : tensors) {
    auto tensor = cast<ShapedType>(type);
    Type &common = tensor.getRank() == 0 ? ofScalars : ofTensors;
    common = common ? promote(common, tensor.getElementType()) : tensor.getElementType();
    if (!common)
      return {};
  }
  if (!ofTensors || !ofScalars)
    return ofTensors ? ofTensors : ofScalars;
  if (categoryOf(ofScalars) <= categoryOf(ofTensors))
    return ofTensors;
  // A complex scalar makes a float tensor complex, and leaves its precision alone.
  if (categoryOf(ofTensors) == Float)
    return promote(ofTensors, typeOf(ofTensors.getContext(), WEFT_COMPLEX64));
  return ofScalars;
}

} // namespace weft::ir
