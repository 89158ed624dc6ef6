// Between a picture's pixels (see Codecs.h) and a graph's parameter. docs/cli.md gives the rules.
#pragma once

#include "weft/Executable.h"

namespace weft::cli {

/// Where the channels are among a parameter's axes.
enum class Channels { ByShape, First, Last };

Array imageToArray(const Array &pixels, const Parameter &parameter, Channels channels);

struct Picture {
  Array pixels;
  /// The float values that were NaN, or too far outside 0 to 1 to round into it.
  int64_t clipped = 0;
};

Picture arrayToImage(const Array &array, const Parameter &parameter, Channels channels);

} // namespace weft::cli
