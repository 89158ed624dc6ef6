#include "passes/lowering/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace weft::ir {

Polynomial Polynomial::ofAtom(unsigned atom) {
  Polynomial result;
  result.add({atom}, 1);
  return result;
}

void Polynomial::add(const Monomial &monomial, int64_t coefficient) {
  int64_t &sum = terms[monomial];
  sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(coefficient));
  if (sum == 0)
    terms.erase(monomial);
}

int64_t Polynomial::constantTerm() const {
  auto found = terms.find({});
  return found == terms.end() ? 0 : found->second;
}

std::optional<int64_t> Polynomial::constant() const {
  if (terms.size() != terms.count({}))
    return std::nullopt;
  return constantTerm();
}

bool Polynomial::isAtom() const {
  return terms.size() == 1 && terms.begin()->first.size() == 1 && terms.begin()->second == 1;
}

Polynomial Polynomial::coefficientOf(unsigned atom) const {
  Polynomial result;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial rest = monomial;
    if (auto *found = llvm::find(rest, atom); found != rest.end()) {
      rest.erase(found);
      result.add(rest, coefficient);
    }
  }
  return result;
}

bool Polynomial::contains(const Polynomial &part) const {
  return llvm::includes(terms, part.terms);
}

Polynomial operator+(Polynomial a, const Polynomial &b) {
  for (const auto &[monomial, coefficient] : b.terms)
    a.add(monomial, coefficient);
  return a;
}

Polynomial operator*(const Polynomial &a, const Polynomial &b) {
  Polynomial result;
  for (const auto &[left, x] : a.terms) {
    for (const auto &[right, y] : b.terms) {
      Monomial both;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both));
      result.add(both, static_cast<int64_t>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y)));
    }
  }
  return result;
}

} // namespace weft::ir
