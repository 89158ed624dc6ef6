// Refuses text that MLIR's parser, which has no limits of its own, could not safely be given.
#pragma once

#include "weft/Result.h"

#include "llvm/ADT/StringRef.h"

namespace weft {

/// Takes time in proportion to the text. `name` is the file in messages.
Status checkTextLimits(llvm::StringRef text, llvm::StringRef name);

} // namespace weft
