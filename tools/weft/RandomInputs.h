// Inputs for when the user gives none.
#pragma once

#include "weft/Executable.h"

namespace weft::cli {

/// The same values on every run. Fails if a parameter has a dynamic size.
std::vector<Array> randomInputs(const std::vector<Parameter> &parameters);

} // namespace weft::cli
