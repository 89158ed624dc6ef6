// The numbered schedules of a convolution, among which `tune` chooses by measurement.
#pragma once

#include "passes/lowering/BareConv.h"

namespace weft::ir {

struct ConvChoice {
  static constexpr int64_t count = 9;

  /// Among the algorithms, as the cost model ranks them.
  int64_t rank = 0;
  int64_t tileScale = 0;
  bool isPrecise = false;
  /// The conv's signature, if its launch is to be timed.
  std::string mark;
};

/// Convs with one signature take one schedule, in any graph.
class ConvChoices {
public:
  /// The first two are as in `Schedules`.
  ConvChoices(llvm::ArrayRef<std::string> tuned, int64_t trial, bool isPrecise);

  ConvChoice of(const BareConv &conv) const;

private:
  llvm::StringMap<int64_t> numbers;
  int64_t trial;
  bool isPrecise;
};

} // namespace weft::ir
