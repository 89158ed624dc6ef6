// Index arithmetic in a normal form, in which strides can be read off and offsets compared.
#pragma once

#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>

namespace weft::ir {

/// A product of atoms, by their numbers, sorted.
using Monomial = llvm::SmallVector<unsigned, 3>;

/// Coefficients wrap around at 64 bits, as the arithmetic that they stand for does.
struct Polynomial {
  Polynomial(int64_t constant = 0) { add({}, constant); }
  static Polynomial ofAtom(unsigned atom);

  void add(const Monomial &monomial, int64_t coefficient);
  int64_t constantTerm() const;
  /// Empty unless the constant term is the only one.
  std::optional<int64_t> constant() const;
  /// Whether it is one atom and nothing more.
  bool isAtom() const;
  /// What multiplies `atom`, in the terms that hold it.
  Polynomial coefficientOf(unsigned atom) const;
  /// Whether each term of `part` is a term of this.
  bool contains(const Polynomial &part) const;

  friend Polynomial operator+(Polynomial a, const Polynomial &b);
  friend Polynomial operator*(const Polynomial &a, const Polynomial &b);
  friend Polynomial operator-(const Polynomial &a, const Polynomial &b) { return a + b * -1; }
  friend bool operator==(const Polynomial &a, const Polynomial &b) { return a.terms == b.terms; }
  friend bool operator<(const Polynomial &a, const Polynomial &b) { return a.terms < b.terms; }

  /// No coefficient is 0.
  std::map<Monomial, int64_t> terms;
};

} // namespace weft::ir
