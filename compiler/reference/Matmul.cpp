// matmul, and the ops that are made of matrix products.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/WeightedSum.h"

#include <map>

using namespace mlir;

namespace weft::reference {

namespace {
class DotProduct {
public:
  explicit DotProduct(DType dtype) : dtype(dtype) {}

  void add(const Element &left, const Element &right) {
    Validity both = std::min(left.validity, right.validity);
    if (both == Validity::Masked)
      return;
    validity = std::max(validity, both);
    Element x = choose(both, left, {}), y = choose(both, right, {});
    if (isInteger(dtype)) {
      whole = plus(dtype, whole, integerTimes(dtype, x, y));
      return;
    }
    real.add(x, y);
    if (isComplex(dtype)) {
      real.add({-x.imag, x.bound}, imagPart(y));
      imag.add(x, imagPart(y));
      imag.add(imagPart(x), y);
    }
  }

  /// A term with one factor.
  void add(const Element &term) {
    if (!isComplex(dtype))
      return add(term, fromNumber(dtype, 1.0));
    validity = std::max(validity, term.validity);
    real.add(1, orZero(term));
    imag.add(1, imagPart(orZero(term)));
  }

  Element result() const {
    auto part = [&](const WeightedSum &sum) {
      return sum.result(partOf(dtype), Arithmetic(dtype).precision, /*roundings=*/1);
    };
    if (isInteger(dtype))
      return whole;
    return isComplex(dtype) ? joinParts(part(real), part(imag)) : part(real);
  }

  /// Whether there is a term.
  Validity validity = Validity::Masked;

private:
  DType dtype;
  Element whole;
  WeightedSum real, imag;
};
} // namespace

static Tensor multiply(const Tensor &x, const Tensor &y, bool isPlain) {
  bool hasRows = x.rank() > 1, hasColumns = y.rank() > 1;
  int64_t batchRank = std::max<int64_t>(std::max(x.rank(), y.rank()) - 2, 0);
  Shape shape(batchRank, 1);
  for (const Tensor *operand : {&x, &y})
    for (int64_t back = 1; back <= operand->rank() - 2; ++back)
      if (int64_t size = operand->size(operand->rank() - 2 - back); size != 1)
        shape[batchRank - back] = size;
  if (hasRows)
    shape.push_back(x.size(x.rank() - 2));
  if (hasColumns)
    shape.push_back(y.size(y.rank() - 1));

  return Tensor::generate(x.dtype(), shape, [&](const Index &index) {
    Index row(index.begin(), index.begin() + batchRank), column = row;
    row.append({hasRows ? index[batchRank] : 0, 0});
    column.append({0, hasColumns ? index.back() : 0});
    int64_t left = x.offsetOf(row), right = y.offsetOf(column);
    int64_t step = hasColumns ? y.stride(y.rank() - 2) : 1;
    DotProduct dot(x.dtype());
    for (int64_t k = 0; k < x.size(x.rank() - 1); ++k)
      dot.add(x[left + k], y[right + k * step]);
    return under(isPlain ? Validity::Valid : dot.validity, dot.result());
  });
}

Tensor run(ir::MatmulOp op, const Frame &frame) {
  return multiply(frame.factor(op.getX()), frame.factor(op.getY()), !isMasked(op.getResult()));
}

static Tensor converted(const Tensor &x, DType dtype) {
  return x.map(dtype, [&](const Element &element) { return convert(element, x.dtype(), dtype); });
}

/// With `f16` and `bf16` as `f32`.
static Tensor widened(const Tensor &x) {
  return isFloat(x.dtype()) ? converted(x, Arithmetic(x.dtype()).precision) : x;
}

namespace {
/// A letter names each axis. For those of an ellipsis, the codes from 1 on count from the last.
struct Labelled {
  Tensor tensor;
  std::string labels;
};
} // namespace

static std::string spelledOut(StringRef term, int64_t unnamed) {
  auto [before, after] = term.split("...");
  std::string labels = before.str();
  for (int64_t code = term.contains("...") ? unnamed : 0; code > 0; --code)
    labels += static_cast<char>(code);
  return labels + after.str();
}

/// The product of one or two factors, summed over each label that `kept` lacks.
static Labelled sumOfProducts(ArrayRef<Labelled> factors, StringRef kept, bool isPlain) {
  std::map<char, int64_t> sizes, at;
  for (const Labelled &factor : factors)
    for (auto [label, size] : llvm::zip_equal(factor.labels, factor.tensor.shape()))
      if (int64_t &known = sizes.try_emplace(label, 1).first->second; size != 1)
        known = size;
  std::string outer, inner;
  Shape shape, terms;
  for (char label : kept)
    if (auto size = sizes.extract(label)) {
      outer += label;
      shape.push_back(size.mapped());
    }
  for (auto [label, size] : sizes) {
    inner += label;
    terms.push_back(size);
  }
  auto moveTo = [&](StringRef labels, const Index &index) {
    for (auto [label, position] : llvm::zip_equal(labels, index))
      at[label] = position;
  };
  auto read = [&](const Labelled &factor) {
    return factor.tensor.at(
        llvm::map_to_vector<12>(factor.labels, [&](char own) { return at[own]; }));
  };
  DType dtype = factors[0].tensor.dtype();
  Tensor result = Tensor::generate(dtype, shape, [&](const Index &index) {
    moveTo(outer, index);
    if (factors.size() == 1 && inner.empty())
      return read(factors[0]);
    DotProduct dot(dtype);
    forEachIndex(terms, [&](const Index &term) {
      moveTo(inner, term);
      factors.size() == 1 ? dot.add(read(factors[0])) : dot.add(read(factors[0]), read(factors[1]));
    });
    return under(isPlain ? Validity::Valid : dot.validity, dot.result());
  });
  return {std::move(result), outer};
}

Tensor run(ir::EinsumOp op, const Frame &frame) {
  std::string text = op.getEquation().str();
  std::erase(text, ' ');
  auto [left, right] = StringRef(text).split("->");
  std::vector<std::string> terms;
  int64_t longest = 0;
  StringRef rest = left;
  for (Value operand : op.getInputs()) {
    StringRef term;
    std::tie(term, rest) = rest.split(',');
    int64_t unnamed = term.contains("...") ? frame[operand].rank() + 3 - std::ssize(term) : 0;
    terms.push_back(spelledOut(term, unnamed));
    longest = std::max(longest, unnamed);
  }
  std::string result = spelledOut(left == text ? "..." : right, longest);
  for (char letter = 'A'; left == text && letter <= 'z'; ++letter)
    if (left.count(letter) == 1)
      result += letter;

  bool isPlain = !isMasked(op.getResult());
  std::optional<Labelled> total;
  for (auto [number, term, operand] : llvm::enumerate(terms, op.getInputs())) {
    std::string later = result + llvm::join(ArrayRef(terms).drop_front(number + 1), "");
    Labelled next = sumOfProducts(Labelled{widened(frame[operand]), term},
                                  total ? later + total->labels : later, isPlain);
    if (total)
      next = sumOfProducts(
          {{frame.factor(total->tensor), total->labels}, {frame.factor(next.tensor), next.labels}},
          later, isPlain);
    total = std::move(next);
  }
  return converted(total.value().tensor, resultDType(op));
}

Tensor run(ir::AttentionOp op, const Frame &frame) {
  const Tensor &key = frame[op.getKey()], value = widened(frame.factor(op.getValue()));
  Index swapped = llvm::to_vector<12>(llvm::seq(key.rank()));
  std::swap(swapped.end()[-2], swapped.back());
  Tensor products = multiply(widened(frame.factor(op.getQuery())),
                             permute(widened(frame.factor(key)), swapped), /*isPlain=*/true);
  Arithmetic math(key.dtype());
  double depth = std::max<double>(static_cast<double>(key.shape().back()), 1);
  Element scale = op.getScale() ? fromNumber(math.precision, op.getScale()->convertToDouble())
                                : math.div({.real = 1}, math.sqrt({.real = depth}));

  // The mask may have batch axes that only the values have.
  Shape shape = products.shape();
  const Tensor *mask = op.getMask() ? &frame[op.getMask()] : nullptr;
  for (int64_t back = 1; mask && back <= mask->rank(); ++back) {
    if (back > std::ssize(shape))
      shape.insert(shape.begin(), 1);
    if (int64_t size = mask->size(mask->rank() - back); size != 1)
      shape.end()[-back] = size;
  }
  Tensor scores = Tensor::generate(math.precision, shape, [&](const Index &index) {
    Element score = math.mul(products.at(index), scale);
    Validity isSeen = Validity::Valid;
    if (mask && mask->dtype() == DType::Bool) {
      isSeen = validityOf(mask->at(index));
    } else if (mask) {
      score = math.add(score, convert(mask->at(index), mask->dtype(), math.precision));
      isSeen = validityOf(evaluate(std::not_equal_to(), mask->dtype(), DType::Bool, mask->at(index),
                                   {.real = -INFINITY}));
    }
    return under(op.getCausal() && index.back() > index.end()[-2] ? Validity::Masked : isSeen,
                 score);
  });
  Tensor weights = frame.factor(softmax(scores, -1, /*isLog=*/false));
  // Under a mask, an infinite value stays so even where its weight is 0.
  if (mask || op.getCausal())
    weights = weights.map(weights.dtype(), [](Element weight) {
      weight.bound = std::max(weight.bound, std::numeric_limits<double>::min());
      return weight;
    });
  // The sum is divided last.
  Tensor terms = value.map(value.dtype(), [&](Element term) {
    if (isNearOverflow(term, math.precision, static_cast<double>(shape.back())))
      term.bound = undecided;
    return term;
  });
  return converted(multiply(weights, terms, /*isPlain=*/true), key.dtype());
}

} // namespace weft::reference
