#include "Print.h"

#include "Elements.h"

#include <charconv>
#include <cmath>
#include <functional>
#include <ostream>

namespace weft::cli {
namespace {

constexpr int64_t mostPrintedInFull = 1000;
constexpr int64_t printedAtEachEnd = 3;

/// The shortest text that reads back as the same f32 or f64.
std::string shortest(DType dtype, const char *address) {
  double value = loadFloat(dtype, address);
  char text[32];
  auto result = dtype == DType::F64
                    ? std::to_chars(text, std::end(text), value)
                    : std::to_chars(text, std::end(text), static_cast<float>(value));
  return {text, result.ptr};
}

std::string withFourDecimals(DType dtype, const char *address) {
  double value = loadFloat(dtype, address), size = std::abs(value);
  auto format = size == 0 || (size >= 1e-4 && size < 1e8) ? std::chars_format::fixed
                                                          : std::chars_format::scientific;
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, format, 4).ptr};
}

const char *addressOf(const Array &array, const Shape &index) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis)
    offset += index[axis] * array.strides()[axis];
  return static_cast<const char *>(array.data()) + offset * bytesOf(array.dtype());
}

std::string formatElement(const Array &array, const Shape &index,
                          std::string (*formatFloat)(DType, const char *)) {
  DType dtype = array.dtype();
  const char *address = addressOf(array, index);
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

/// Prints the part of `array` whose indices begin with `index`.
void printPart(std::ostream &out, const Array &array, Shape index,
               const std::function<std::string(const Shape &)> &textAt) {
  size_t rank = array.shape().size(), axis = index.size();
  if (array.elementCount() == 0 || axis == rank) {
    out << (axis == rank ? textAt(index) : "[]");
    return;
  }
  int64_t size = array.shape()[axis];
  index.push_back(0);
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
    index.back() = i;
    printPart(out, array, index, textAt);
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
  printPart(out, array, {},
            [&](const Shape &index) { return formatElement(array, index, shortest); });
}

void printMasked(std::ostream &out, const Array &data, const Array &mask) {
  printPart(out, data, {}, [&](const Shape &index) {
    return *addressOf(mask, index) ? formatElement(data, index, withFourDecimals) : "--";
  });
}

} // namespace weft::cli
