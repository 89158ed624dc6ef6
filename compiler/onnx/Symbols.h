// Sizes as polynomials, so that two ways to compute one size give one symbol.
#pragma once

#include "compiler/graph/GraphState.h"
#include "compiler/onnx/Node.h"
#include "dialects/weft/Shapes.h"

#include "llvm/ADT/SmallBitVector.h"

#include <deque>
#include <map>

namespace weft::onnx {

/// What only a call knows: a bit for each input's value, and then one for each named size.
using Unknowns = llvm::SmallBitVector;

/// Thrown where a translation must know them.
struct Unbound {
  Unknowns unknowns;
};

/// These throw the mistake that a handle carries.
mlir::Value valueOf(const Tensor &tensor);
mlir::Value valueOf(const Size &size);

/// The dialect's own shape rules give each size as arithmetic on the inputs' sizes, and this class
/// simplifies that. While it lives, the graph is not well formed, and must get no new input.
class Symbols {
public:
  /// Every dynamic size of an input must have a name.
  explicit Symbols(const Graph &graph);

  /// Throws the graph's first mistake, or a constraint that a new op breaks on every call.
  void check();

  /// Each is a number if it can be, and else the first Size that was seen to equal it.
  Sizes shapeOf(const Tensor &x);
  Size simplify(const Size &size);
  /// `x`, with sizes that the compiler will see to be those of `shapeOf`.
  Tensor settle(const Tensor &x);

  /// As Node::within.
  Size within(const Size &size, const Size &low, const Size &high, const llvm::Twine &what);

  bool same(const Size &a, const Size &b) { return of(a) == of(b); }
  bool isNonNegative(const Size &size) { return rangeOf(of(size)).low >= 0; }
  Unknowns unknownsOf(const Size &size) { return unknownsOf(of(size)); }
  bool dependsOnValues(const Size &size);

  /// For an op's size or scale operand. It is empty only if the dialect's rules have a number.
  Unknowns unknownsOfOperand(mlir::Value operand);
  int64_t numberOf(mlir::Value operand) { return *shapes.index(operand).constant(); }

  Unknowns unknown(size_t bit) const;
  bool isValue(size_t bit) const { return bit < inputCount; }
  const std::string &nameOf(size_t bit) const { return names[bit]; }

  template <typename Handle>
  Handle wrap(mlir::Value value, Handle handle) const {
    return detail::Access::wrap(std::make_shared<detail::Node>(state, value), std::move(handle));
  }

private:
  /// Atoms, in order.
  using Monomial = std::vector<size_t>;
  /// No coefficient is 0. A sum stays one factor of a product, as a `Sum` atom.
  using Polynomial = std::map<Monomial, int64_t>;
  struct Range {
    double low = -0x1p63, high = 0x1p63;
  };
  enum class Kind { Opaque, Sum, Min, Max, Quotient, Broadcast };
  struct Atom {
    Kind kind;
    Polynomial a, b;
    Range range;
    Unknowns unknowns;
  };

  static Polynomial number(int64_t value);
  static std::optional<int64_t> numberIn(const Polynomial &p);
  Polynomial add(Polynomial a, const Polynomial &b, int64_t scale = 1);
  Polynomial multiply(const Polynomial &a, const Polynomial &b);
  Polynomial divide(const Polynomial &a, const Polynomial &b);
  Polynomial divide(const Polynomial &a, int64_t divisor);
  Polynomial extreme(Kind kind, const Polynomial &a, const Polynomial &b);
  Polynomial broadcast(const Polynomial &a, const Polynomial &b);
  std::pair<int64_t, Monomial> factor(const Polynomial &p);
  Polynomial fromFactors(int64_t coefficient, Monomial monomial);
  Polynomial atom(Kind kind, const Polynomial &a, const Polynomial &b, Range range);
  /// Null unless `p` is one atom of that kind and no more.
  const Atom *asAtom(const Polynomial &p, Kind kind) const;
  Range rangeOf(const Polynomial &p) const;
  Unknowns unknownsOf(const Polynomial &p) const;

  /// A new atom, of which nothing is known but that it depends on what `value` does.
  Polynomial opaque(mlir::Value value);
  Polynomial of(const Size &size);
  Polynomial of(ir::Index index);
  Polynomial of(mlir::Value value);
  std::optional<Polynomial> analyse(mlir::Operation *op);
  std::optional<bool> truthOf(mlir::Value condition);
  Unknowns unknownsIn(mlir::Value value);
  Size represent(const Polynomial &p, llvm::function_ref<Size()> otherwise);

  std::shared_ptr<detail::GraphState> state;
  size_t inputCount;
  std::vector<std::string> names;
  ir::Shapes shapes;
  /// The last op that `check` has seen.
  mlir::Operation *checked;
  std::deque<Atom> atoms;
  std::map<std::tuple<Kind, Polynomial, Polynomial>, size_t> atomNumbers;
  llvm::DenseMap<mlir::Value, Polynomial> polynomials;
  llvm::DenseMap<mlir::Value, Unknowns> dependencies;
  std::map<Polynomial, Size> representatives;
  /// Set by arithmetic whose result a Polynomial cannot hold.
  bool hasOverflowed = false;
};

} // namespace weft::onnx
