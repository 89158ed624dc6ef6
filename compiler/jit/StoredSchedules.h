// What `tune` has chosen on this CPU: one entry of the cache, with a file for each conv.
#pragma once

#include "compiler/jit/CacheFolder.h"
#include "passes/Pipelines.h"
#include "weft/Executable.h"

#include <map>

namespace weft {

/// The number of a schedule, for each conv's signature.
using Choices = std::map<std::string, int64_t>;

ir::Schedules schedulesFor(const Choices &choices);

class StoredSchedules {
public:
  static Result<StoredSchedules> open(const CompileOptions &options);

  /// None if the entry is missing or damaged.
  Choices read() const;
  /// Leaves the choices for other signatures as they are.
  Status update(const Choices &choices) const;

private:
  CacheFolder folder;
  CacheKey key = {};
};

} // namespace weft
