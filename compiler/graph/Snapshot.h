// What the rest of the compiler takes from a Graph.
#pragma once

#include "weft/Result.h"

#include <string>

namespace weft {

class Graph;

/// The graph as bytecode for Workspace::parse, or the first mistake made in building it.
Result<std::string> snapshot(const Graph &graph);

/// The snapshot from which an Executable was compiled.
const std::string &snapshot(const class Executable &executable);

/// Whether it was compiled with `tf32`, and runs on a GPU at all.
bool mayUseTf32(const Executable &executable);

} // namespace weft
