// Checking a compiled graph's results against the reference interpreter.
#pragma once

#include "weft/Array.h"
#include "weft/Executable.h"
#include "weft/Result.h"

#include <string>
#include <vector>

namespace weft {

/// How one output compares. The worst element is the mismatch with the largest error or, if the
/// output passed, the element with the largest error.
struct Comparison {
  std::string name;
  bool passed = true;
  int64_t mismatches = 0;
  /// At the worst element. Infinite if one side alone is NaN, and tiny if only the signs of two
  /// zeros differ.
  double maxError = 0;
  /// At the worst element. 0 means that it must match to the bit.
  double tolerance = 0;
  std::vector<int64_t> worstIndex;
  /// At the worst element. Of a complex number, the part that differs more.
  double expected = 0;
  double actual = 0;
  /// The elements that pass whatever they hold, because rounding could give any value there: for
  /// example, a quotient whose divisor is within its tolerance of 0.
  int64_t undecided = 0;
};

/// Interprets the executable's graph on `inputs`, and compares each of `outputs` with the result.
/// The arrays may be on any device. Work on them must be over, or on the default stream.
///
/// Every element has a tolerance of its own: the most that the rounding errors which the ops'
/// contracts allow can add up to there. A mismatch is reported in a Comparison. An Error means that
/// an argument does not fit the graph, or that memory ran out.
WEFT_EXPORT Result<std::vector<Comparison>> verify(const Executable &executable,
                                                   const std::vector<ArrayView> &inputs,
                                                   const std::vector<ArrayView> &outputs);

} // namespace weft
