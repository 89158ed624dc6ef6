// einsum, as diagonals, sums and a matrix product for each pair of operands.

#include "dialects/weft/DTypes.h"
#include "dialects/weft/ops/Matmul.h"
#include "dialects/weft/ops/Slices.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace weft::ir {

using Term = Equation::Term;
static constexpr StringLiteral ellipsis = "...";

Term distinct(ArrayRef<int> labels) {
  return llvm::to_vector(SetVector<int>(labels.begin(), labels.end()));
}

/// Those of `labels` that `others` has, or with `has` false, that it lacks.
static Term among(ArrayRef<int> labels, ArrayRef<int> others, bool has = true) {
  return llvm::filter_to_vector(
      labels, [&](int label) { return llvm::is_contained(others, label) == has; });
}

static int64_t axisOf(int label, ArrayRef<int> labels) {
  return llvm::find(labels, label) - labels.begin();
}

/// An ellipsis stands for `unnamed` axes.
static FailureOr<Term> parseTerm(EinsumOp op, StringRef text, int64_t unnamed) {
  auto [before, after] = text.split(ellipsis);
  if (!llvm::all_of(before, llvm::isAlpha) || !llvm::all_of(after, llvm::isAlpha))
    return op.emitOpError() << "a term must hold letters and at most one '...', got '" << text
                            << "'";
  Term term(before.begin(), before.end());
  if (text.contains(ellipsis) && unnamed > 0)
    llvm::append_range(term, llvm::seq(-static_cast<int>(unnamed), 0));
  llvm::append_range(term, after);
  return term;
}

FailureOr<Equation> Equation::of(EinsumOp op) {
  std::string text = op.getEquation().str();
  std::erase(text, ' ');
  auto [left, right] = StringRef(text).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != op.getInputs().size())
    return op.emitOpError() << "equation '" << text << "' has " << terms.size()
                            << " terms, but there are " << op.getInputs().size() << " operands";
  Equation equation;
  Term all;
  for (auto [number, own, operand] : llvm::enumerate(terms, op.getInputs())) {
    int64_t rank = cast<ShapedType>(operand.getType()).getRank();
    FailureOr<Term> term = parseTerm(op, own, rank - llvm::count_if(own, llvm::isAlpha));
    if (failed(term))
      return failure();
    if (std::ssize(*term) != rank)
      return op.emitOpError() << "term '" << own << "' does not fit operand " << number << ", "
                              << operand.getType();
    all.append(*term);
    equation.operands.push_back(*term);
  }
  Term sorted = distinct(all);
  llvm::sort(sorted);
  if (left.size() == text.size()) {
    equation.result = llvm::filter_to_vector(
        sorted, [&](int label) { return label < 0 || llvm::count(all, label) == 1; });
    return equation;
  }
  FailureOr<Term> result = parseTerm(op, right, sorted.empty() ? 0 : -sorted.front());
  if (failed(result))
    return failure();
  if (among(distinct(*result), all).size() != result->size())
    return op.emitOpError()
           << "the result's letters must be distinct and occur in an operand, got '" << text << "'";
  equation.result = *result;
  return equation;
}

std::string Equation::text() const {
  auto spell = [](const Term &term) {
    std::string letters;
    for (int label : term)
      if (label >= -1)
        letters += label < 0 ? ellipsis.str() : std::string(1, static_cast<char>(label));
    return letters;
  };
  return llvm::join(llvm::map_to_vector(operands, spell), ",") + "->" + spell(result);
}

/// The labels that the result, or an operand from the `first` on, has.
static Term neededFrom(size_t first, const Equation &equation) {
  Term needed = equation.result;
  for (const Term &term : llvm::drop_begin(equation.operands, first))
    needed.append(term);
  return needed;
}

FailureOr<Inferred> EinsumOp::infer(ShapeRule &rule) {
  FailureOr<Equation> equation = Equation::of(*this);
  if (failed(equation))
    return failure();
  Type dtype = getElementTypeOrSelf(getInputs().front());
  llvm::SmallDenseMap<int, Index> sizes;
  auto shapeOf = [&](const Term &term) {
    return llvm::map_to_vector<5>(term, [&](int label) { return sizes.at(label); });
  };
  Term held;
  for (auto [number, term, operand] : llvm::enumerate(equation->operands, getInputs())) {
    if (getElementTypeOrSelf(operand) != dtype || dtype.isInteger(1))
      return emitOpError() << "operands must have one dtype, and not i1, got " << getOperandTypes();
    Indices shape = rule.shapes.of(operand);
    for (auto [label, size] : llvm::zip_equal(term, shape)) {
      std::string name = label < 0 ? ellipsis.str() : std::string(1, static_cast<char>(label));
      Index first = shape[axisOf(label, term)];
      if (llvm::count(term, label) > 1)
        rule.agree(first, size,
                   "operand " + Twine(number) + " repeats '" + name + "' with sizes {} and {}");
      if (auto [known, isNew] = sizes.try_emplace(label, first); !isNew)
        known->second = rule.broadcast({known->second}, {first}, "sizes of '" + name + "'").front();
    }
    held.append(term);
    rule.requireCountable("the set of terms", shapeOf(distinct(held)));
    held = among(distinct(held), neededFrom(number + 1, *equation));
    if (std::ssize(held) > WEFT_MAX_RANK)
      return emitOpError() << "the product up to operand " << number << " has " << held.size()
                           << " axes, but " << WEFT_MAX_RANK << " is the most";
  }
  return Inferred{dtype, shapeOf(equation->result)};
}

Expr relabelled(Expr tensor, ArrayRef<int> from, ArrayRef<int> to) {
  Indices shape = tensor.shape();
  auto axes = llvm::map_to_vector(among(to, from), [&](int label) { return axisOf(label, from); });
  return tensor.transpose(axes).reshape(llvm::map_to_vector(to, [&](int label) {
    return llvm::is_contained(from, label) ? shape[axisOf(label, from)] : Index(1);
  }));
}

namespace {
/// A tensor with a distinct label for each axis.
struct Factor {
  Parts parts;
  Term labels;

  Index sizeOf(int label) const { return parts.data.shape()[axisOf(label, labels)]; }
  Parts as(ArrayRef<int> wanted) const {
    return parts.changed([&](Expr part) { return relabelled(part, labels, wanted); });
  }
};
} // namespace

/// Takes the place of `first`, and `second` goes. In rows of n + 1, it is the first column.
static Expr diagonal(Expr tensor, int64_t first, int64_t second) {
  Term all = llvm::to_vector_of<int>(llvm::seq(tensor.rank()));
  Term pair = {static_cast<int>(first), static_cast<int>(second)}, order = among(all, pair, false);
  order.append(pair);
  tensor = relabelled(tensor, all, order);
  Indices shape = tensor.shape();
  Index n = shape.pop_back_val();
  int64_t last = std::ssize(shape) - 1;
  Indices flat = shape, rows = shape, none(shape.size()), end = none;
  flat.back() = n * n;
  end.back() = n;
  rows.push_back(n + 1);
  tensor = tensor.reshape(flat).pad(none, end).reshape(rows).slice(last + 1, 0, 1).reshape(shape);
  return relabelled(tensor, ArrayRef(order).drop_back(), among(all, pair.back(), false));
}

static Factor withoutRepeats(Parts parts, Term labels) {
  for (int64_t axis = std::ssize(labels) - 1; axis > 0; --axis) {
    int64_t first = axisOf(labels[axis], labels);
    if (first == axis)
      continue;
    if (parts.mask)
      parts.mask = parts.maskAlong({first, axis});
    parts = parts.changed([&](Expr part) { return diagonal(part, first, axis); });
    labels.erase(labels.begin() + axis);
  }
  return {parts, labels};
}

/// Sums over each label that is not `needed`.
static Factor summed(const Factor &x, ArrayRef<int> needed, bool isMasked) {
  auto axes = llvm::map_to_vector(among(x.labels, needed, false),
                                  [&](int label) { return axisOf(label, x.labels); });
  if (axes.empty())
    return x;
  Expander &ops = x.parts.data.ops();
  Type dtype = arithmeticType(x.parts.data.dtype());
  Slices slices(x.parts, axes, Slices::Passes::One);
  Expr sums = slices.reduce(Combiner::Add, x.parts.data.to(dtype)).to(dtype);
  Parts kept{sums, isMasked ? ops.align(slices.hasMoreThan(0), sums.shape()) : Expr()};
  return {kept.changed([&](Expr part) { return part.squeeze(axes); }), among(x.labels, needed)};
}

/// With one axis for each of `groups`, whose labels first take their `size`. A batch axis of size 1
/// stays so, and any of a mask.
static Parts merged(const Factor &x, ArrayRef<Term> groups, function_ref<Index(int)> size) {
  Term order;
  for (const Term &group : groups)
    order.append(group);
  Parts ordered = x.as(order);
  auto merge = [&](Expr part, bool isMask) {
    Indices whole = part.shape(), shape;
    MutableArrayRef<Index> rest = whole;
    for (const Term &group : groups) {
      MutableArrayRef<Index> own = rest.take_front(group.size());
      rest = rest.drop_front(group.size());
      bool isBatch = &group < groups.end() - 2;
      if (!(isMask || isBatch) || !product(own).is(1))
        llvm::transform(group, own.begin(), size);
      shape.push_back(product(own));
    }
    return part.broadcastTo(whole).reshape(shape);
  };
  return {merge(ordered.data, false), ordered.mask ? merge(ordered.mask, true) : Expr()};
}

static Factor contract(Factor x, Factor y, ArrayRef<int> needed, bool isMasked) {
  Expander &ops = x.parts.data.ops();
  Term shared = among(x.labels, y.labels), inner = among(shared, needed, false);
  Term batch = among(shared, needed), rows = among(x.labels, shared, false),
       columns = among(y.labels, shared, false);
  Term labels = llvm::to_vector(llvm::concat<int>(batch, rows, columns));
  Type dtype = arithmeticType(x.parts.data.dtype());
  if (inner.empty() || x.parts.data.dtype() != y.parts.data.dtype()) {
    x.parts.data = x.parts.data.to(dtype);
    y.parts.data = y.parts.data.to(dtype);
  }
  if (inner.empty()) {
    Parts left = x.as(labels), right = y.as(labels);
    Expr products = left.data * right.data;
    return {{products, ops.align(both(left.mask, right.mask), products.shape())}, labels};
  }

  ShapeRule rule(ops.shapes, ops.builder.getBlock()->getParentOp());
  auto size = [&](int label) {
    if (llvm::is_contained(shared, label))
      return rule.broadcast({x.sizeOf(label)}, {y.sizeOf(label)}).front();
    return (llvm::is_contained(rows, label) ? x : y).sizeOf(label);
  };
  SmallVector<Term> groups;
  for (int label : batch) {
    if (std::ssize(groups) < maxMatmulRank - 2)
      groups.emplace_back();
    groups.back().push_back(label);
  }
  auto matrices = [&](const Factor &factor, const Term &down, const Term &across) {
    SmallVector<Term> all = groups;
    all.append({down, across});
    return merged(factor, all, size);
  };
  Parts left = matrices(x, rows, inner), right = matrices(y, inner, columns);
  Parts product = isMasked ? maskedProductOf(left, right) : Parts{productOf(left, right)};
  product.data = product.data.to(dtype);

  groups.append({rows, columns});
  product.mask = ops.align(product.mask, product.data.shape());
  auto split = [&](Expr part) {
    Indices shape;
    for (auto [group, whole] : llvm::zip_equal(groups, part.shape()))
      for (int label : group)
        shape.push_back(whole.is(1) ? 1 : size(label));
    return part.reshape(shape);
  };
  return {product.changed(split), labels};
}

Parts EinsumOp::expand(Expander &ops) {
  Equation equation = Equation::of(*this).value();
  bool isMasked = ir::isMasked(getType());
  std::optional<Factor> total;
  for (auto [number, term, operand] : llvm::enumerate(equation.operands, getInputs())) {
    Term later = neededFrom(number + 1, equation), needed = later;
    if (total)
      needed.append(total->labels);
    Factor next = summed(withoutRepeats(ops.partsOf(operand), term), needed, isMasked);
    total = total ? contract(*total, next, later, isMasked) : next;
  }
  Parts result = total.value().as(equation.result);
  return {result.data.to(getType().getElementType()), result.mask};
}

} // namespace weft::ir
