#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/WeightedSum.h"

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

Tensor run(ir::MatmulOp op, const Frame &frame) {
  const Tensor x = frame.factor(op.getX()), y = frame.factor(op.getY());
  bool hasRows = x.rank() > 1, hasColumns = y.rank() > 1, isPlain = !isMasked(op.getResult());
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

} // namespace weft::reference
