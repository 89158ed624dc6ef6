// What the rest of the compiler takes from a Graph.
#pragma once

#include "compiler/support/Snapshot.h"

namespace weft {

class Graph;

/// The graph as it stands, or the first mistake made in building it.
Result<Snapshot> snapshot(const Graph &graph);
/// A copy, which shares the graph's resources.
Result<Graph> copyOf(const Graph &graph);

/// The snapshot from which an Executable was compiled.
const Snapshot &snapshot(const class Executable &executable);

/// What an Executable's arithmetic may do that a CPU's direct algorithms may not.
struct Leeway {
  bool gpu = false;
  /// Only with `gpu`.
  bool tf32 = false;
  bool winograd = false;
  /// bf16 dot products, which take subnormal numbers for 0.
  bool pairs = false;
};
Result<Leeway> leewayOf(const Executable &executable);

} // namespace weft
