// What the translations of the neural-network ops share.
#pragma once

#include "compiler/onnx/Node.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace weft::onnx {

Translations activationTranslations();
Translations attentionTranslations();
Translations convTranslations();
Translations normTranslations();
Translations poolTranslations();
Translations quantizedTranslations();
Translations recurrentTranslations();
Translations samplingTranslations();
Translations signalTranslations();

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Refuses any other dtype.
Tensor floatInput(Node &node, size_t i);
Tensor integerInput(Node &node, size_t i);
/// The input's shape, which must have a rank from `low` to `high`.
Sizes shapeOfRank(Node &node, size_t i, int64_t low, int64_t high);
inline Sizes shapeOfRank(Node &node, size_t i, int64_t rank) {
  return shapeOfRank(node, i, rank, rank);
}
/// An input that must have that shape. What the import cannot check, each call does.
Tensor shapedInput(Node &node, size_t i, const Sizes &shape);
/// An input whose sizes, aligned from the last, must each be 1 or that of `shape`.
Tensor broadcastInput(Node &node, size_t i, const Sizes &shape);
void requireLength(Node &node, llvm::StringRef name, size_t length, size_t wanted);
/// An attribute from 1 to 2^20.
int64_t countAttr(Node &node, llvm::StringRef name, std::optional<int64_t> otherwise = {});

/// A float narrower than F32 as F32, so that a formula is rounded once.
Tensor widened(const Tensor &x);
/// `vector`, shaped to broadcast along `axis` of a tensor of rank `rank`.
Tensor along(Node &node, const Tensor &vector, int64_t axis, int64_t rank);
/// Makes one axis two, of which the first has the size `count`.
Tensor splitAxis(Node &node, const Tensor &x, int64_t axis, int64_t count);
/// Makes one axis of `axis` and the next.
Tensor joinAxes(Node &node, const Tensor &x, int64_t axis);
/// Each slice along `axis`, `count` times in a row.
Tensor repeatEach(Node &node, const Tensor &x, int64_t axis, int64_t count);
/// The slices of `x` at `indices`, whose axes take the place of `axis`.
Tensor take(Node &node, const Tensor &x, int64_t axis, const Tensor &indices);

Sizes joined(Sizes front, llvm::ArrayRef<Size> back);
inline Sizes spatial(const Sizes &shape) { return std::vector(shape.begin() + 2, shape.end()); }
inline Ints axesFrom(int64_t first, int64_t rank) {
  auto axes = llvm::seq(first, rank);
  return {axes.begin(), axes.end()};
}

/// The attributes with which a kernel slides along each spatial axis.
struct Sliding {
  enum class AutoPad { NotSet, SameUpper, SameLower, Valid };

  Sliding(Node &node, Ints kernel);

  /// An attribute with `count` entries from `least` on, each `least` if it is left out.
  static Ints list(Node &node, llvm::StringRef name, size_t count, int64_t least);

  bool isSame() const { return autoPad == AutoPad::SameUpper || autoPad == AutoPad::SameLower; }
  int64_t reach(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  /// How much of a padding of `total` comes first.
  Size before(const Size &total) const;
  /// Works `low` and `high` out, if they depend on the image's spatial sizes.
  void fit(Node &node, const Sizes &image);
  /// The number of places along each axis.
  Sizes places(const Sizes &image) const;

  Ints kernel, strides, dilations;
  AutoPad autoPad;
  Sizes low, high;
};

/// Conv of `x` by `filter`, with the node's attributes.
Tensor convolve(Node &node, const Tensor &x, const Tensor &filter, std::optional<Tensor> bias = {});

struct Activation {
  llvm::StringRef name;
  Tensor (*apply)(const Tensor &x, double alpha, double beta);
  /// The defaults of the parameters that it has.
  std::optional<double> alpha = {}, beta = {};
};
/// By its name in any case. Null if there is none.
const Activation *findActivation(llvm::StringRef name);

} // namespace weft::onnx
