#include "Codecs.h"
#include "Failure.h"

#include <png.h>

#include <cstring>

namespace weft::cli {
namespace {

[[noreturn]] void onError(png_structp, png_const_charp message) { fail("bad PNG: ", message); }

/// libpng warns only of what does not change the samples, such as a bad colour profile.
void onWarning(png_structp, png_const_charp) {}

class Session {
public:
  enum Direction { Read, Write };

  explicit Session(Direction direction) : direction(direction) {
    auto *create = direction == Read ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, nullptr, onError, onWarning);
    info = png_create_info_struct(png);
    if (!info)
      throw std::bad_alloc();
  }
  Session(const Session &) = delete;
  ~Session() {
    if (direction == Read)
      png_destroy_read_struct(&png, &info, nullptr);
    else
      png_destroy_write_struct(&png, &info);
  }

  png_structp png;
  png_infop info;

private:
  Direction direction;
};

void readBytes(png_structp png, png_bytep target, size_t count) {
  auto &rest = *static_cast<std::string_view *>(png_get_io_ptr(png));
  if (rest.size() < count)
    fail("the file is cut short: expected more PNG data");
  std::memcpy(target, rest.data(), count);
  rest.remove_prefix(count);
}

void writeBytes(png_structp png, png_bytep source, size_t count) {
  static_cast<std::string *>(png_get_io_ptr(png))->append(source, source + count);
}

std::vector<png_bytep> rowsOf(const Array &pixels) {
  std::vector<png_bytep> rows(pixels.shape()[0]);
  int64_t rowBytes = pixels.strides()[0] * bytesOf(pixels.dtype());
  for (size_t y = 0; y < rows.size(); ++y)
    rows[y] = static_cast<png_bytep>(pixels.data()) + y * rowBytes;
  return rows;
}

} // namespace

Array decodePng(std::string_view file) {
  Session session(Session::Read);
  png_structp png = session.png;
  png_infop info = session.info;
  png_set_read_fn(png, &file, readBytes);
  png_read_info(png, info);
  png_set_expand(png); // Palettes to RGB, 1 to 4 bits to 8, and a transparent colour to alpha.
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);
  Array pixels =
      orFail(Array::allocate(png_get_bit_depth(png, info) == 16 ? DType::U16 : DType::U8,
                             {png_get_image_height(png, info), png_get_image_width(png, info),
                              png_get_channels(png, info)}));
  png_read_image(png, rowsOf(pixels).data());
  png_read_end(png, nullptr);
  return pixels;
}

std::string encodePng(const Array &pixels) {
  static constexpr int colourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                        PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  const Shape &shape = pixels.shape();
  if (shape[0] > PNG_USER_HEIGHT_MAX || shape[1] > PNG_USER_WIDTH_MAX)
    fail("expected at most ", PNG_USER_WIDTH_MAX, " pixels a side for PNG, got ", shape[1], " by ",
         shape[0]);
  std::string file;
  Session session(Session::Write);
  png_set_write_fn(session.png, &file, writeBytes, [](png_structp) {});
  png_set_IHDR(session.png, session.info, shape[1], shape[0], 8 * bytesOf(pixels.dtype()),
               colourTypes[shape[2] - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_write_info(session.png, session.info);
  png_set_swap(session.png);
  png_write_image(session.png, rowsOf(pixels).data());
  png_write_end(session.png, nullptr);
  return file;
}

} // namespace weft::cli
