// Which codec a file needs.
#pragma once

#include "Image.h"

#include <optional>

namespace weft::cli {

enum class Format { Npy, Png, Jpeg };

/// By the extension, in either case. A name with none, such as /dev/stdout, means .npy.
std::optional<Format> formatForName(const std::string &path);

/// By the file's first bytes, whatever its name. Only a picture is fitted to `parameter`.
Array readArray(const std::string &path, const Parameter &parameter, Channels channels);

/// The bytes for the file `path`. Warns on standard error if values are clipped.
std::string encodeArray(const std::string &path, const Array &array, const Parameter &parameter,
                        Channels channels);

} // namespace weft::cli
