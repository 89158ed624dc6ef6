// A hash of everything that compiled code depends on.
#pragma once

#include "compiler/jit/CacheEntry.h"
#include "compiler/jit/Layouts.h"
#include "compiler/jit/Targets.h"
#include "compiler/support/Snapshot.h"

namespace weft {

/// No pass reads a resource's blob, so graphs that differ only in those have one key.
CacheKey cacheKey(const Snapshot &snapshot, const CompileOptions &options, const Targets &targets,
                  const Layouts &layouts);

/// Whether keys tell this build of Weft from every other, and so may outlive the process.
bool keysNameTheBuild();

} // namespace weft
