// Reading a host's view whose fields nobody has checked.
#pragma once

#include "weft/Array.h"

namespace weft {

/// A row-major copy on the CPU, or what is wrong with the view.
Result<Array> denseCopy(const ArrayView &view);

} // namespace weft
