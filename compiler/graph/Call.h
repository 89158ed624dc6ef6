// The steps from which a function of the API is made, where one op is not enough.
#pragma once

#include "compiler/graph/Site.h"

namespace weft::detail {

/// The attributes of an elementwise op.
struct Settings {
  Masks masks = Masks::Same;
  llvm::SmallVector<std::pair<llvm::StringRef, std::optional<double>>, 3> numbers = {};
};

/// One call by the host. The mistakes of every step, at run time too, name its function and line.
struct Call {
  Tensor build(const Tensor &first, llvm::function_ref<mlir::Operation *(Site &)> create) const {
    return detail::build(function, first, caller, create);
  }

  /// A new mistake in the graph of `x`, or the one that `x` carries already.
  Tensor fail(const Tensor &x, const llvm::Twine &message) const;
  /// Nothing if there is a tensor, and all are values of one graph.
  std::optional<Tensor> mistakeIn(llvm::ArrayRef<Tensor> tensors) const;
  /// Nothing if `x` is a value, and `axis` is in range for `rank`.
  std::optional<Tensor> mistakeInAxis(const Tensor &x, int64_t axis, int64_t rank) const;

  List<Size> sizes(const Tensor &x) const;
  /// `size`, or a mistake in the graph of `x` unless it is from `low` to `high`. A check that must
  /// wait until run time is made only if an output depends on the result.
  Size within(const Tensor &x, const Size &size, const Size &low, const Size &high,
              const llvm::Twine &what) const;

  Tensor to(const Tensor &x, DType dtype) const;
  Tensor reshape(const Tensor &x, const List<Size> &shape) const;
  /// Adds axes of size 1 in front, up to `rank`.
  Tensor atLeast(const Tensor &x, int64_t rank) const;
  Tensor broadcastTo(const Tensor &x, const List<Size> &shape) const;
  /// `length` is that of the result along the axis, if the caller knows it.
  Tensor slice(const Tensor &x, int64_t axis, const SliceOptions &options,
               std::optional<int64_t> length = {}) const;
  /// The dialect's op of that name.
  Tensor elementwise(llvm::StringRef op, llvm::ArrayRef<Operand> operands,
                     const Settings &settings = {}) const;

  llvm::StringRef function;
  Caller caller;
};

inline int64_t rankOf(const Tensor &x) { return std::ssize(x.shape()); }

/// False only if the ranks or two static sizes differ.
bool mayHaveOneShape(const Tensor &x, const Tensor &y);

/// "[2, ?]".
std::string shapeText(const Tensor &x);

} // namespace weft::detail
