#include "passes/cpu/conv/WinogradAlgorithm.h"

#include <cmath>

using namespace mlir;

namespace weft::ir {

using Numbers = SmallVector<double, WinogradAxis::maxSpan>;

/// The last point, infinity, is left out. These have few bits, so that A and B are exact, and a
/// third to a half of the error of 0, 1 and 2. Opposite points share most of their arithmetic.
static Numbers finitePoints(const WinogradAxis &axis) {
  // Doubled inputs vanish at the last of these only if the others are 0, 1 and an opposite pair.
  if (axis.isDoubled)
    return {0, 0.5, -0.5, 1, -1};
  const std::array<Numbers, WinogradAxis::maxSpan> bySpan = {
      {{}, {0}, {1, -1}, {0, 1, -1}, {0.375, -0.375, 1.375, -1.375}, {0, 0.75, -0.75, 1.5, -1.5}}};
  return bySpan[axis.span() - 1];
}

/// The same without -1, where that has the value 0.
static Numbers usedPoints(const WinogradAxis &axis) {
  Numbers points = finitePoints(axis);
  points.truncate(axis.points() - 1);
  return points;
}

/// The coefficients, lowest first, of the polynomial with a root at each point but `except`.
static Numbers withRoots(ArrayRef<double> points, double except) {
  Numbers product = {1};
  for (double root : points) {
    if (root == except)
      continue;
    product.insert(product.begin(), 0);
    for (size_t power = 0; power + 1 < product.size(); ++power)
      product[power] -= root * product[power + 1];
  }
  return product;
}

bool WinogradAxis::suits(int64_t kernel) const {
  return outputs >= 1 && outputs <= maxSpan && taps >= 1 && taps <= maxSpan && span() <= maxSpan &&
         (taps == kernel || taps == outputs) && (!isDoubled || (outputs == 4 && taps == 3));
}

double WinogradAxis::weight(int64_t point, int64_t tap) const {
  Numbers all = finitePoints(*this);
  if (point == points() - 1)
    return tap == taps - 1 ? 1 : 0;
  double weight = std::pow(all[point], tap);
  for (double other : all)
    weight /= other == all[point] ? 1 : all[point] - other;
  return weight;
}

namespace {
/// A value whose product with a number is put off, in the hope of a fused multiply-add.
struct Term {
  double factor = 0;
  Scalar value;

  Scalar product() const { return factor == 1 ? value : value * factor; }
  /// The result has this term's factor, so sums that differ by a factor are one value.
  Term operator+(const Term &other) const {
    if (factor == 0 || other.factor == 0)
      return factor == 0 ? other : *this;
    double ratio = other.factor / factor;
    if (std::abs(ratio) == 1)
      return {factor, ratio > 0 ? value + other.value : value - other.value};
    return {factor, multiplyAdd(other.value, value.like(ratio), value)};
  }
};
} // namespace

Scalars WinogradAxis::transformInput(Scalars inputs) const {
  if (isDoubled)
    for (int odd : {1, 3})
      inputs[odd + 1] = inputs[odd];
  Numbers rows = usedPoints(*this);
  rows.push_back(INFINITY);
  return llvm::map_to_vector(rows, [&](double point) {
    Numbers row = withRoots(finitePoints(*this), point);
    // The sums of the even and of the odd powers also serve the opposite point.
    std::array<Term, 2> halves;
    for (auto [depth, factor] : llvm::enumerate(llvm::reverse(row)))
      halves[depth % 2] = halves[depth % 2] + Term{factor, inputs[row.size() - 1 - depth]};
    return (halves[0] + halves[1]).product();
  });
}

Scalars WinogradAxis::transformOutput(Scalars products) const {
  Numbers points = usedPoints(*this);
  return llvm::map_to_vector(llvm::seq(outputs), [&](int64_t output) {
    Term sum = output == outputs - 1 ? Term{1, products.back()} : Term();
    auto term = [&](size_t point) {
      return Term{std::pow(points[point], output), products[point]};
    };
    for (size_t point = 0; point < points.size(); ++point) {
      Term own = term(point);
      if (point + 1 < points.size() && points[point + 1] == -points[point])
        own = own + term(++point);
      // A sum that starts with the factor 1 needs no multiplication at its end.
      sum = own.factor == 1 && sum.factor != 1
                ? own + sum
                : (sum.factor == 0 ? sum : Term{1, sum.product()}) + own;
    }
    return sum.product();
  });
}

int64_t Winograd::points() const { return llvm::product_of(each(&WinogradAxis::points)); }

/// `values` has `sizes`, and each line along each axis in turn goes through `transform`.
static Scalars alongEachAxis(ArrayRef<WinogradAxis> axes, Scalars values, ArrayRef<int64_t> sizes,
                             Scalars (WinogradAxis::*transform)(Scalars) const) {
  // Each step takes the first axis, and leaves it as the last.
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    int64_t lines = std::ssize(values) / size;
    Scalars next;
    for (int64_t line : llvm::seq(lines))
      next.append((axis.*transform)(llvm::map_to_vector(
          llvm::seq(size), [&](int64_t index) { return values[index * lines + line]; })));
    values = next;
  }
  return values;
}

Scalars Winograd::transformInput(Scalars inputs) const {
  return alongEachAxis(axes, std::move(inputs), each(&WinogradAxis::span),
                       &WinogradAxis::transformInput);
}

Scalars Winograd::transformOutput(Scalars products) const {
  return alongEachAxis(axes, std::move(products), each(&WinogradAxis::points),
                       &WinogradAxis::transformOutput);
}

} // namespace weft::ir
