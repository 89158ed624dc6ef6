// A hash of everything that compiled code depends on.
#pragma once

#include "compiler/jit/CacheEntry.h"
#include "compiler/jit/Layouts.h"
#include "compiler/jit/Recipe.h"
#include "compiler/jit/Targets.h"

namespace weft {

/// No pass reads a resource's blob, so graphs that differ only in those have one key.
CacheKey cacheKey(const Recipe &recipe, const Targets &targets, const Layouts &layouts);

/// For the schedules that `tune` has chosen.
CacheKey schedulesKey(const ir::CpuTarget &cpu);

/// Whether keys tell this build of Weft from every other, and so may outlive the process.
bool keysNameTheBuild();

} // namespace weft
