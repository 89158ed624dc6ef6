#include "compiler/reference/Tensor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cstring>

namespace weft::reference {

Tensor::Tensor(DType dtype, Shape shape)
    : type(dtype), sizes(std::move(shape)), strides(sizes.size()) {
  uint64_t count = 1;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = llvm::is_contained(sizes, 0) ? 0 : static_cast<int64_t>(count);
    count = llvm::SaturatingMultiply<uint64_t>(count, sizes[axis]);
  }
  if (count > reals.max_size())
    throw std::bad_alloc();
  reals.resize(count);
  imags.resize(isComplex(type) ? count : 0);
  bits.resize(isInteger(type) ? count : 0);
}

template <typename T>
static T load(const char *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

static double decodeF16(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

static Element decode(DType dtype, const char *bytes) {
  switch (dtype) {
  case DType::F16:
    return {.real = decodeF16(load<uint16_t>(bytes))};
  case DType::BF16:
    return {.real = std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16)};
  case DType::F32:
    return {.real = load<float>(bytes)};
  case DType::F64:
    return {.real = load<double>(bytes)};
  case DType::Complex64:
    return {.real = load<float>(bytes), .imag = load<float>(bytes + 4)};
  case DType::Complex128:
    return {.real = load<double>(bytes), .imag = load<double>(bytes + 8)};
  default:
    static_assert(std::endian::native == std::endian::little);
    uint64_t lowBits = 0;
    std::memcpy(&lowBits, bytes, bytesOf(dtype));
    return fromNumber(dtype, Integer(lowBits));
  }
}

Tensor::Tensor(const Array &array) : Tensor(array.dtype(), array.shape()) {
  const char *bytes = static_cast<const char *>(array.data());
  for (int64_t offset = 0, step = bytesOf(type); offset < count(); ++offset)
    set(offset, decode(type, bytes + offset * step));
}

Tensor Tensor::generate(DType dtype, Shape shape,
                        llvm::function_ref<Element(const Index &)> element) {
  Tensor result(dtype, std::move(shape));
  int64_t offset = 0;
  forEachIndex(result.shape(), [&](const Index &index) { result.set(offset++, element(index)); });
  return result;
}

Tensor Tensor::map(DType dtype, llvm::function_ref<Element(const Element &)> function) const {
  Tensor result(dtype, sizes);
  for (int64_t offset = 0; offset < count(); ++offset)
    result.set(offset, function((*this)[offset]));
  return result;
}

void Tensor::set(int64_t offset, const Element &given) {
  if (given.validity != Validity::Valid)
    validities.resize(reals.size(), Validity::Valid);
  if (!validities.empty())
    validities[offset] = given.validity;
  Element element = given.validity == Validity::Masked ? Element() : given;
  reals[offset] = element.real;
  if (isComplex(type))
    imags[offset] = element.imag;
  else if (isInteger(type))
    bits[offset] = static_cast<uint64_t>(element.integer);
  if (element.bound != 0)
    bounds.resize(reals.size());
  if (!bounds.empty())
    bounds[offset] = element.bound;
}

void forEachIndex(llvm::ArrayRef<int64_t> shape, llvm::function_ref<void(const Index &)> visit) {
  if (llvm::is_contained(shape, 0))
    return;
  Index index(shape.size(), 0);
  for (int64_t axis = 0; axis >= 0;) {
    visit(index);
    for (axis = std::ssize(shape) - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis)
      index[axis] = 0;
  }
}

} // namespace weft::reference
