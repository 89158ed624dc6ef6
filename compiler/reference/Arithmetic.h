// The steps of which reductions, norms and products of matrices are made, each with its error.
#pragma once

#include "compiler/reference/Element.h"

#include "llvm/ADT/ArrayRef.h"

namespace weft::reference {

/// Exactly rounded, in any dtype.
Element plus(DType dtype, const Element &x, const Element &y);
/// Wraps around in an integer dtype.
Element integerTimes(DType dtype, const Element &x, const Element &y);
/// x, where the contract leaves the sign of a zero open.
Element ofEitherSign(DType dtype, Element x);

/// Whether x is less than y, for real elements.
inline bool precedes(const Element &x, const Element &y) {
  return x.real < y.real || (x.real == y.real && x.integer < y.integer);
}
/// The element that has `rank` others before it in rising order, or NaN if any is.
Element ranked(DType dtype, llvm::ArrayRef<Element> values, int64_t rank);

/// How far a sum in another order may lie from that which `plus` gives in this one.
class Reordering {
public:
  void add(const Element &term);
  double bound(DType precision) const;

private:
  double count = 0, magnitude = 0;
};

/// Computes on real numbers in double, and bounds what compiled code may get in its own precision.
class Arithmetic {
public:
  /// For an op whose result has this float or complex dtype.
  explicit Arithmetic(DType result)
      : precision(partOf(result) == DType::F64 ? DType::F64 : DType::F32), part(partOf(result)) {}

  /// The real or the imaginary parts of elements of dtype `from`, as the op sees them.
  std::vector<Element> parts(llvm::ArrayRef<Element> values, DType from,
                             Element (*which)(const Element &) = realPart) const;

  Element add(const Element &x, const Element &y) const;
  Element sub(const Element &x, const Element &y) const;
  Element mul(const Element &x, const Element &y) const;
  /// Allows for a product with the reciprocal.
  Element div(const Element &x, const Element &y) const;
  Element exp(const Element &x) const;
  /// These take only what cannot be negative, whatever its bound says.
  Element log(const Element &x) const;
  Element sqrt(const Element &x) const;
  Element pow(const Element &x, double exponent) const;
  /// Of an element of dtype `from`.
  Element magnitude(const Element &x, DType from) const;

  /// A term that may be masked counts as itself or as 0.
  Element sum(llvm::ArrayRef<Element> terms) const;
  Element mean(llvm::ArrayRef<Element> terms) const;
  /// The sum of the squared distances from the mean.
  Element spread(llvm::ArrayRef<Element> terms) const;

  /// Rounds to the result's dtype, or to that of its parts.
  Element finish(const Element &x) const { return approximate(part, x.real, x.bound); }

  const DType precision;

private:
  /// x, after so many more roundings.
  Element rounded(Element x, int roundings) const;

  DType part;
};

} // namespace weft::reference
