// What is left of a conv or a matrix product for a target to pack, once the rest has become maps.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// With no padding and no bias. Its sums are in the dtype that accumulates.
struct BareConv {
  /// (batch..., C, spatial...).
  Expr input;
  /// (O, I, kernel...), after `batch` axes that each have size 1 or the input's.
  Expr filter;
  int64_t batch = 0;
  /// The result's sizes. They may be known better than from the operands.
  Indices result;
  /// Where this bool is false, the result may be anything. Null for nowhere.
  mlir::Value needed;
  llvm::SmallVector<int64_t> strides, dilations;
  int64_t groups = 1;
  bool isChannelsLast = false;

  Index outputs() const { return result.end()[-1 - std::ssize(strides)]; }
  Indices kernel() const {
    return Indices(llvm::ArrayRef<Index>(filter.shape()).take_back(strides.size()));
  }
  /// Whether each channel is a group of its own.
  bool isDepthwise() const { return outputs().is(groups) && filter.shape()[batch + 1].is(1); }
  mlir::Type resultType() const { return tensorType(result, arithmeticType(input.dtype())); }
};

} // namespace weft::ir
