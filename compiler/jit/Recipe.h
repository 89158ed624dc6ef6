// All that an Executable's variants are compiled from, but for their layouts.
#pragma once

#include "compiler/support/Snapshot.h"
#include "passes/Pipelines.h"
#include "weft/Executable.h"

namespace weft {

struct Recipe {
  /// With the schedules that are in the cache now, if the options use it.
  static Result<Recipe> of(const Graph &graph, const CompileOptions &options);

  Snapshot snapshot;
  CompileOptions options;
  ir::Schedules schedules;
};

} // namespace weft
