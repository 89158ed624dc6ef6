#include "Codecs.h"
#include "Elements.h"
#include "Failure.h"

#include <cstdio> // jpeglib.h needs it.

#include <jerror.h>
#include <jpeglib.h>
#include <libexif/exif-data.h>

namespace weft::cli {
namespace {

constexpr int quality = 95;

[[noreturn]] void onError(j_common_ptr jpeg) {
  if (jpeg->err->msg_code == JWRN_JPEG_EOF)
    fail("the file is cut short: expected more JPEG data");
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  fail("bad JPEG: ", message);
}

/// After most warnings libjpeg makes up the pixels that it lacks. These three lose none.
void onMessage(j_common_ptr jpeg, int level) {
  int code = jpeg->err->msg_code;
  if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL && code != JWRN_BOGUS_ICC)
    onError(jpeg);
}

template <typename State>
struct Session : State {
  Session() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = onError;
    errors.emit_message = onMessage;
  }
  Session(const Session &) = delete;
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State *>(this))); }

  jpeg_error_mgr errors{};
};

/// From 1 to 8.
int orientationOf(const jpeg_decompress_struct &jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker; marker = marker->next) {
    std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
        exif_data_new_from_data(marker->data, marker->data_length), exif_data_unref);
    ExifEntry *entry =
        exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2)
      continue;
    int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
  }
  return 1;
}

Array upright(const Array &stored, int orientation) {
  if (orientation == 1)
    return stored;
  ArrayView view = stored;
  auto reverse = [&](int axis) {
    view.data = static_cast<const char *>(view.data) + (view.shape[axis] - 1) * view.strides[axis];
    view.strides[axis] = -view.strides[axis];
  };
  // 1 to 4 are as stored, mirrored, turned half way and upside down. 5 to 8 transpose first.
  if (orientation > 4) {
    std::swap(view.shape[0], view.shape[1]);
    std::swap(view.strides[0], view.strides[1]);
    orientation -= 4;
  }
  if (orientation == 2 || orientation == 3)
    reverse(1);
  if (orientation >= 3)
    reverse(0);
  return copyOf(view);
}

JSAMPROW rowOf(const Array &pixels, int64_t y) {
  return static_cast<JSAMPROW>(pixels.data()) + y * pixels.strides()[0];
}

} // namespace

Array decodeJpeg(std::string_view file) {
  Session<jpeg_decompress_struct> jpeg;
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char *>(file.data()), file.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.out_color_space != JCS_GRAYSCALE && jpeg.out_color_space != JCS_RGB)
    fail("expected a grey or RGB JPEG, got CMYK or another colour space");
  int orientation = orientationOf(jpeg);
  jpeg_start_decompress(&jpeg);
  Array pixels = orFail(
      Array::allocate(DType::U8, {jpeg.output_height, jpeg.output_width, jpeg.output_components}));
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = rowOf(pixels, jpeg.output_scanline);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  return upright(pixels, orientation);
}

std::string encodeJpeg(const Array &pixels) {
  const Shape &shape = pixels.shape();
  if (pixels.dtype() != DType::U8 || shape[2] % 2 == 0)
    fail("JPEG holds neither alpha nor 16 bits: write a .png");
  if (shape[0] > JPEG_MAX_DIMENSION || shape[1] > JPEG_MAX_DIMENSION)
    fail("expected at most ", JPEG_MAX_DIMENSION, " pixels a side for JPEG, got ", shape[1], " by ",
         shape[0]);
  Session<jpeg_compress_struct> jpeg;
  jpeg_create_compress(&jpeg);
  unsigned char *buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_height = shape[0];
  jpeg.image_width = shape[1];
  jpeg.input_components = shape[2];
  jpeg.in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  for (int64_t y = 0; y < shape[0]; ++y) {
    JSAMPROW row = rowOf(pixels, y);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  std::string file(buffer, buffer + size);
  std::free(buffer);
  return file;
}

} // namespace weft::cli
