// Inputs for when the user gives none.
#pragma once

#include "weft/Executable.h"

namespace weft::cli {

/// How bool inputs are filled. Ops may ask that masks agree, which the later kinds make likelier.
enum class Flags { Independent, OneForEachShape, AllTrue };

/// The same values on every run. Fails if a parameter has a dynamic size.
std::vector<Array> randomInputs(const std::vector<Parameter> &parameters, Flags flags, bool isOnnx);

} // namespace weft::cli
