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

/// What an Executable's arithmetic may do that a CPU's may not.
struct Leeway {
  bool gpu = false;
  /// Only with `gpu`.
  bool tf32 = false;
};
Leeway leewayOf(const Executable &executable);

} // namespace weft
