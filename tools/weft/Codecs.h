// PNG and JPEG. Pixels are a row-major u8 or u16 array of shape [height, width, channels], where
// the channels are grey, grey and alpha, RGB, or RGBA.
//
// Both libraries want an error handler that never returns. Ours throw Failure through them.
#pragma once

#include "weft/Array.h"

#include <string>

namespace weft::cli {

inline constexpr std::string_view pngMagic = "\x89PNG";
inline constexpr std::string_view jpegMagic = "\xff\xd8\xff";

/// The samples as they are stored: gamma and colour profiles are ignored.
Array decodePng(std::string_view file);
std::string encodePng(const Array &pixels);

/// Upright, as the EXIF orientation says.
Array decodeJpeg(std::string_view file);
std::string encodeJpeg(const Array &pixels);

} // namespace weft::cli
