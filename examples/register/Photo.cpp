#include "Photo.h"

#include <png.h>

#include <stdexcept>

Photo readPng(const std::string &path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, path.c_str())) {
    Photo photo(image.height, image.width);
    image.format = PNG_FORMAT_RGB;
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB; // Or libpng takes 16 bits for linear light.
    if (png_image_finish_read(&image, nullptr, photo.bytes.data(), 0, nullptr))
      return photo;
  }
  throw std::runtime_error(path + ": cannot read a PNG: " + image.message);
}

void writePng(const std::string &path, const Photo &photo) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(photo.width),
                  .height = static_cast<png_uint_32>(photo.height),
                  .format = PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
  if (!png_image_write_to_file(&image, path.c_str(), 0, photo.bytes.data(), 0, nullptr))
    throw std::runtime_error(path + ": cannot write a PNG: " + image.message);
}
