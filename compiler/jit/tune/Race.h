// Times the convs of two compiled graphs against each other.
#pragma once

#include "compiler/jit/Compiled.h"

#include <map>

namespace weft {

/// The median seconds that one call spends in the convs of one signature.
struct Lap {
  double usual = 0, tried = 0;
};
using Laps = std::map<std::string, Lap>;

/// Both have marks before their convs. They take turns, so that a drift in the machine's speed
/// slows them alike.
Result<Laps> race(const detail::Compiled &usual, const detail::Compiled &tried,
                  const std::vector<ArrayView> &inputs);

} // namespace weft
