// Ops that combine elements along axes. Each keeps its input's dtype, but ArgMax and ArgMin.
#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

namespace {
struct Reduction {
  explicit Reduction(Node &node) : node(node), x(node.input(0)) {
    bool takesInput = node.opset() >= (node.op() == "ReduceSum" ? 13 : 18);
    keepdim = node.flagAttr("keepdims", true);
    axes = node.axes(!takesInput   ? node.intsAttr("axes")
                     : node.has(1) ? node.ints(1)
                                   : Ints(),
                     rankOf(x));
    bool keepsAll = takesInput && node.flagAttr("noop_with_empty_axes");
    if (axes.empty() && (keepsAll || rankOf(x) == 0)) {
      // What comes before and after the reduction is still done.
      x = node.unsqueeze(x, 0);
      axes = {0};
      keepdim = false;
    } else if (axes.empty()) {
      axes = axesFrom(0, rankOf(x));
    }
  }

  Size count() const {
    Sizes shape = node.shapeOf(x), sizes;
    for (int64_t axis : axes)
      sizes.push_back(shape[axis]);
    return node.product(sizes);
  }
  Tensor sumOf(const Tensor &terms) const { return sum(terms, axes, {.keepdim = keepdim}); }
  /// The input, with f64 in place of integers.
  Tensor real() const { return isFloat(x.dtype()) ? x : to(x, DType::F64); }

  Node &node;
  Tensor x;
  Ints axes;
  bool keepdim;
};
} // namespace

template <auto formula>
static void reduce(Node &node) {
  node.require(node.dtype(0) <= DType::F64,
               "the op does not take the dtype " + Twine(nameOf(node.dtype(0))));
  node.output(to(formula(Reduction(node)), node.dtype(0)));
}

static Tensor total(const Reduction &r) { return r.sumOf(r.x); }
static Tensor product(const Reduction &r) { return prod(r.x, r.axes, {.keepdim = r.keepdim}); }
static Tensor l1(const Reduction &r) { return r.sumOf(abs(r.x)); }
static Tensor l2(const Reduction &r) { return norm(r.real(), r.axes, {.keepdim = r.keepdim}); }
static Tensor logSum(const Reduction &r) { return log(r.sumOf(widened(r.real()))); }

static Tensor sumSquare(const Reduction &r) { return r.sumOf(square(widened(r.x))); }

static Tensor logSumExp(const Reduction &r) {
  return logsumexp(r.real(), r.axes, {.keepdim = r.keepdim});
}

static Tensor average(const Reduction &r) {
  if (isFloat(r.x.dtype()))
    return mean(r.x, r.axes, {.keepdim = r.keepdim});
  Tensor sums = r.sumOf(r.x);
  return div(sums, r.node.fromSize(r.count(), sums.dtype()), {.roundingMode = RoundingMode::Trunc});
}

template <bool isMax>
static Tensor extreme(const Reduction &r) {
  if (r.x.dtype() == DType::Bool)
    return (isMax ? any : all)(r.x, r.axes, {r.keepdim}, Caller::current());
  Tensor x = r.x;
  // ONNX gives the identity for an empty slice, and an infinity saturates to an integer's.
  Sizes shape = r.node.shapeOf(x), none(Ints(shape.size(), 0)), added = none;
  for (int64_t axis : r.axes)
    added[axis] = shape[axis].known() == 0 ? 1 : 0;
  if (r.count().known() == 0)
    x = pad(x, none, added, {.value = isMax ? -infinity : infinity});
  return (isMax ? amax : amin)(x, r.axes, {r.keepdim}, Caller::current());
}

static Tensor flip(const Tensor &x, int64_t axis) { return slice(x, axis, {.step = -1}); }

template <auto function>
static void position(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.axis(node.intAttr("axis", 0), rankOf(x));
  bool takesLast = node.flagAttr("select_last_index");
  Tensor found = function(takesLast ? flip(x, axis) : x, axis, {node.flagAttr("keepdims", true)},
                          Caller::current());
  node.output(takesLast ? node.fromSize(node.shape(0)[axis] - 1) - found : found);
}

/// `x`, moved up along `axis` by `distance`, with `fill` in the places that are left.
static Tensor shifted(const Tensor &x, int64_t axis, int64_t distance, double fill) {
  Ints low(rankOf(x), 0), high = low;
  low[axis] = distance;
  high[axis] = -distance;
  return pad(x, low, high, {.value = fill});
}

/// The running totals of an op that the dialect cannot scan: each step doubles their reach.
template <auto combine>
static Tensor scan(Node &node, const Tensor &x, int64_t axis, double identity) {
  Tensor totals = widened(x);
  int64_t size = node.fixed(node.shapeOf(x)[axis]);
  for (int64_t distance = 1; distance < size; distance *= 2)
    totals = combine(shifted(totals, axis, distance, identity), totals, {});
  return totals;
}

template <bool isSum>
static void accumulate(Node &node) {
  Tensor x = node.input(0);
  int64_t axis = node.axis(node.integer(1), rankOf(x));
  bool reverses = node.flagAttr("reverse");
  x = reverses ? flip(x, axis) : x;
  x = node.flagAttr("exclusive") ? shifted(x, axis, 1, isSum ? 0 : 1) : x;
  x = to(isSum ? cumsum(x, axis) : scan<mul>(node, x, axis, 1), node.dtype(0));
  node.output(reverses ? flip(x, axis) : x);
}

static void logCumSumExp(Node &node) {
  Tensor x = floatInput(node, 0);
  int64_t axis = node.axis(node.intAttr("axis", 0), rankOf(x));
  node.output(to(scan<logaddexp>(node, x, axis, -infinity), x.dtype()));
}

Translations reductionTranslations() {
  return {
      {"ArgMax", 1, position<argmax>},
      {"ArgMin", 1, position<argmin>},
      {"CumProd", 26, accumulate<false>},
      {"CumSum", 11, accumulate<true>},
      {"LogCumSumExp", 29, logCumSumExp},
      {"ReduceL1", 1, reduce<l1>},
      {"ReduceL2", 1, reduce<l2>},
      {"ReduceLogSum", 1, reduce<logSum>},
      {"ReduceLogSumExp", 1, reduce<logSumExp>},
      {"ReduceMax", 1, reduce<extreme<true>>},
      {"ReduceMean", 1, reduce<average>},
      {"ReduceMin", 1, reduce<extreme<false>>},
      {"ReduceProd", 1, reduce<product>},
      {"ReduceSum", 1, reduce<total>},
      {"ReduceSumSquare", 1, reduce<sumSquare>},
  };
}

} // namespace weft::onnx
