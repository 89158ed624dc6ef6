#include "Formats.h"

#include "Codecs.h"
#include "Failure.h"
#include "Npy.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <iostream>

namespace weft::cli {
namespace {

Format formatOfContents(std::string_view start) {
  if (start.starts_with(npyMagic))
    return Format::Npy;
  if (start.starts_with(pngMagic))
    return Format::Png;
  if (start.starts_with(jpegMagic))
    return Format::Jpeg;
  using namespace std::string_view_literals;
  static constexpr std::pair<std::string_view, std::string_view> others[] = {
      {"PK\3\4", "a zip file, such as .npz: unzip it, and give each .npy file in it"},
      {"\x1F\x8B", "a gzip file: unpack it first"},
      {"GIF8", "a GIF"},
      {"II*\0"sv, "a TIFF"},
      {"MM\0*"sv, "a TIFF"},
      {"RIFF", "a RIFF file, such as WebP"}};
  std::string_view got = start.empty() ? "an empty one" : "other data";
  for (auto [magic, name] : others)
    got = start.starts_with(magic) ? name : got;
  fail("expected a .npy, PNG or JPEG file, got ", got);
}

/// False at the end of the file, which may be a pipe of unknown length.
bool readMore(std::FILE *file, std::string &contents) {
  char chunk[1 << 16];
  size_t count = std::fread(chunk, 1, sizeof chunk, file);
  if (std::ferror(file))
    fail("cannot read: ", std::strerror(errno));
  contents.append(chunk, count);
  return count > 0;
}

} // namespace

std::optional<Format> formatForName(const std::string &path) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  if (extension == ".npy" || extension.empty())
    return Format::Npy;
  if (extension == ".png")
    return Format::Png;
  if (extension == ".jpg" || extension == ".jpeg")
    return Format::Jpeg;
  return std::nullopt;
}

Array readArray(const std::string &path, const Parameter &parameter, Channels channels) {
  return aboutFile(path, [&] {
    std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(path.c_str(), "rb"),
                                                          std::fclose);
    if (!file)
      fail("cannot read: ", std::strerror(errno));
    std::string contents;
    bool more = readMore(file.get(), contents);
    Format format = formatOfContents(contents);
    while (more)
      more = readMore(file.get(), contents);
    if (format == Format::Npy)
      return decodeNpy(contents);
    return imageToArray(format == Format::Png ? decodePng(contents) : decodeJpeg(contents),
                        parameter, channels);
  });
}

std::string encodeArray(const std::string &path, const Array &array, const Parameter &parameter,
                        Channels channels) {
  return aboutFile(path, [&] {
    std::optional<Format> format = formatForName(path);
    if (format == Format::Npy)
      return encodeNpy(array);
    if (format == Format::Jpeg && array.dtype() == DType::Bool)
      fail("'", parameter.name, "': expected .png or .npy for bools, got JPEG, which blurs them");
    auto [pixels, clipped] = arrayToImage(array, parameter, channels);
    std::string file = format == Format::Png ? encodePng(pixels) : encodeJpeg(pixels);
    if (clipped > 0)
      std::cerr << "weft: warning: " << path << ": " << clipped << " of " << pixels.elementCount()
                << " values of '" << parameter.name
                << "' were NaN or outside 0 to 1, and were clipped\n";
    return file;
  });
}

} // namespace weft::cli
