// Ops that combine the elements of each slice along some axes. They skip masked elements, and a
// slice with too few valid ones gives a masked result.
#pragma once

#include "weft/Graph.h"

namespace weft {

/// One axis, or a list. As in PyTorch, an empty list stands for every axis.
struct Axes : std::vector<int64_t> {
  Axes() = default;
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Axes(T axis) : std::vector<int64_t>{detail::saturate(axis)} {}
  Axes(std::initializer_list<int64_t> axes) : std::vector<int64_t>(axes) {}
  Axes(std::vector<int64_t> axes) : std::vector<int64_t>(std::move(axes)) {}
};

struct ReduceOptions {
  /// Leaves the axes in the result, with size 1.
  bool keepdim = false;
};

struct SumOptions {
  bool keepdim = false;
  /// The input is converted to it first, and the result has it.
  std::optional<DType> dtype = {};
};

struct VarOptions {
  /// The divisor is the number of valid elements less this.
  double correction = 1;
  bool keepdim = false;
};

struct NormOptions {
  /// 2 for a vector and Frobenius for a matrix, if left out. May be infinite.
  std::optional<double> ord = {};
  bool keepdim = false;
  /// The input is converted to it first.
  std::optional<DType> dtype = {};
};

WEFT_EXPORT Tensor sum(const Tensor &x, const Axes &axes = {}, const SumOptions &options = {},
                       Caller caller = Caller::current());
WEFT_EXPORT Tensor prod(const Tensor &x, const Axes &axes = {}, const SumOptions &options = {},
                        Caller caller = Caller::current());
WEFT_EXPORT Tensor mean(const Tensor &x, const Axes &axes = {}, const SumOptions &options = {},
                        Caller caller = Caller::current());
WEFT_EXPORT Tensor amin(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                        Caller caller = Caller::current());
WEFT_EXPORT Tensor amax(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                        Caller caller = Caller::current());
/// Counts through the slice in row-major order, masked elements included.
WEFT_EXPORT Tensor argmin(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                          Caller caller = Caller::current());
WEFT_EXPORT Tensor argmax(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                          Caller caller = Caller::current());
/// Gives the values alone, and the lower of two middle ones.
WEFT_EXPORT Tensor median(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                          Caller caller = Caller::current());
WEFT_EXPORT Tensor all(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                       Caller caller = Caller::current());
WEFT_EXPORT Tensor any(const Tensor &x, const Axes &axes = {}, const ReduceOptions &options = {},
                       Caller caller = Caller::current());
WEFT_EXPORT Tensor logsumexp(const Tensor &x, const Axes &axes = {},
                             const ReduceOptions &options = {}, Caller caller = Caller::current());
WEFT_EXPORT Tensor var(const Tensor &x, const Axes &axes = {}, const VarOptions &options = {},
                       Caller caller = Caller::current());
/// Write `weft::std`, since the bare name also means the namespace.
WEFT_EXPORT Tensor std(const Tensor &x, const Axes &axes = {}, const VarOptions &options = {},
                       Caller caller = Caller::current());
/// As torch.linalg.vector_norm.
WEFT_EXPORT Tensor norm(const Tensor &x, const Axes &axes = {}, const NormOptions &options = {},
                        Caller caller = Caller::current());
/// As torch.linalg.matrix_norm, over the last two axes by default. `ord` may be 1, -1 or infinite.
WEFT_EXPORT Tensor matrixNorm(const Tensor &x, const Axes &axes = {},
                              const NormOptions &options = {}, Caller caller = Caller::current());

/// Sums over the axes along which `shape` broadcasts to that of `x`, which is float or complex.
WEFT_EXPORT Tensor sumToSize(const Tensor &x, const List<Size> &shape,
                             Caller caller = Caller::current());

/// A plain bool of rank 0: whether the shapes and the valid elements are equal.
WEFT_EXPORT Tensor equal(const Tensor &x, const Tensor &y, Caller caller = Caller::current());

// These three keep the shape and the mask. With a dtype, the input is converted to it first.

WEFT_EXPORT Tensor cumsum(const Tensor &x, int64_t axis, std::optional<DType> dtype = {},
                          Caller caller = Caller::current());
WEFT_EXPORT Tensor softmax(const Tensor &x, int64_t axis, std::optional<DType> dtype = {},
                           Caller caller = Caller::current());
WEFT_EXPORT Tensor logSoftmax(const Tensor &x, int64_t axis, std::optional<DType> dtype = {},
                              Caller caller = Caller::current());

} // namespace weft
