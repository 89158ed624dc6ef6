// Choosing schedules by measurement.
#pragma once

#include "weft/Executable.h"

namespace weft {

/// The convs or matrix products of one size and kind.
struct Tuned {
  /// For reading. It may change between releases.
  std::string description;
  /// In one call of the graph: with the cost model's schedule, and with the chosen one.
  double secondsBefore = 0, secondsAfter = 0;
};

/// Times several schedules for each conv and matrix product of a graph for the CPU, on `inputs`.
/// The fastest are stored in the cache, for any graph that is then compiled with it. The results
/// are in the order of their times before, longest first.
WEFT_EXPORT Result<std::vector<Tuned>>
tune(const Graph &graph, const std::vector<ArrayView> &inputs, const CompileOptions &options = {});

} // namespace weft
