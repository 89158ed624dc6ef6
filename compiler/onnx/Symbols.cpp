#include "compiler/onnx/Symbols.h"

#include "compiler/graph/Call.h"
#include "dialects/weft/Graph.h"
#include "dialects/weft/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>
#include <numeric>

namespace arith = mlir::arith;
using mlir::Operation;

namespace weft::onnx {

static mlir::Value valueIn(const detail::NodePtr &node) {
  if (!node)
    throw Error{"the translation gave a Tensor that holds nothing", Error::Kind::Internal};
  if (node->mistake)
    throw Error(*node->mistake);
  return node->value;
}

mlir::Value valueOf(const Tensor &tensor) { return valueIn(detail::Access::node(tensor)); }
mlir::Value valueOf(const Size &size) { return valueIn(detail::Access::node(size)); }

/// What a dynamic index adds its number to.
static mlir::Value baseOf(ir::Index index) {
  return mlir::Value::getFromOpaquePointer(index.key().first);
}

Symbols::Symbols(const Graph &graph)
    : state(detail::Access::state(graph)), inputCount(state->function().getNumArguments()),
      shapes(state->function()), checked(state->function().front().back().getPrevNode()) {
  for (size_t number = 0; number < inputCount; ++number)
    names.push_back(ir::inputName(state->function(), number));
  for (mlir::BlockArgument input : state->function().getArguments())
    for (auto [axis, size] : llvm::enumerate(shapes.of(input)))
      if (!size.constant() && dependencies.try_emplace(baseOf(size), unknown(names.size())).second)
        names.push_back(ir::sizeName(state->function(), input.getArgNumber(), axis).str());
  for (mlir::BlockArgument input : state->function().getArguments())
    shapeOf(wrap(input, Tensor()));
}

Unknowns Symbols::unknown(size_t bit) const { return Unknowns(bit + 1).set(bit); }

void Symbols::check() {
  if (state->firstMistake)
    throw Error(*state->firstMistake);
  // In order, so that no query recurses through the whole graph.
  while (!checked->getNextNode()->hasTrait<mlir::OpTrait::IsTerminator>()) {
    checked = checked->getNextNode();
    mlir::Value result = checked->getResult(0);
    if (result.getType().isIndex())
      shapes.index(result);
    else if (llvm::isa<mlir::ShapedType>(result.getType()))
      shapes.of(result);
    if (mlir::failed(shapes.status()))
      throw state->workspace.takeError();
  }
}

// The algebra.

Symbols::Polynomial Symbols::number(int64_t value) {
  return value == 0 ? Polynomial() : Polynomial{{{}, value}};
}

std::optional<int64_t> Symbols::numberIn(const Polynomial &p) {
  if (p.empty())
    return 0;
  return p.rbegin()->first.empty() ? std::optional(p.rbegin()->second) : std::nullopt;
}

Symbols::Polynomial Symbols::add(Polynomial a, const Polynomial &b, int64_t scale) {
  for (auto [monomial, coefficient] : b) {
    int64_t &sum = a[monomial];
    hasOverflowed |= llvm::MulOverflow(coefficient, scale, coefficient) ||
                     llvm::AddOverflow(sum, coefficient, sum) || sum == INT64_MIN;
    if (sum == 0 || hasOverflowed)
      a.erase(monomial);
  }
  return a;
}

Symbols::Polynomial Symbols::atom(Kind kind, const Polynomial &a, const Polynomial &b,
                                  Range range) {
  if (hasOverflowed)
    return number(1);
  auto [entry, isNew] = atomNumbers.try_emplace({kind, a, b}, atoms.size());
  if (isNew)
    atoms.push_back({kind, a, b, range, unknownsOf(a) | unknownsOf(b)});
  return {{{entry->second}, 1}};
}

const Symbols::Atom *Symbols::asAtom(const Polynomial &p, Kind kind) const {
  if (p.size() != 1 || p.begin()->second != 1 || p.begin()->first.size() != 1)
    return nullptr;
  const Atom &only = atoms[p.begin()->first[0]];
  return only.kind == kind ? &only : nullptr;
}

std::pair<int64_t, Symbols::Monomial> Symbols::factor(const Polynomial &p) {
  if (p.size() <= 1)
    return p.empty() ? std::pair(int64_t{0}, Monomial())
                     : std::pair(p.begin()->second, p.begin()->first);
  int64_t common = 0;
  for (const auto &term : p)
    common = term.second == INT64_MIN ? 1 : std::gcd(common, term.second);
  common = std::max<int64_t>(common, 1);
  Polynomial rest = p;
  for (auto &term : rest)
    term.second /= common;
  return {common, atom(Kind::Sum, rest, {}, rangeOf(rest)).begin()->first};
}

Symbols::Polynomial Symbols::fromFactors(int64_t coefficient, Monomial monomial) {
  constexpr size_t maxDegree = 32;
  hasOverflowed |= monomial.size() > maxDegree;
  llvm::sort(monomial);
  Polynomial product = {{monomial, 1}};
  const Atom *sum = asAtom(product, Kind::Sum);
  return add({}, sum ? sum->a : product, coefficient);
}

Symbols::Polynomial Symbols::multiply(const Polynomial &a, const Polynomial &b) {
  auto [coefficient, monomial] = factor(a);
  auto [other, more] = factor(b);
  hasOverflowed |= llvm::MulOverflow(coefficient, other, coefficient) != 0;
  llvm::append_range(monomial, more);
  return fromFactors(coefficient, monomial);
}

Symbols::Polynomial Symbols::divide(const Polynomial &a, int64_t divisor) {
  Polynomial whole, rest;
  for (const auto &[monomial, coefficient] : a) {
    if (!monomial.empty() && coefficient % divisor != 0) {
      rest[monomial] = coefficient;
      continue;
    }
    whole = add(whole, {{monomial, llvm::divideFloorSigned(coefficient, divisor)}});
    rest = add(rest, number(llvm::mod(coefficient, divisor)));
  }
  if (numberIn(rest))
    return whole;
  // Two halvings are one quartering, with or without something added in between.
  Polynomial variable = rest;
  variable.erase(Monomial());
  if (const Atom *inner = asAtom(variable, Kind::Quotient); inner && numberIn(inner->b)) {
    Polynomial shifted = add(inner->a, add(rest, variable, -1), *numberIn(inner->b));
    int64_t both = *numberIn(add({}, inner->b, divisor));
    return hasOverflowed ? whole : add(whole, divide(shifted, both));
  }
  Range range = rangeOf(rest);
  auto by = static_cast<double>(divisor);
  return add(whole, atom(Kind::Quotient, rest, number(divisor),
                         {std::floor(range.low / by), std::floor(range.high / by)}));
}

Symbols::Polynomial Symbols::divide(const Polynomial &a, const Polynomial &b) {
  if (std::optional<int64_t> divisor = numberIn(b))
    return divide(a, std::max<int64_t>(*divisor, 1));
  // The rules raise a divisor to 1, and a call in which that matters fails.
  const Atom *raised = asAtom(b, Kind::Max);
  auto [divisor, below] = factor(raised && raised->a == number(1) ? raised->b : b);
  auto [coefficient, above] = factor(a);
  if (divisor > 0 && std::ranges::includes(above, below)) {
    Monomial left;
    std::ranges::set_difference(above, below, std::back_inserter(left));
    return divide(fromFactors(coefficient, left), divisor);
  }
  Range range = rangeOf(a);
  return atom(Kind::Quotient, a, b, {std::min(range.low, 0.0), std::max(range.high, 0.0)});
}

Symbols::Polynomial Symbols::extreme(Kind kind, const Polynomial &a, const Polynomial &b) {
  bool isMin = kind == Kind::Min;
  Range lead = rangeOf(add(a, b, -1)), x = rangeOf(a), y = rangeOf(b);
  if (lead.high <= 0 || lead.low >= 0)
    return (lead.high <= 0) == isMin ? a : b;
  auto pick = [&](double p, double q) { return isMin ? std::min(p, q) : std::max(p, q); };
  // In one order, with a number first.
  bool swaps = numberIn(b) || (!numberIn(a) && b < a);
  return atom(kind, swaps ? b : a, swaps ? a : b, {pick(x.low, y.low), pick(x.high, y.high)});
}

Symbols::Polynomial Symbols::broadcast(const Polynomial &a, const Polynomial &b) {
  // `table[:n]` has min(n, size) rows. That is 1 only if n is, so beside n it must be n.
  auto isPartOf = [&](const Polynomial &part, const Polynomial &whole) {
    const Atom *least = asAtom(part, Kind::Min);
    return least && least->b == whole && numberIn(least->a) > 1;
  };
  if (isPartOf(a, b) || isPartOf(b, a))
    return isPartOf(a, b) ? b : a;
  return atom(Kind::Broadcast, std::min(a, b), std::max(a, b), {0, ir::maxSize});
}

Symbols::Range Symbols::rangeOf(const Polynomial &p) const {
  Range total = {0, 0};
  for (const auto &[monomial, coefficient] : p) {
    Range term = {static_cast<double>(coefficient), static_cast<double>(coefficient)};
    for (size_t number : monomial) {
      Range by = atoms[number].range;
      auto [low, high] = std::minmax(
          {term.low * by.low, term.low * by.high, term.high * by.low, term.high * by.high});
      // Far beyond any size, and short of infinity.
      constexpr double far = 0x1p200;
      term = {std::clamp(low, -far, far), std::clamp(high, -far, far)};
    }
    total = {total.low + term.low, total.high + term.high};
  }
  return total;
}

Unknowns Symbols::unknownsOf(const Polynomial &p) const {
  Unknowns unknowns;
  for (const auto &term : p)
    for (size_t number : term.first)
      unknowns |= atoms[number].unknowns;
  return unknowns;
}

// From the arithmetic that the shape rules emit.

std::optional<bool> Symbols::truthOf(mlir::Value condition) {
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare || !compare.getLhs().getType().isIndex())
    return std::nullopt;
  Range lead = rangeOf(add(of(compare.getLhs()), of(compare.getRhs()), -1));
  auto decide = [](bool always, bool never) {
    return always || never ? std::optional(always) : std::nullopt;
  };
  switch (compare.getPredicate()) {
  case arith::CmpIPredicate::eq:
    return decide(lead.low == 0 && lead.high == 0, lead.low > 0 || lead.high < 0);
  case arith::CmpIPredicate::slt:
    return decide(lead.high < 0, lead.low >= 0);
  case arith::CmpIPredicate::sgt:
    return decide(lead.low > 0, lead.high <= 0);
  default:
    return std::nullopt;
  }
}

std::optional<Symbols::Polynomial> Symbols::analyse(Operation *op) {
  using Maybe = std::optional<Polynomial>;
  auto at = [&](unsigned number) { return of(op->getOperand(number)); };
  return llvm::TypeSwitch<Operation *, Maybe>(op)
      .Case([&](arith::ConstantIndexOp constant) { return number(constant.value()); })
      .Case([&](arith::AddIOp) { return add(at(0), at(1)); })
      .Case([&](arith::SubIOp) { return add(at(0), at(1), -1); })
      .Case([&](arith::MulIOp) { return multiply(at(0), at(1)); })
      .Case<arith::DivUIOp, arith::FloorDivSIOp>([&](auto) { return divide(at(0), at(1)); })
      .Case([&](arith::MinSIOp) { return extreme(Kind::Min, at(0), at(1)); })
      .Case([&](arith::MaxSIOp) { return extreme(Kind::Max, at(0), at(1)); })
      .Case([&](arith::SelectOp select) -> Maybe {
        if (std::optional<bool> truth = truthOf(select.getCondition()); truth || at(1) == at(2))
          return at(truth == true ? 1 : 2);
        auto compare = select.getCondition().getDefiningOp<arith::CmpIOp>();
        if (compare && compare.getPredicate() == arith::CmpIPredicate::eq &&
            compare.getLhs() == select.getFalseValue() && of(compare.getRhs()) == number(1))
          return broadcast(at(1), at(2));
        return std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

Unknowns Symbols::unknownsIn(mlir::Value value) {
  if (auto input = llvm::dyn_cast<mlir::BlockArgument>(value))
    return unknown(input.getArgNumber());
  if (auto known = dependencies.find(value); known != dependencies.end())
    return known->second;
  Unknowns unknowns;
  for (mlir::Value operand : value.getDefiningOp()->getOperands())
    unknowns |= unknownsIn(operand);
  return dependencies[value] = unknowns;
}

Symbols::Polynomial Symbols::opaque(mlir::Value value) {
  atoms.push_back({.kind = Kind::Opaque, .unknowns = unknownsIn(value)});
  return {{{atoms.size() - 1}, 1}};
}

Symbols::Polynomial Symbols::of(mlir::Value value) {
  if (auto known = polynomials.find(value); known != polynomials.end())
    return known->second;
  bool hadOverflowed = std::exchange(hasOverflowed, false);
  std::optional<Polynomial> result = analyse(value.getDefiningOp());
  if (!result || hasOverflowed)
    result = opaque(value);
  hasOverflowed = hadOverflowed;
  return polynomials[value] = *result;
}

Symbols::Polynomial Symbols::of(ir::Index index) {
  if (index.constant())
    return number(*index.constant());
  Polynomial sum = add(of(baseOf(index)), number(index.key().second));
  return std::exchange(hasOverflowed, false) ? opaque(baseOf(index)) : sum;
}

Symbols::Polynomial Symbols::of(const Size &size) {
  if (size.known())
    return number(*size.known());
  mlir::Value value = valueOf(size);
  check();
  return of(shapes.index(value));
}

// What the importer asks.

Size Symbols::represent(const Polynomial &p, llvm::function_ref<Size()> otherwise) {
  if (std::optional<int64_t> value = numberIn(p))
    return *value;
  if (auto known = representatives.find(p); known != representatives.end())
    return known->second;
  return representatives.try_emplace(p, otherwise()).first->second;
}

Size Symbols::simplify(const Size &size) {
  Polynomial p = of(size);
  return represent(p, [&] {
    // A product is built afresh, since it may be what is left of a quotient.
    if (p.size() != 1)
      return size;
    Size product = p.begin()->second;
    for (size_t number : p.begin()->first) {
      auto known = representatives.find(fromFactors(1, {number}));
      if (known == representatives.end())
        return size;
      product = product * known->second;
    }
    return product;
  });
}

Sizes Symbols::shapeOf(const Tensor &x) {
  mlir::Value value = valueOf(x);
  check();
  Sizes sizes;
  for (ir::Index size : shapes.of(value)) {
    Polynomial p = of(size), variable = p;
    // It is the size of a tensor, which bounds an atom that only a number is added to.
    variable.erase(Monomial());
    if (variable.size() == 1 && variable.begin()->first.size() == 1 &&
        variable.begin()->second == 1) {
      auto offset = static_cast<double>(p.size() == 2 ? p.begin()->second : 0);
      Range &range = atoms[variable.begin()->first[0]].range;
      range = {std::max(range.low, -offset), std::min(range.high, ir::maxSize - offset)};
    }
    sizes.push_back(represent(p, [&] { return x.size(std::ssize(sizes)); }));
  }
  return sizes;
}

Tensor Symbols::settle(const Tensor &x) {
  Sizes sizes = shapeOf(x);
  for (auto [size, declared, own] : llvm::zip_equal(sizes, x.shape(), shapes.of(valueOf(x))))
    if (size.known() ? declared == dynamic : !own.sameAs(shapes.index(valueOf(size))))
      return broadcastTo(x, sizes);
  return x;
}

Size Symbols::within(const Size &size, const Size &low, const Size &high, const llvm::Twine &what) {
  if (same(size, low) && same(size, high))
    return size;
  return detail::Call{"size", Caller()}.within(wrap({}, Tensor()), size, low, high, what);
}

bool Symbols::dependsOnValues(const Size &size) {
  Unknowns unknowns = unknownsOf(size);
  return unknowns.any() && isValue(unknowns.find_first());
}

Unknowns Symbols::unknownsOfOperand(mlir::Value operand) {
  if (!operand.getType().isIndex())
    return unknownsIn(operand);
  ir::Index index = shapes.index(operand);
  return index.constant() ? Unknowns() : unknownsIn(baseOf(index));
}

} // namespace weft::onnx
