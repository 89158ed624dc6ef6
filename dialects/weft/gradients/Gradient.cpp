#include "dialects/weft/Gradient.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

Expr dataOf(Expr tensor) {
  return tensor.isMasked() ? tensor.ops().make<GetDataOp>(tensor.dtype(), tensor.value()) : tensor;
}

Expr maskOf(Expr tensor) {
  return tensor.ops().make<GetMaskOp>(tensor.ops().builder.getI1Type(), tensor.value());
}

Expr under(Expr tensor, Expr mask) {
  return tensor.ops().make<MaskedTensorOp>(tensor.dtype(), tensor.value(), dataOf(mask).value());
}

Expr maskedLike(Expr tensor, Expr other) {
  return other.isMasked() ? under(tensor, maskOf(other)) : tensor;
}

Expr unite(Expr a, Expr b) {
  if (!a || !b)
    return a ? a : b;
  if (!a.isMasked() || !b.isMasked())
    return dataOf(a) + dataOf(b);
  Builder &builder = a.ops().builder;
  return apply("add", {a, b},
               builder.getNamedAttr("masks", MasksAttr::get(builder.getContext(), Masks::Union)));
}

Expr keptWhere(Expr condition, Expr g) {
  return maskedLike(where(dataOf(condition), dataOf(g), g.like(0)), g);
}

Expr zerosLike(Expr tensor) {
  return maskedLike(tensor.like(0).broadcastTo(tensor.shape()), tensor);
}

Expr conjugated(Expr tensor) {
  return isa<ComplexType>(tensor.dtype()) ? apply("conj_physical", tensor) : tensor;
}

Expr reduceAlong(StringRef name, Expr tensor, ArrayRef<int64_t> axes) {
  Builder &builder = tensor.ops().builder;
  return apply(name, tensor,
               {builder.getNamedAttr("axes", builder.getDenseI64ArrayAttr(axes)),
                builder.getNamedAttr("keepdim", builder.getUnitAttr())});
}

Expr sumTo(Expr tensor, ArrayRef<Index> sizes) {
  if (isSameShape(tensor.shape(), sizes))
    return tensor;
  MixedList list(tensor.ops().builder, sizes);
  return tensor.ops().make<SumToOp>(tensor.dtype(), tensor.value(), list.values, list.numbers);
}

Expr countAlong(Expr tensor, ArrayRef<int64_t> axes) {
  auto complex = dyn_cast<ComplexType>(tensor.dtype());
  return reduceAlong("sum", maskOf(tensor), axes)
      .to(complex ? complex.getElementType() : tensor.dtype());
}

// Zeros are kept out of the division, and one of them stays a factor, so that the second derivative
// sees it.
Expr productOfOthers(Expr x, GroupTotal total) {
  auto isZero = [](Expr own) { return (own == 0).to(own.ops().builder.getI64Type()); };
  auto factors = [](Expr own) { return where(own == 0, own.like(1), own); };
  auto zeros = [](Expr own) { return where(own == 0, own, own.like(0)); };
  Expr otherZeros = total("sum", isZero) - isZero(x);
  Expr ofZeros = where(otherZeros == 1, total("sum", zeros) - zeros(x), x.like(0));
  Expr others = total("prod", factors) / factors(x);
  return where(otherZeros == 0, others, others * ofZeros);
}

Expr flip(Expr tensor, int64_t axis) { return tensor.slice(axis, -1, -maxSize - 1, -1); }

Expr indexSelect(Expr tensor, Expr indices, int64_t axis) {
  return tensor.ops().make<IndexSelectOp>(tensor.dtype(), tensor.value(), indices.value(), axis);
}

Expr indexSum(Expr tensor, Expr indices, int64_t axis, Index size) {
  MixedList list(tensor.ops().builder, size);
  return tensor.ops().make<IndexSumOp>(tensor.dtype(), tensor.value(), indices.value(), list.values,
                                       axis, list.numbers);
}

Expr placed(Expr tensor, int64_t axis, Index start, Index size) {
  Indices lows(tensor.rank()), highs(tensor.rank());
  lows[axis] = start;
  highs[axis] = size - start - tensor.shape()[axis];
  return tensor.pad(lows, highs, /*masksBorder=*/tensor.isMasked());
}

// A NaN marks all that it reaches, whatever the weights.
Expr throughLinear(Expr gradient, function_ref<Expr(Expr)> map) {
  Expr result = map(dataOf(gradient));
  if (!gradient.isMasked())
    return result;
  return under(result,
               apply("isnan", map(where(maskOf(gradient), gradient.like(NAN), gradient.like(0)))));
}

} // namespace weft::ir
