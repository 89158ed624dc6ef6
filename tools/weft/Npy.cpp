#include "Npy.h"

#include "Elements.h"
#include "Failure.h"
#include "Print.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>

namespace weft::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

/// In the order of DType. NumPy has no bf16: ml_dtypes saves it as two opaque bytes.
constexpr std::string_view typeCodes[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4",
                                          "u8", "f2", "V2", "f4", "f8", "c8", "c16"};

struct Header {
  DType dtype;
  bool bigEndian;
  bool fortranOrder;
  Shape shape;
};

/// The start of some bytes of a file, made safe for a terminal.
std::string excerpt(std::string_view bytes) {
  std::string text(bytes.substr(0, 24));
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "\"" + text + "\"";
}

/// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortranOrder;
    std::optional<Shape> shape;
    expect("{");
    parseList("}", [&] {
      std::string_view key = parseString();
      expect(":");
      if (key == "descr" && accept("["))
        fail("expected an array of numbers, got one of records");
      if (key == "descr")
        descr = parseString();
      else if (key == "fortran_order")
        fortranOrder = parseBool();
      else if (key == "shape")
        shape = parseShape();
      else
        fail("bad .npy header: expected descr, fortran_order or shape, got ", excerpt(key));
    });
    skipSpace();
    if (!rest.empty())
      unexpected("its end");
    if (!descr || !fortranOrder || !shape)
      fail("bad .npy header: expected all of descr, fortran_order and shape");
    return {dtypeOf(*descr), descr->starts_with('>'), *fortranOrder, *shape};
  }

private:
  static DType dtypeOf(std::string_view descr) {
    const auto *code = std::ranges::find(typeCodes, descr.substr(descr.find_first_of("<>|=") == 0));
    if (code == std::end(typeCodes))
      fail("expected a bool, integer, float or complex dtype that Weft has, got ", excerpt(descr));
    return static_cast<DType>(code - typeCodes);
  }

  [[noreturn]] void unexpected(std::string_view expected) {
    fail("bad .npy header: expected ", expected, ", got ", excerpt(rest));
  }

  void skipSpace() { rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size())); }

  bool accept(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      unexpected(excerpt(token));
  }

  template <typename ParseItem>
  void parseList(std::string_view close, ParseItem parseItem) {
    while (!accept(close)) {
      parseItem();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    std::string_view quote = accept("'") ? "'" : accept("\"") ? "\"" : "";
    size_t length = rest.find(quote);
    if (quote.empty() || length == std::string_view::npos)
      unexpected("a string");
    std::string_view text = rest.substr(0, length);
    rest.remove_prefix(length + 1);
    return text;
  }

  bool parseBool() {
    if (accept("True"))
      return true;
    if (!accept("False"))
      unexpected("True or False");
    return false;
  }

  Shape parseShape() {
    Shape shape;
    expect("(");
    parseList(")", [&] {
      int64_t size = 0;
      auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (error != std::errc() || size < 0)
        unexpected("a size from 0 to 2^63 - 1");
      rest.remove_prefix(end - rest.data());
      accept("L"); // Python 2 wrote it.
      shape.push_back(size);
    });
    return shape;
  }

  std::string_view rest;
};

std::string_view take(std::string_view &file, uint64_t bytes, std::string_view what) {
  if (file.size() < bytes)
    fail("the file is cut short: expected ", bytes, " bytes of ", what, ", got ", file.size());
  std::string_view taken = file.substr(0, bytes);
  file.remove_prefix(bytes);
  return taken;
}

Header takeHeader(std::string_view &file) {
  file.remove_prefix(npyMagic.size());
  std::string_view version = take(file, 2, ".npy version");
  int major = load<uint8_t>(&version[0]), minor = load<uint8_t>(&version[1]);
  if (major < 1 || major > 3 || minor != 0)
    fail("expected .npy version 1.0, 2.0 or 3.0, got ", major, ".", minor);
  std::string_view field = take(file, major == 1 ? 2 : 4, "header length");
  uint32_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  return HeaderParser(take(file, length, "header")).parse();
}

} // namespace

Array decodeNpy(std::string_view file) {
  Header header = takeHeader(file);
  std::string type = formatType(header.dtype, header.shape);
  // The file's length is checked first, so that a false header allocates nothing.
  int64_t bytes = bytesOf(header.dtype);
  for (int64_t size : header.shape)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      fail("expected an array of under 2^63 bytes, got ", type);
  std::string_view data = take(file, bytes, "data for " + type);
  if (!file.empty())
    fail("expected ", bytes, " bytes of data for ", type, ", got ", bytes + file.size());

  std::vector<int32_t> order(header.fortranOrder ? header.shape.size() : 0);
  std::iota(order.rbegin(), order.rend(), 0);
  Array array = orFail(Array::allocate(header.dtype, header.shape, order));
  char *begin = static_cast<char *>(array.data());
  char *end = std::ranges::copy(data, begin).out;
  if (header.bigEndian)
    for (int64_t width = bytesOf(partOf(header.dtype)); begin != end; begin += width)
      std::reverse(begin, begin + width);
  return array;
}

std::string encodeNpy(const Array &array) {
  int64_t element = bytesOf(array.dtype());
  std::string header = element == 1 ? "{'descr': '|" : "{'descr': '<";
  header += typeCodes[static_cast<int>(array.dtype())];
  header += "', 'fortran_order': False, 'shape': (";
  for (int64_t size : array.shape())
    header += std::to_string(size) + ", ";
  header += "), }";
  // The format asks that the data start at a multiple of 64 bytes, after a newline.
  std::string file = std::string(npyMagic) + std::string("\1\0\0\0", 4);
  header.append(63 - (file.size() + header.size()) % 64, ' ').push_back('\n');
  store(&file[file.size() - 2], static_cast<uint16_t>(header.size()));
  file += header;
  if (array.elementCount() > 0)
    file.append(static_cast<const char *>(inOrder(array).data()), array.elementCount() * element);
  return file;
}

} // namespace weft::cli
