// The gradients of the reductions, softmax and the norms.

#include "dialects/weft/Gradient.h"
#include "dialects/weft/ops/Norms.h"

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

Expr ProdOp::gradient(OpOperand &, Expr g) {
  Reduced own(*this, g);
  Expr x = own.wide();
  Expr others = productOfOthers(x, [&](StringRef name, function_ref<Expr(Expr)> term) {
    return reduceAlong(name, term(x), own.axes);
  });
  return own.g.to(x.dtype()) * conjugated(others);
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

template <typename Op>
static Expr normalizeGradient(Op op, OpOperand &operand, Expr g, const NormShapes &shapes) {
  Expander &ops = g.ops();
  g = g.to(arithmeticType(g.dtype())).reshape(shapes.input);
  Expr x = ops.of(op.getInput()).to(g.dtype()).reshape(shapes.input);
  auto axes = llvm::to_vector(llvm::seq(shapes.first, x.rank()));
  auto center = [&](Expr values) {
    return isa<RmsNormOp>(op) ? values : values - reduceAlong("mean", values, axes);
  };
  Expr centered = center(center(x));
  Expr scale = apply("rsqrt", reduceAlong("mean", centered * centered, axes) +
                                  numberOr(op.getEps(), defaultEps));
  Expr normal = centered * scale;
  Indices shape = ops.shapes.of(operand.get());
  if (operand != op.getInputMutable()) {
    bool isWeight = op.getWeight() && operand.getOperandNumber() == 1;
    return sumTo(isWeight ? g * normal : g, shapes.parameter).reshape(shape);
  }
  if (op.getWeight())
    g = g * ops.of(op.getWeight()).to(g.dtype()).reshape(shapes.parameter);
  g = acrossSlices(g, x, axes);
  return (scale * (center(g) - normal * reduceAlong("mean", g * normal, axes))).reshape(shape);
}

Expr LayerNormOp::gradient(OpOperand &operand, Expr g) {
  return normalizeGradient(*this, operand, g,
                           NormShapes::overLastAxes(g.shape(), static_cast<int64_t>(getAxis())));
}

Expr RmsNormOp::gradient(OpOperand &operand, Expr g) {
  return normalizeGradient(*this, operand, g,
                           NormShapes::overLastAxes(g.shape(), static_cast<int64_t>(getAxis())));
}

Expr InstanceNormOp::gradient(OpOperand &operand, Expr g) {
  return normalizeGradient(*this, operand, g, NormShapes::byChannel(g.shape()));
}

Expr GroupNormOp::gradient(OpOperand &operand, Expr g) {
  return normalizeGradient(*this, operand, g,
                           NormShapes::byGroup(g.shape(), getGroupsAttr().getInt()));
}

Expr BatchNormOp::gradient(OpOperand &operand, Expr g) {
  Expander &ops = g.ops();
  g = g.to(arithmeticType(g.dtype()));
  Indices column = NormShapes::byChannel(g.shape()).parameter;
  auto total = [&](Expr terms) { return sumTo(terms, column).reshape(column[0]); };
  Expr factor = factorOf(*this, ops);
  if (operand == getInputMutable())
    return g * factor.reshape(column);
  if (operand == getMeanMutable())
    return -(total(g) * factor);
  if (getBias() && operand.getOperandNumber() + 1 == getNumOperands())
    return total(g);
  auto wide = [&](Value value) { return ops.of(value).to(g.dtype()); };
  Expr byFactor = total(g * (wide(getInput()) - wide(getMean()).reshape(column)));
  Expr variance = wide(getVariance()) + numberOr(getEps(), defaultEps);
  return operand == getVarianceMutable() ? byFactor * (factor / variance * -0.5)
                                         : byFactor / apply("sqrt", variance);
}

} // namespace weft::ir
