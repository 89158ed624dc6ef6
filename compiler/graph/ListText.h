// How a shape or an order appears in a message.
#pragma once

#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace weft {

/// "[2, 3]".
std::string listText(const auto &numbers) {
  return llvm::formatv("[{0}]", llvm::make_range(numbers.begin(), numbers.end()));
}

} // namespace weft
