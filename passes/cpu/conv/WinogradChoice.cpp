#include "passes/cpu/conv/WinogradChoice.h"

#include "dialects/weft/ops/Resize.h"
#include "passes/cpu/conv/ConvPadding.h"
#include "passes/cpu/conv/WinogradTiling.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace weft::ir {

/// With fewer products than this, a call gains microseconds and the compiler loses milliseconds.
static constexpr double leastCycles = 1e5;
/// The estimates are rough, and the direct algorithm is the more accurate.
static constexpr double leastGain = 1.15;
/// To transform one weight, where each call brings a new filter.
static constexpr double weightCycles = 1.5;
/// To move one sum, in a kernel of its own.
static constexpr double reorderCycles = 0.8;
/// Of input and output channels in a group. With fewer, the transforms are most of the work.
static constexpr int64_t leastPairs = 48;
/// A tile's values are all in one nest's body.
static constexpr int64_t maxPoints = 36;

namespace {
/// What a tensor is computed from.
struct Sources {
  explicit Sources(Value tensor) {
    SetVector<Value> all;
    all.insert(tensor);
    for (size_t next = 0; next < all.size() && isConstant; ++next) {
      Operation *op = all[next].getDefiningOp();
      if (auto constant = dyn_cast_or_null<ConstantOp>(op))
        hasOneValue &= constant.getValue().isSplat();
      else if (op)
        all.insert_range(llvm::make_filter_range(
            op->getOperands(), [](Value own) { return isTensor(own.getType()); }));
      else
        isConstant = hasOneValue = false;
    }
  }
  bool isConstant = true, hasOneValue = true;
};
} // namespace

/// Whether `tensor` has each element twice along `axis`, between one more at each end.
static bool isDoubled(Value tensor, int64_t axis, Shapes &shapes) {
  int64_t low = 0, high = 0;
  while (Operation *op = tensor.getDefiningOp()) {
    if (auto resize = dyn_cast<ResizeOp>(op))
      return low == 1 && high == 1 && doublesAlong(resize, axis, shapes);
    if (auto pad = dyn_cast<PadOp>(op)) {
      int64_t before = pad.getStaticLow()[axis], after = pad.getStaticHigh()[axis];
      if (before < 0 || after < 0)
        return false;
      low += before;
      high += after;
    } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
      axis = transpose.positiveAxes()[axis];
    } else if (!isa<ToOp>(op)) {
      return false;
    }
    tensor = op->getOperand(0);
  }
  return false;
}

bool isDoubled(const BareConv &conv) {
  return llvm::any_of(llvm::seq<int64_t>(2, conv.input.rank()), [&](int64_t axis) {
    return isDoubled(conv.input.value(), axis, conv.input.ops().shapes);
  });
}

bool hasConstantFilter(const BareConv &conv) { return Sources(conv.filter.value()).isConstant; }

static SmallVector<WinogradAxis> algorithmsFor(int64_t kernel, bool isDoubled) {
  SmallVector<WinogradAxis> all = {{}};
  for (int64_t outputs : llvm::seq<int64_t>(2, 5))
    if (WinogradAxis whole{outputs, kernel}; kernel > 1 && whole.suits(kernel))
      all.push_back(whole);
  if (kernel > 3)
    all.push_back({3, 3});
  if (kernel == 3 && isDoubled)
    all.push_back({4, 3, true});
  return all;
}

/// Every combination for the last two axes.
static SmallVector<Winograd> algorithmsFor(const BareConv &conv, const WinogradProblem &problem) {
  SmallVector<Winograd> all(1);
  for (auto [axis, kernel] : llvm::enumerate(problem.kernel)) {
    bool doubles =
        isDoubled(conv.input.value(), static_cast<int64_t>(axis) + 2, conv.input.ops().shapes);
    SmallVector<Winograd> longer;
    for (WinogradAxis own : algorithmsFor(axis + 2 < problem.kernel.size() ? 1 : kernel, doubles))
      for (Winograd algorithm : all) {
        algorithm.axes.push_back(own);
        longer.push_back(algorithm);
      }
    all = longer;
  }
  llvm::erase_if(all,
                 [](const Winograd &own) { return own.points() == 1 || own.points() > maxPoints; });
  return all;
}

static std::optional<WinogradProblem> problemOf(const BareConv &conv) {
  auto isOne = [](int64_t step) { return step == 1; };
  Indices filter = conv.filter.shape();
  if (conv.batch != 0 || conv.result.size() != filter.size() ||
      !arithmeticType(conv.input.dtype()).isF32() || !llvm::all_of(conv.strides, isOne) ||
      !llvm::all_of(conv.dilations, isOne) || !(product(filter) > 0).isTrue() ||
      product(conv.result).is(0) || (product(conv.kernel()) < 3).isTrue() ||
      (filter[0] / conv.groups * filter[1] < leastPairs).isTrue())
    return std::nullopt;
  return WinogradProblem(conv.result[0], conv.groups, filter[1].constant().value(),
                         filter[0].constant().value() / conv.groups,
                         ArrayRef(conv.result).drop_front(2), conv.kernel());
}

SmallVector<Winograd> rankAlgorithms(const BareConv &conv, const BareConv *dilated) {
  std::optional<WinogradProblem> problem = problemOf(conv);
  if (!problem)
    return {{}};
  CpuTarget model{.vectorBits = 512, .vectorRegisters = 32, .hasFma = true, .l2Bytes = 1 << 20};
  RegisterTile registers = RegisterTile::choose(
      problem->outputs < 12 ? ConvLanes::Width : ConvLanes::Channels, problem->outputs,
      problem->output.back(), arithmeticType(conv.input.dtype()), model);
  double direct = directCycles(*problem, registers, model.l2Bytes);
  double reordering = 0;
  if (dilated) {
    // The phases have been filled up to one size, and their sums must be put back in order.
    auto pixelsOf = [](const BareConv &own) {
      return static_cast<double>(
          product(ArrayRef(own.result).drop_front(2)).constant().value_or(1));
    };
    direct *= pixelsOf(*dilated) / pixelsOf(conv) * Zeros::of(*dilated).usedShare;
    reordering =
        reorderCycles * static_cast<double>(problem->images * problem->groups * problem->outputs *
                                            llvm::product_of(problem->output));
  }
  if (direct < leastCycles)
    return {{}};
  // A filter of ones counts the valid taps under a mask, which must be exact.
  Sources filter(conv.filter.value());
  if (filter.hasOneValue)
    return {{}};

  SmallVector<std::pair<double, Winograd>> costs = {{direct / leastGain, {}}};
  for (const Winograd &algorithm : algorithmsFor(conv, *problem)) {
    double cycles =
        WinogradTiling::choose(*problem, algorithm, registers, model, 1).cycles + reordering;
    int64_t weights = problem->groups * problem->inputs * problem->outputs * algorithm.points();
    for (auto [axis, kernel] : llvm::zip_equal(algorithm.axes, problem->kernel))
      weights *= axis.pieces(kernel);
    if (!filter.isConstant)
      cycles += static_cast<double>(weights) * weightCycles;
    if (cycles < 2 * direct)
      costs.emplace_back(cycles, algorithm);
  }
  std::ranges::sort(costs, {}, &std::pair<double, Winograd>::first);
  return llvm::to_vector(llvm::make_second_range(costs));
}

Expr transformFilter(Expr packed, const Winograd &algorithm) {
  constexpr int64_t firstAxis = 3;
  Expander &ops = packed.ops();
  Indices shape = packed.shape(), none(shape.size()), zeros = none;
  for (auto [number, axis] : llvm::enumerate(algorithm.axes)) {
    Index kernel = shape[firstAxis + number];
    zeros[firstAxis + number] = roundUp(kernel, axis.taps) - kernel;
  }
  packed = packed.pad(none, zeros);
  shape = packed.shape();

  SmallVector<int64_t> taps = algorithm.each(&WinogradAxis::taps);
  SmallVector<int64_t> pointSteps = computeSuffixProduct(algorithm.each(&WinogradAxis::points));
  SmallVector<int64_t> column(shape.size() - 1, 1);
  column[0] = algorithm.points();
  auto type = RankedTensorType::get(column, packed.dtype());
  Expr sum;
  for (int64_t number : llvm::seq(computeProduct(taps))) {
    SmallVector<int64_t> tap = mlir::delinearize(number, computeSuffixProduct(taps));
    Expr own = packed;
    for (int64_t axis : llvm::seq(std::ssize(tap)))
      own = own.slice(firstAxis + axis, tap[axis], shape[firstAxis + axis], taps[axis]);
    auto factors = llvm::map_to_vector(llvm::seq(algorithm.points()), [&](int64_t point) {
      double factor = 1;
      for (auto [axis, at, index] :
           llvm::zip_equal(algorithm.axes, mlir::delinearize(point, pointSteps), tap))
        factor *= axis.weight(at, index);
      return static_cast<float>(factor);
    });
    own = own.unsqueeze(2) *
          ops.of(ConstantOp::create(ops.builder, type,
                                    DenseElementsAttr::get(type, ArrayRef(factors))));
    sum = sum ? sum + own : own;
  }
  return sum;
}

} // namespace weft::ir
