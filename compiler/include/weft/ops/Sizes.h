// Arithmetic on sizes, and sizes that the caller chooses.
#pragma once

#include "weft/Graph.h"

namespace weft {

/// A Size or an integer, and the caller.
struct SizeOperand {
  template <std::convertible_to<Size> T>
  SizeOperand(const T &value, Caller caller = Caller::current()) : value(value), caller(caller) {}

  Size value;
  Caller caller;
};

WEFT_EXPORT Size operator+(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size operator-(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size operator*(const SizeOperand &a, const SizeOperand &b);
inline Size operator-(const SizeOperand &a) { return SizeOperand(0, a.caller) - a; }
/// The divisor must be positive.
WEFT_EXPORT Size floorDiv(const SizeOperand &a, const SizeOperand &b);
/// The divisor must be positive.
WEFT_EXPORT Size ceilDiv(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size maximum(const SizeOperand &a, const SizeOperand &b);
WEFT_EXPORT Size minimum(const SizeOperand &a, const SizeOperand &b);

/// One element of an i32 or i64 input whose shape is static, so that each call can choose it.
WEFT_EXPORT Size sizeAt(const Tensor &input, const std::vector<int64_t> &position,
                        Caller caller = Caller::current());
/// The same for an f32 or f64 input.
WEFT_EXPORT Scale scaleAt(const Tensor &input, const std::vector<int64_t> &position,
                          Caller caller = Caller::current());

} // namespace weft
