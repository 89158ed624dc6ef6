// NumPy's .npy format.
#pragma once

#include "weft/Array.h"

#include <string>

namespace weft::cli {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// `file` starts with npyMagic.
Array decodeNpy(std::string_view file);
std::string encodeNpy(const Array &array);

} // namespace weft::cli
