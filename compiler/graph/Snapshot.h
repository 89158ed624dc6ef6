// What the rest of the compiler takes from a Graph.
#pragma once

#include "compiler/support/Snapshot.h"

namespace weft {

class Graph;

/// The graph as it stands, or the first mistake made in building it.
Result<Snapshot> snapshot(const Graph &graph);
/// A copy, which shares the graph's resources.
Result<Graph> copyOf(const Graph &graph);

} // namespace weft
