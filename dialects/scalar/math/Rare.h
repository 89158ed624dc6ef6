#pragma once

#if __has_include("dialects/scalar/Rare.h")
#include "dialects/scalar/Rare.h"
#else
#include "dialects/scalar/Scalar.h"

namespace weft::ir {
inline Scalar rarely(Scalar condition, Scalar value, Scalar usual) {
  return select(condition, value, usual);
}
} // namespace weft::ir
#endif
