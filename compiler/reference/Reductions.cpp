// The ops that make one value of each slice, and cumsum.
#include "compiler/reference/Arithmetic.h"
#include "compiler/reference/Masks.h"
#include "compiler/reference/Slices.h"

#include "llvm/ADT/TypeSwitch.h"

#include <complex>
#include <functional>

using namespace mlir;

namespace weft::reference {

namespace {
/// The formula of each reduction, from elements of dtype `from` to one of dtype `to`.
class Formulas {
public:
  Formulas(DType from, DType to) : from(from), to(to), math(to) {}

  Element operator()(ir::SumOp, const Slice &slice) const {
    if (isInteger(to))
      return fold(slice, 0, plus);
    return byParts(slice, &Arithmetic::sum);
  }

  Element operator()(ir::MeanOp, const Slice &slice) const {
    Element parts = byParts(slice, &Arithmetic::mean), mean = parts;
    // The count is a complex divisor, whose imaginary 0 meets each part.
    if (isComplex(to)) {
      mean.real = std::isfinite(parts.imag) ? parts.real : NAN;
      mean.imag = std::isfinite(parts.real) ? parts.imag : NAN;
    }
    return mean;
  }

  Element operator()(ir::ProdOp, const Slice &slice) const {
    return isInteger(to) ? fold(slice, 1, integerTimes) : product(slice);
  }

  Element operator()(ir::AllOp, const Slice &slice) const { return fold(slice, 1, integerTimes); }
  Element operator()(ir::AnyOp, const Slice &slice) const { return fold(slice, 0, plus); }

  Element operator()(ir::AminOp, const Slice &slice) const { return ranked(to, slice.values, 0); }
  Element operator()(ir::AmaxOp, const Slice &slice) const {
    return ranked(to, slice.values, slice.size() - 1);
  }
  Element operator()(ir::MedianOp, const Slice &slice) const {
    return ranked(to, slice.values, (slice.size() - 1) / 2);
  }

  Element operator()(ir::ArgminOp, const Slice &slice) const { return placeOfExtreme(slice, -1); }
  Element operator()(ir::ArgmaxOp, const Slice &slice) const { return placeOfExtreme(slice, 1); }

  Element operator()(ir::VarOp op, const Slice &slice) const {
    return math.finish(variance(slice, numberOr(op.getCorrection(), 1)));
  }
  Element operator()(ir::StdOp op, const Slice &slice) const {
    return math.finish(math.sqrt(variance(slice, numberOr(op.getCorrection(), 1))));
  }

  Element operator()(ir::LogsumexpOp, const Slice &slice) const {
    if (slice.size() == 0)
      return {.real = -INFINITY};
    std::vector<Element> terms = math.parts(slice.values, from);
    Element top = ranked(DType::F64, terms, slice.size() - 1);
    if (!std::isfinite(top.real))
      return top;
    top.bound = 0;
    for (Element &term : terms)
      term = math.exp(math.sub(term, top));
    return math.finish(math.add(math.log(math.sum(terms)), top));
  }

  Element operator()(ir::NormOp op, const Slice &slice) const {
    return math.finish(norm(magnitudes(slice), numberOr(op.getOrd(), 2)));
  }

  std::vector<Element> magnitudes(const Slice &slice) const {
    std::vector<Element> result;
    result.reserve(slice.values.size());
    for (const Element &x : slice.values)
      result.push_back(math.magnitude(x, from));
    return result;
  }

  /// Not yet rounded to `to`.
  Element norm(std::vector<Element> magnitudes, double ord) const {
    if (magnitudes.empty())
      return {.real = ord < 0 ? INFINITY : 0};
    if (std::isinf(ord))
      return ranked(DType::F64, magnitudes, ord < 0 ? 0 : std::ssize(magnitudes) - 1);
    for (Element &x : magnitudes)
      x = ord == 0 ? evaluate(std::not_equal_to(), DType::F64, DType::F64, x) : math.pow(x, ord);
    return ord == 0 ? math.sum(magnitudes) : math.pow(math.sum(magnitudes), 1 / ord);
  }

private:
  /// For integers, on which the order has no effect.
  Element fold(const Slice &slice, Integer identity,
               Element (*combine)(DType, const Element &, const Element &)) const {
    Element neutral = fromNumber(to, identity), result = neutral;
    for (const Element &x : slice.values)
      result = combine(to, result, choose(x.validity, convert(x, from, to), neutral));
    return result;
  }

  Element byParts(const Slice &slice,
                  Element (Arithmetic::*formula)(ArrayRef<Element>) const) const {
    auto of = [&](Element (*part)(const Element &)) {
      return math.finish((math.*formula)(math.parts(slice.values, from, part)));
    };
    return isComplex(to) ? joinParts(of(realPart), of(imagPart)) : of(realPart);
  }

  Element variance(const Slice &slice, double correction) const {
    Element spread = math.spread(math.parts(slice.values, from));
    if (isComplex(from))
      spread = math.add(spread, math.spread(math.parts(slice.values, from, imagPart)));
    double divisor = std::max(static_cast<double>(slice.size()) - correction, 0.0);
    // The count and the correction may be rounded before one is taken from the other.
    double slack = divisor == 0 ? 0 : roundoff(math.precision) * std::abs(correction);
    return math.div(spread, {.real = divisor, .bound = slack});
  }

  /// In any order, a partial product lies between that of the factors below 1 and that of the rest.
  Element product(const Slice &slice) const {
    std::complex<double> value = 1;
    double size = 1, widened = 1, small = 1, large = 1;
    bool isFinite = true, keepsSign = true;
    for (const Element &x : slice.values) {
      value = isComplex(to) ? value * std::complex(x.real, x.imag) : value.real() * x.real;
      double factor = std::hypot(x.real, x.imag), radius = isComplex(to) ? 2 * x.bound : x.bound;
      keepsSign &= radius == 0 || !(factor <= radius);
      isFinite &= std::isfinite(factor);
      if (!std::isfinite(factor))
        continue;
      size *= factor;
      widened *= factor + radius;
      small *= factor == 0 ? 1 : std::min(std::abs(factor - radius), 1.0);
      large *= std::max(factor + radius, 1.0);
    }
    DType precision = math.precision;
    double steps = static_cast<double>(slice.size()) * (isComplex(to) ? 4 : 1);
    double error =
        widened - size + steps * (roundoff(precision) * widened + underflow(precision) * large);
    if (!isFinite)
      error = !isComplex(to) && keepsSign && small > 4 * underflow(precision) ? 0 : undecided;
    else if (large > largest(precision) / 2)
      error = undecided;
    return joinParts(math.finish({.real = value.real(), .bound = error}),
                     isComplex(to) ? math.finish({.real = value.imag(), .bound = error})
                                   : Element());
  }

  /// `side` is 1 for the largest element and -1 for the smallest.
  Element placeOfExtreme(const Slice &slice, int side) const {
    auto beats = [&](const Element &x, const Element &y) {
      return !std::isnan(y.real) &&
             (std::isnan(x.real) || (side > 0 ? precedes(y, x) : precedes(x, y)));
    };
    int64_t best = 0;
    for (int64_t i = 1; i < slice.size(); ++i)
      best = beats(slice.values[i], slice.values[best]) ? i : best;
    Element result = fromNumber(to, Integer(slice.places[best]));
    Element weakest = endOfBound(from, slice.values[best], -side);
    for (int64_t i = 0; i < slice.size(); ++i) {
      Element rival = endOfBound(from, slice.values[i], side);
      if (i < best ? !beats(weakest, rival) : beats(rival, weakest))
        result.bound = std::max<double>(result.bound, std::abs(slice.places[i] - result.real));
    }
    return result;
  }

  DType from, to;
  Arithmetic math;
};
} // namespace

Element productOf(DType dtype, const Slice &slice) {
  return Formulas(dtype, dtype)(ir::ProdOp(), slice);
}

/// `formula` of the slice, which for a masked input needs `least` valid elements.
static Element guarded(Value input, const Slice &slice, double least, bool bearsDoubts,
                       function_ref<Element()> formula) {
  Validity validity = isMasked(input) ? slice.holds(least) : Validity::Valid;
  bool isKnown = validity != Validity::Masked && (bearsDoubts || slice.isDecided());
  return under(validity, isKnown ? formula() : anything);
}

template <typename Op>
static Tensor reduce(Op op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  Index every = llvm::to_vector<12>(llvm::seq(x.rank()));
  double least = 1;
  if constexpr (llvm::is_one_of<Op, ir::VarOp, ir::StdOp>())
    least = std::max(std::floor(numberOr(op.getCorrection(), 1)) + 1, least);
  bool bearsDoubts = llvm::is_one_of<Op, ir::SumOp, ir::MeanOp, ir::AllOp, ir::AnyOp>();
  Formulas formulas(x.dtype(), resultDType(op));
  return reduceSlices(x, op.getAxes().value_or(every), op.getKeepdim(), resultDType(op),
                      [&](const Slice &slice) {
                        return guarded(op.getInput(), slice, least, bearsDoubts,
                                       [&] { return formulas(op, slice); });
                      });
}

static Tensor reduce(ir::MatrixNormOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  DType dtype = resultDType(op);
  Index axes = op.getAxes() ? Index(*op.getAxes()) : Index{-2, -1};
  auto norms = [&](const Tensor &of, ArrayRef<int64_t> along, bool keepdim, double ord) {
    Formulas formulas(of.dtype(), dtype);
    return reduceSlices(of, along, keepdim, DType::F64, [&](const Slice &slice) {
      return guarded(op.getInput(), slice, 1, false,
                     [&] { return formulas.norm(formulas.magnitudes(slice), ord); });
    });
  };
  double ord = numberOr(op.getOrd(), 2);
  Tensor result = !op.getOrd() ? norms(x, axes, op.getKeepdim(), ord)
                               : norms(norms(x, axes[std::isinf(ord)], true, 1), axes,
                                       op.getKeepdim(), std::copysign(INFINITY, ord));
  return result.map(dtype, [&](const Element &norm) {
    return under(norm.validity, Arithmetic(dtype).finish(norm));
  });
}

std::optional<Tensor> runReduction(Operation *op, const Frame &frame) {
  return llvm::TypeSwitch<Operation *, std::optional<Tensor>>(op)
      .Case<ir::SumOp, ir::ProdOp, ir::MeanOp, ir::AminOp, ir::AmaxOp, ir::ArgminOp, ir::ArgmaxOp,
            ir::MedianOp, ir::AllOp, ir::AnyOp, ir::VarOp, ir::StdOp, ir::LogsumexpOp, ir::NormOp,
            ir::MatrixNormOp>([&](auto typed) { return reduce(typed, frame); })
      .Default([](Operation *) { return std::nullopt; });
}

Tensor run(ir::CumsumOp op, const Frame &frame) {
  const Tensor &x = frame[op.getInput()];
  DType dtype = resultDType(op);
  DType wide = isInteger(dtype) ? dtype : isComplex(dtype) ? DType::Complex128 : DType::F64;
  return mapSlices(x, static_cast<int64_t>(op.getAxis()), dtype, [&](const Slice &slice) {
    std::vector<Element> sums;
    Element sum;
    Reordering reordering;
    for (const Element &value : slice.values) {
      Element term = orZero(convert(value, x.dtype(), wide));
      Element allowed = sum = plus(wide, sum, term);
      if (frame.leeway.gpu && !isInteger(dtype)) {
        reordering.add(term);
        allowed.bound += reordering.bound(DType::F64);
      }
      sums.push_back(ofEitherSign(dtype, convert(allowed, wide, dtype)));
    }
    return sums;
  });
}

} // namespace weft::reference
