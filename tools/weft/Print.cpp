#include "Print.h"

#include "Elements.h"

#include <charconv>
#include <ostream>

namespace weft::cli {
namespace {

constexpr int64_t mostPrintedInFull = 1000;
constexpr int64_t printedAtEachEnd = 3;

/// The shortest text that reads back as the same f32 or f64.
std::string formatFloat(DType dtype, const char *address) {
  double value = loadFloat(dtype, address);
  char text[32];
  auto result = dtype == DType::F64
                    ? std::to_chars(text, std::end(text), value)
                    : std::to_chars(text, std::end(text), static_cast<float>(value));
  return {text, result.ptr};
}

std::string formatElement(DType dtype, const char *address) {
  switch (dtype) {
  case DType::Bool:
    return *address ? "true" : "false";
  case DType::I8:
    return std::to_string(load<int8_t>(address));
  case DType::I16:
    return std::to_string(load<int16_t>(address));
  case DType::I32:
    return std::to_string(load<int32_t>(address));
  case DType::I64:
    return std::to_string(load<int64_t>(address));
  case DType::U8:
    return std::to_string(load<uint8_t>(address));
  case DType::U16:
    return std::to_string(load<uint16_t>(address));
  case DType::U32:
    return std::to_string(load<uint32_t>(address));
  case DType::U64:
    return std::to_string(load<uint64_t>(address));
  case DType::Complex64:
  case DType::Complex128: {
    std::string imaginary = formatFloat(partOf(dtype), address + bytesOf(dtype) / 2);
    return formatFloat(partOf(dtype), address) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
  }
  default:
    return formatFloat(dtype, address);
  }
}

void printAxis(std::ostream &out, const Array &array, size_t axis, const char *address) {
  size_t rank = array.shape().size();
  if (axis == rank) {
    out << formatElement(array.dtype(), address);
    return;
  }
  int64_t size = array.shape()[axis], step = array.strides()[axis] * bytesOf(array.dtype());
  bool shorten = array.elementCount() > mostPrintedInFull && size > 2 * printedAtEachEnd;
  std::string separator = axis + 1 == rank ? ", " : ",\n" + std::string(axis + 1, ' ');
  out << '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i > 0)
      out << separator;
    if (shorten && i == printedAtEachEnd) {
      out << "..." << separator;
      i = size - printedAtEachEnd;
    }
    printAxis(out, array, axis + 1, address + i * step);
  }
  out << ']';
}

} // namespace

std::string formatShape(const Shape &shape) {
  std::string text;
  for (int64_t size : shape)
    text += (text.empty() ? "" : ", ") + (size == dynamic ? "?" : std::to_string(size));
  return "[" + text + "]";
}

std::string formatType(DType dtype, const Shape &shape) {
  return std::string(nameOf(dtype)) + formatShape(shape);
}

void printArray(std::ostream &out, const Array &array) {
  if (array.elementCount() == 0)
    out << "[]";
  else
    printAxis(out, array, 0, static_cast<const char *>(array.data()));
}

} // namespace weft::cli
