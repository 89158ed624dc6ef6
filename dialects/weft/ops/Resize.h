// What `resize` and `resize_grad` do along one axis.
#pragma once

#include "dialects/weft/Ops.h"

#include <cmath>

namespace weft::ir {

/// A number, or a value that is known only at run time.
struct Scale {
  /// As an `f64`.
  Scalar real(Shapes &shapes) const;

  double number = NAN;
  mlir::Value value;
};

/// As an `f64`.
Scalar realOf(Index size, Builder &builder);

/// The distance at which the kernel of an interpolating mode ends.
inline int reachOf(ResizeMode mode) { return mode == ResizeMode::Bicubic ? 2 : 1; }

struct ResizedAxis {
  /// With the attributes that all of the op's axes share.
  template <typename Op>
  static ResizedAxis of(Op op, Index from, Index to) {
    return {.from = from,
            .to = to,
            .mode = op.getMode(),
            .coordinates = op.getCoordinates(),
            .cubicA = numberOr(op.getCubicA(), -0.75),
            .excludesOutside = op.getExcludeOutside(),
            .antialias = op.getAntialias()};
  }

  struct Point {
    /// Clamped.
    Scalar x;
    /// Whether it was outside the roi.
    Scalar isFilled;
  };
  /// Where the result's `index` lies in the input.
  Point pointAt(Shapes &shapes, Index index, mlir::Type precision) const;
  /// Not for `antialias`.
  llvm::SmallVector<Tap, 4> tapsAround(ElementSource &source, Scalar x) const;

  int64_t axis = 0;
  Index from, to;
  std::optional<Scale> scale = {};
  ResizeMode mode;
  CoordinateMode coordinates;
  Rounding rounding = {};
  /// The start and the end, if there is one.
  llvm::SmallVector<double, 2> roi = {};
  double cubicA;
  bool excludesOutside, antialias;
};

/// Whether element `i` of the result along `axis` is sure to be element `i / 2` of the input.
bool doublesAlong(ResizeOp op, int64_t axis, Shapes &shapes);

/// Each axis in turn is a sum over a table of taps, whose coordinates have the dtype `precision`.
Expr resizeByAxis(Expr input, llvm::MutableArrayRef<ResizedAxis> axes, mlir::Type precision,
                  double fill);
Expr resizeGradByAxis(Expr dy, llvm::ArrayRef<ResizedAxis> axes, mlir::Type precision);

} // namespace weft::ir
