// What convolutions, their gradients and the pools share.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// No stride, dilation, window or number of groups may be larger.
inline constexpr int64_t maxStep = int64_t{1} << 20;

void requireStep(ShapeRule &rule, llvm::StringRef name, int64_t step);

inline Index dilatedSize(Index kernel, int64_t dilation) { return (kernel - 1) * dilation + 1; }
/// How many elements lie under `count` windows.
inline Index spanOf(Index count, Index kernel, int64_t stride, int64_t dilation) {
  return (count - 1) * stride + dilatedSize(kernel, dilation);
}
inline Index outputSize(Index padded, Index kernel, int64_t stride, int64_t dilation) {
  return floorDiv(padded - dilatedSize(kernel, dilation), stride) + 1;
}

/// The sizes of a `weft.packed_conv`'s filter.
struct PackedFilterShape {
  PackedFilterShape(PackedConvOp conv, Shapes &shapes);

  Indices batch;
  Index groups, panels, inputs;
  Indices kernel;
  /// The output channels in a panel.
  int64_t width;
};

/// How many elements are in one of the units of a `weft.pack_tiles`.
int64_t unitSize(mlir::Type dtype);

inline int64_t entryOr(std::optional<llvm::ArrayRef<int64_t>> list, size_t axis,
                       int64_t otherwise) {
  return list ? (*list)[axis] : otherwise;
}

inline int64_t firstSpatialAxis(ConvFormat format) { return format == ConvFormat::NCHW ? 2 : 1; }
/// The permutations that bring an image to (N, C, spatial...), and a filter to (O, I, kernel...).
llvm::SmallVector<int64_t> imageAxes(ConvFormat format, int64_t rank);
llvm::SmallVector<int64_t> filterAxesOf(ConvFormat format, int64_t rank);

/// With no padding and no bias.
Expr plainConv(Expr input, Expr filter, std::optional<llvm::ArrayRef<int64_t>> strides,
               std::optional<llvm::ArrayRef<int64_t>> dilations, uint64_t groups,
               ConvFormat format);

/// A `conv_transpose` or a `conv_filter_grad` with the steps, groups and format of `like`.
template <typename Op, typename Like>
Expr convAdjoint(Like like, Expr first, Expr second, llvm::ArrayRef<Index> sizes,
                 llvm::ArrayRef<Index> lows) {
  Expander &ops = first.ops();
  MixedList own(ops.builder, sizes), low(ops.builder, lows);
  return ops.make<Op>(first.dtype(), first.value(), second.value(), own.values, low.values,
                      own.numbers, low.numbers, like.getStridesAttr(), like.getDilationsAttr(),
                      like.getGroups(), like.getFormat());
}

/// A `weft.windows`.
Expr windowsOf(Expr image, llvm::ArrayRef<Index> counts, llvm::ArrayRef<Index> kernel,
               llvm::ArrayRef<int64_t> strides, llvm::ArrayRef<int64_t> dilations);

} // namespace weft::ir
