// Ops that move the elements of one tensor. They move data and mask alike.
#pragma once

#include "weft/ops/Operand.h"

namespace weft {

/// One size may be the number -1, which stands for what is left.
WEFT_EXPORT Tensor reshape(const Tensor &x, const List<Size> &shape,
                           Caller caller = Caller::current());
/// The same as `reshape`: no layout makes it fail.
WEFT_EXPORT Tensor view(const Tensor &x, const List<Size> &shape,
                        Caller caller = Caller::current());
WEFT_EXPORT Tensor reshapeAs(const Tensor &x, const Tensor &other,
                             Caller caller = Caller::current());

/// Makes one axis of those from `first` to `last`, both included.
WEFT_EXPORT Tensor flatten(const Tensor &x, int64_t first = 0, int64_t last = -1,
                           Caller caller = Caller::current());
WEFT_EXPORT Tensor ravel(const Tensor &x, Caller caller = Caller::current());
WEFT_EXPORT Tensor atleast1d(const Tensor &x, Caller caller = Caller::current());

/// Axis `i` of the result is axis `axes[i]` of `x`.
WEFT_EXPORT Tensor permute(const Tensor &x, const std::vector<int64_t> &axes,
                           Caller caller = Caller::current());
/// Swaps two axes.
WEFT_EXPORT Tensor transpose(const Tensor &x, int64_t first, int64_t second,
                             Caller caller = Caller::current());
/// Transposes a matrix, and leaves a tensor of lower rank as it is.
WEFT_EXPORT Tensor t(const Tensor &x, Caller caller = Caller::current());

/// The number -1 keeps the size that `x` has.
WEFT_EXPORT Tensor broadcastTo(const Tensor &x, const List<Size> &shape,
                               Caller caller = Caller::current());
/// The same as `broadcastTo`.
WEFT_EXPORT Tensor expand(const Tensor &x, const List<Size> &shape,
                          Caller caller = Caller::current());
WEFT_EXPORT Tensor expandAs(const Tensor &x, const Tensor &other,
                            Caller caller = Caller::current());

/// Python's `start:stop:step`, in which an end that is left out means "all the way".
struct SliceOptions {
  std::optional<Size> start = {};
  std::optional<Size> stop = {};
  int64_t step = 1;
};

WEFT_EXPORT Tensor slice(const Tensor &x, int64_t axis, const SliceOptions &options,
                         Caller caller = Caller::current());
/// A negative `start` counts from the end. Unlike a slice, the range must lie inside the axis.
WEFT_EXPORT Tensor narrow(const Tensor &x, int64_t axis, const Size &start, const Size &length,
                          Caller caller = Caller::current());
/// The result lacks the axis. A negative `index` counts from the end.
WEFT_EXPORT Tensor select(const Tensor &x, int64_t axis, const Size &index,
                          Caller caller = Caller::current());

enum class PadMode { Constant, Reflect, Symmetric, Replicate, Wrap, Masked };

struct PadOptions {
  PadMode mode = PadMode::Constant;
  /// For `Constant`: a number or a tensor of rank 0, converted as by `to`. 0 if left out.
  std::optional<Operand> value = {};
};

/// `low` and `high` have one entry for each axis, first axis first. A negative amount crops.
WEFT_EXPORT Tensor pad(const Tensor &x, const List<Size> &low, const List<Size> &high,
                       const PadOptions &options = {}, Caller caller = Caller::current());

} // namespace weft
