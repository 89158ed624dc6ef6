#include "compiler/jit/Recipe.h"

#include "compiler/graph/Snapshot.h"
#include "compiler/jit/StoredSchedules.h"

namespace weft {

Result<Recipe> Recipe::of(const Graph &graph, const CompileOptions &options) {
  if (options.threads < 0)
    return Error{"threads must be 0 or more, got " + std::to_string(options.threads)};
  Result<Snapshot> taken = weft::snapshot(graph);
  if (!taken)
    return taken.error();
  Recipe recipe{*std::move(taken), options};
  if (options.cache) {
    Result<StoredSchedules> stored = StoredSchedules::open(options);
    if (!stored)
      return stored.error();
    recipe.schedules = schedulesFor(stored->read());
  }
  return recipe;
}

} // namespace weft
