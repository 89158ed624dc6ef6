// A sum of products that compiled code may add up in any order, with or without fused multiplies.
#pragma once

#include "compiler/reference/Element.h"

namespace weft::reference {

/// A real number and its bound: an Element, less what a long sum has no time for.
struct Factor {
  Factor(double value = 0, double bound = 0) : value(value), bound(bound) {}
  Factor(const Element &element) : value(element.real), bound(element.bound) {}

  double value, bound;
};

inline Factor operator*(Factor a, Factor b) {
  return {a.value * b.value, a.bound * std::abs(b.value) + b.bound * (std::abs(a.value) + a.bound)};
}

/// Whether a finite number overflows once it is multiplied by `growth`.
inline bool isNearOverflow(Factor x, DType precision, double growth) {
  return std::isfinite(x.value) && std::abs(x.value) + x.bound > largest(precision) / growth;
}

class WeightedSum {
public:
  void add(Factor weight, Factor value) {
    ++count;
    Factor term = weight * value;
    if (!std::isfinite(term.value + term.bound)) [[unlikely]] {
      nonFinite += term.value;
      isDecided &= isSurelyNonFinite(weight, value);
      return;
    }
    sum += term.value;
    peak = std::max(peak, std::abs(sum));
    magnitude += std::abs(term.value);
    inherited += term.bound;
  }

  /// A term that may be there in full, in part, or not at all.
  void addPerhaps(Factor term) {
    double size = std::abs(term.value) + term.bound;
    add(1, {0, std::isfinite(size) ? size : undecided});
  }

  /// For a sum that so far has only such terms, and will be multiplied by `factor`.
  void scaleDoubt(double factor) { inherited *= factor; }

  /// The sum as computed in `precision` and rounded to `dtype`, where each term went through
  /// `roundings` operations before it was added.
  ///
  /// Adding n terms can lose n roundoffs of the sum of their magnitudes. That worst case would hide
  /// real faults in a long sum, and needs errors that all point one way. They do so only where
  /// equal terms meet a large partial sum, so the largest partial sum is charged n times, and the
  /// magnitudes 4 sqrt(n) times, which is beyond 10 standard deviations of errors of random sign.
  /// In a blocked sum, no term goes through more than `depth` additions.
  Element result(DType dtype, DType precision, int roundings, double depth = INFINITY) const {
    double n = static_cast<double>(count), size = magnitude + inherited;
    if (!isDecided || size > largest(precision))
      return approximate(dtype, sum + nonFinite, undecided);
    if (nonFinite != 0)
      return fromNumber(dtype, nonFinite);
    double adding =
        std::min(std::min(n, depth) * size, n * (peak + inherited) + 4 * std::sqrt(n) * size);
    double error = inherited + roundoff(precision) * (roundings * size + adding);
    return approximate(dtype, sum, size == 0 ? 0 : error + n * underflow(precision));
  }

private:
  /// Whether the product is one and the same NaN or infinity wherever the factors lie.
  static bool isSurelyNonFinite(Factor a, Factor b) {
    auto isNaN = [](Factor x) { return std::isnan(x.value) && x.bound != undecided; };
    auto keepsSign = [](Factor x) { return x.bound == 0 || std::abs(x.value) > x.bound; };
    return isNaN(a) || isNaN(b) ||
           ((std::isinf(a.value) || std::isinf(b.value)) && keepsSign(a) && keepsSign(b));
  }

  int64_t count = 0;
  double sum = 0, peak = 0, magnitude = 0, inherited = 0, nonFinite = 0;
  bool isDecided = true;
};

} // namespace weft::reference
