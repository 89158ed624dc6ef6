// The gradients of the reductions, softmax, the norms and matmul.

#include "dialects/weft/Gradient.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

namespace {
/// A reduction's input, result and gradient, all with the input's rank.
struct Reduced {
  template <typename Op>
  Reduced(Op op, Expr gradient)
      : x(gradient.ops().of(op.getInput())), z(gradient.ops().of(op)), g(gradient),
        axes(reducedAxes(op.getAxes(), x.rank(), std::is_same_v<Op, MatrixNormOp>)) {
    for (int64_t axis : llvm::seq(op.getKeepdim() ? 0 : x.rank())) {
      if (llvm::is_contained(axes, axis)) {
        z = z.unsqueeze(axis);
        g = g.unsqueeze(axis);
      }
    }
  }

  Expr spread(Expr each) const { return each.broadcastTo(x.shape()); }
  /// Counts can be too large for `f16`.
  Expr wide() const { return x.to(arithmeticType(x.dtype())); }

  Expr x, z, g;
  SmallVector<int64_t> axes;
};
} // namespace

/// `g` in equal shares for the `values` that are `chosen`, as in PyTorch.
static Expr shareAmong(Expr values, Expr chosen, Expr g, ArrayRef<int64_t> axes) {
  Expr isChosen = (values == chosen) | apply("isnan", values);
  Expr count = reduceAlong("sum", isChosen, axes).to(arithmeticType(g.dtype()));
  return maskedLike(keptWhere(isChosen, g.to(count.dtype()) / count), values);
}

template <typename Op>
static Expr selectionGradient(Op op, Expr g) {
  Reduced own(op, g);
  return shareAmong(own.x, own.z, own.g, own.axes);
}

Expr AminOp::gradient(OpOperand &, Expr g) { return selectionGradient(*this, g); }
Expr AmaxOp::gradient(OpOperand &, Expr g) { return selectionGradient(*this, g); }
Expr MedianOp::gradient(OpOperand &, Expr g) { return selectionGradient(*this, g); }

Expr SumOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  return own.spread(own.g);
}

Expr MeanOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  return own.spread(own.g.to(own.wide().dtype()) / countAlong(own.wide(), own.axes));
}

// The product of the others. Zeros are kept out of the division, and one of them stays a factor, so
// that the second derivative sees it.
Expr ProdOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  Expr x = own.wide(), isZero = x == 0;
  Expr factors = where(isZero, x.like(1), x), zeros = where(isZero, x, x.like(0));
  Expr otherZeros = reduceAlong("sum", isZero, own.axes) - isZero.to(g.ops().builder.getI64Type());
  Expr ofZeros = where(otherZeros == 1, reduceAlong("sum", zeros, own.axes) - zeros, x.like(0));
  Expr others = reduceAlong("prod", factors, own.axes) / factors;
  return own.g.to(x.dtype()) * conjugated(where(otherZeros == 0, others, others * ofZeros));
}

/// Half the gradient of the variance.
template <typename Op>
static Expr halfVarianceGradient(Op op, const Reduced &own, Expr g) {
  Expr x = own.wide();
  Expr freedom = countAlong(x, own.axes) - numberOr(op.getCorrection(), 1);
  freedom = apply("maximum", {freedom, freedom.like(0)});
  return (x - reduceAlong("mean", x, own.axes)) * (g.to(freedom.dtype()) / freedom);
}

Expr VarOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  return halfVarianceGradient(*this, own, own.g) * 2;
}

Expr StdOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  return halfVarianceGradient(*this, own, keptWhere(own.z != 0, own.g / own.z));
}

Expr LogsumexpOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  return own.g * apply("exp", own.x - own.z);
}

/// At 0, where a norm has no slope, the gradient is 0.
static Expr normGradient(const Reduced &own, double ord) {
  if (ord == 0)
    return zerosLike(own.spread(own.g));
  if (ord == 2)
    return own.x * keptWhere(own.z != 0, own.g / own.z);
  Expr direction = apply("sgn", own.x), sizes = apply("abs", own.x);
  if (ord == 1)
    return direction * own.g;
  if (std::isinf(ord))
    return direction * shareAmong(sizes, reduceAlong(ord > 0 ? "amax" : "amin", sizes, own.axes),
                                  own.g, own.axes);
  Expr slope = apply("pow", {sizes / own.z, sizes.like(ord - 1)});
  return direction * keptWhere((sizes != 0) & (own.z != 0), slope * own.g);
}

Expr NormOp::gradient(OpOperand &, Expr g) {
  return normGradient({*this, g}, numberOr(getOrd(), 2));
}

Expr MatrixNormOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  double ord = numberOr(getOrd(), 2);
  if (ord == 2)
    return normGradient(own, 2);
  if (std::isinf(ord))
    std::swap(own.axes[0], own.axes[1]);
  Expr sums = reduceAlong("sum", apply("abs", own.wide()), own.axes[0]);
  Expr chosen = reduceAlong(ord > 0 ? "amax" : "amin", sums, own.axes[1]);
  return apply("sgn", own.x) * shareAmong(sums, chosen, own.g, own.axes[1]);
}

Expr CumsumOp::gradient(OpOperand &, Expr g) {
  int64_t axis = positiveAxis(getAxisAttr().getInt(), g.rank());
  return throughLinear(g, [&](Expr plain) {
    return flip(g.ops().make<CumsumOp>(plain.dtype(), flip(plain, axis).value(), axis), axis);
  });
}

/// Each element of a slice of `x` gets a gradient if any of the result's does.
static Expr acrossSlices(Expr g, Expr x, ArrayRef<int64_t> axes) {
  g = g.to(arithmeticType(g.dtype()));
  return g.isMasked() ? maskedLike(under(dataOf(g), reduceAlong("any", maskOf(g), axes)), x) : g;
}

Expr SoftmaxOp::gradient(OpOperand &, Expr g) {
  int64_t axis = positiveAxis(getAxisAttr().getInt(), g.rank());
  Expr z = g.ops().of(getResult());
  g = acrossSlices(g, z, axis);
  return z * (g - reduceAlong("sum", g * z, axis));
}

Expr LogSoftmaxOp::gradient(OpOperand &, Expr g) {
  int64_t axis = positiveAxis(getAxisAttr().getInt(), g.rank());
  Expr z = g.ops().of(getResult());
  g = acrossSlices(g, z, axis);
  return g - apply("exp", z.to(g.dtype())) * reduceAlong("sum", g, axis);
}

/// For a norm over the axes from `first` on, whose weight and bias take `parameterShape` first.
template <typename Op>
static Expr normalizeGradient(Op op, OpOperand &operand, Expr g, int64_t first,
                              ArrayRef<Index> parameterShape) {
  Expander &ops = g.ops();
  g = g.to(arithmeticType(g.dtype()));
  Expr x = ops.of(op.getInput()).to(g.dtype());
  auto axes = llvm::to_vector(llvm::seq(first, x.rank()));
  Expr centered = x - reduceAlong("mean", x, axes);
  centered = centered - reduceAlong("mean", centered, axes);
  Expr scale =
      apply("rsqrt", reduceAlong("mean", centered * centered, axes) + numberOr(op.getEps(), 1e-5));
  Expr normal = centered * scale;
  if (operand != op.getInputMutable()) {
    bool isWeight = op.getWeight() && operand.getOperandNumber() == 1;
    return sumTo(isWeight ? g * normal : g, parameterShape).reshape(ops.shapes.of(operand.get()));
  }
  if (op.getWeight())
    g = g * ops.of(op.getWeight()).to(g.dtype()).reshape(parameterShape);
  g = acrossSlices(g, x, axes);
  return scale *
         (g - reduceAlong("mean", g, axes) - normal * reduceAlong("mean", g * normal, axes));
}

Expr LayerNormOp::gradient(OpOperand &operand, Expr g) {
  int64_t first = positiveAxis(static_cast<int64_t>(getAxis()), g.rank());
  Indices shape = g.shape();
  return normalizeGradient(*this, operand, g, first, ArrayRef(shape).drop_front(first));
}

Expr InstanceNormOp::gradient(OpOperand &operand, Expr g) {
  Indices column(g.rank() - 1, 1);
  column[0] = g.shape()[1];
  return normalizeGradient(*this, operand, g, 2, column);
}

Expr MatmulOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  Expr x = ops.of(getX()), y = ops.of(getY());
  if (y.rank() == 1) {
    y = y.unsqueeze(1);
    g = g.unsqueeze(g.rank());
  }
  if (x.rank() == 1) {
    x = x.unsqueeze(0);
    g = g.unsqueeze(g.rank() - 1);
  }
  auto adjoint = [](Expr matrix) {
    SmallVector<int64_t> axes = Order::rowMajor(matrix.rank()).axes;
    std::swap(axes.end()[-2], axes.back());
    return conjugated(matrix).transpose(axes);
  };
  auto times = [&](Expr a, Expr b) { return ops.make<MatmulOp>(a.dtype(), a.value(), b.value()); };
  Indices shape = ops.shapes.of(operand.get());
  if (operand == getXMutable())
    return sumTo(times(g, adjoint(y)), x.shape()).reshape(shape);
  // With one matrix for the whole batch, the batch is only more rows.
  if (y.rank() == 2 && x.rank() > 2) {
    Indices sizes = x.shape();
    Index rows = product(ArrayRef(sizes).drop_back());
    x = x.reshape({rows, sizes.back()});
    g = g.reshape({rows, g.shape().back()});
  }
  return sumTo(times(adjoint(x), g), y.shape()).reshape(shape);
}

} // namespace weft::ir
