// Statistics of a tensor's slices along some axes, over their valid elements.
#pragma once

#include "dialects/weft/Ops.h"

namespace weft::ir {

/// For an op whose expansion adds an axis.
inline constexpr int64_t maxRankWithOneMore = 11;

/// Every result keeps the axes, with size 1, or broadcasts to such a shape.
class Slices {
public:
  /// Whether one statistic feeds another pass over the slice.
  enum class Passes { One, Several };
  Slices(Parts input, llvm::ArrayRef<int64_t> axes, Passes passes);

  /// Combines those of `values`, which has the input's shape, where the input is valid. Where
  /// `needed` is false, the result may be anything.
  Expr reduce(Combiner combiner, Expr values, Expr needed = {}) const;
  /// How many elements are valid, as `i64`.
  Expr count() const;
  /// How many elements are valid and `holds`, which has the input's shape.
  Expr count(Expr holds) const;
  /// The mask of a result that needs more than `least` valid elements.
  Expr hasMoreThan(double least) const;
  Expr mean(Expr values) const;

  struct Spread {
    /// The distances from the mean.
    Expr distances;
    /// The sum of their squared magnitudes.
    Expr squares;
  };
  Spread spread(Expr values) const;

  Parts input;
  llvm::SmallVector<int64_t> axes;

private:
  Expr combine(Combiner combiner, Expr values, Expr needed, mlir::Type dtype) const;
  Spread spreadAbout(Expr center, Expr values, Expr needed) const;
  Expr countTrue(Expr bools) const;

  Passes passes;
};

/// `values` in the float or complex dtype in which statistics of it are computed.
Expr toArithmetic(Expr values);
/// The data and the mask, if `values` is a `where` that puts `fill` in the place of some data, or
/// one that was converted. Otherwise there is no mask.
Parts recoverMask(Expr values, double fill);
/// In a dtype that `reduce` can compare.
Expr comparable(Expr values);
/// abs(values) squared, in a real dtype.
Expr squaredMagnitude(Expr values);

} // namespace weft::ir
