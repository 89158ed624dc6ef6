// Taking tensors by DLPack. Needs the GIL, and throws Error.
#pragma once

#include "Arrays.h"

namespace weft::python {

/// Of an object that has `__dlpack__`.
Buffer borrowByDLPack(nanobind::handle tensor, Loan loan);

} // namespace weft::python
