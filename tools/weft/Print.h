// Shapes and arrays as text.
#pragma once

#include "weft/Array.h"

#include <iosfwd>
#include <string>

namespace weft::cli {

/// "[1, 3, ?]".
std::string formatShape(const Shape &shape);

/// "f32[1, 3, ?]".
std::string formatType(DType dtype, const Shape &shape);

/// Nested brackets. A long array shows only the ends of each axis.
void printArray(std::ostream &out, const Array &array);

/// As PyTorch shows a masked tensor: `--` where the mask is false, and floats with four decimals.
void printMasked(std::ostream &out, const Array &data, const Array &mask);

} // namespace weft::cli
