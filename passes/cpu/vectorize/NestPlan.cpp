#include "passes/cpu/vectorize/NestPlan.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace weft::ir {

/// An axis this short is unrolled rather than vectorised.
static constexpr int64_t shortAxis = 4;
/// The most ops that unrolling may make of a body.
static constexpr int64_t maxUnrolledOps = 3000;
/// Four 32-bit neighbours are one load, and four such loads a cheap transpose.
static constexpr int64_t transposedBlock = 4;
/// The instructions for which a branch pays. So does any one load.
static constexpr int64_t worthSkipping = 16;

namespace {

struct Axis {
  Index extent;
  int64_t least, usual;
};

class NestPlanner {
public:
  NestPlanner(Builder &builder, nest::ForEachOp original, SmallVectorImpl<Operation *> &leftovers)
      : builder(builder), leftovers(leftovers) {
    adopt(original);
  }
  NestPlan run(const CpuTarget &target);

private:
  void adopt(nest::ForEachOp nest);
  /// Replaces `axis` by `replacement`, or by nothing. The body is copied for each of the old
  /// axis's values that `valuesAt` gives for the new one's.
  void rewrite(unsigned axis, std::optional<Axis> replacement,
               function_ref<Indices(Index)> valuesAt);
  void unroll(unsigned axis);

  Axes axesUsedBeyondOffsets();
  Axes axesOfTotals();
  bool anyLoad(function_ref<bool(const Polynomial &)> predicate);
  std::optional<int64_t> constantStride(const Polynomial &offset, unsigned axis);
  int64_t costOf(Operation *op);
  int64_t vectorCost(Axes without);

  void mergeAxes();
  bool avoidsGathers(unsigned axis);
  void chooseVectorAxis();
  void unrollShortAxes();
  void blockTransposedAxis();
  void chooseReuseAxis();
  void chooseWhetherToSkip();
  int64_t vectorsAtOnce();
  void chooseLanes(const CpuTarget &target);

  Builder &builder;
  SmallVectorImpl<Operation *> &leftovers;
  NestPlan plan;
  SmallVector<Axis> axes;
  /// Whether the lanes lie along another axis than the result does in memory.
  bool isAcrossResult = false;
  std::unique_ptr<NestAnalysis> analysis;
};

} // namespace

void NestPlanner::adopt(nest::ForEachOp nest) {
  plan.nest = nest;
  analysis = std::make_unique<NestAnalysis>(nest);
  axes.clear();
  for (auto [extent, least, usual] : llvm::zip(nest.getExtents(), nest.getLeast(), nest.getUsual()))
    axes.push_back({{builder, extent}, least, usual});
}

void NestPlanner::rewrite(unsigned axis, std::optional<Axis> replacement,
                          function_ref<Indices(Index)> valuesAt) {
  Block &body = *plan.nest.getBody();
  SmallVector<Value> extents;
  SmallVector<int64_t> least, usual;
  if (replacement && axis == axes.size())
    axes.emplace_back();
  for (auto [number, kept] : llvm::enumerate(axes)) {
    if (number == axis && !replacement)
      continue;
    const Axis &own = number == axis ? *replacement : kept;
    extents.push_back(own.extent.value(builder));
    least.push_back(own.least);
    usual.push_back(own.usual);
  }
  auto nest = nest::ForEachOp::create(builder, extents, least, usual, plan.nest.getNarrow(),
                                      /*scalar=*/false, IntegerAttr());
  leftovers.push_back(nest);

  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&nest.getRegion());
  IRMapping mapping;
  Index own;
  for (unsigned number : llvm::seq<unsigned>(axes.size())) {
    if (number != axis)
      mapping.map(body.getArgument(number),
                  block->addArgument(builder.getIndexType(), nest.getLoc()));
    else if (replacement)
      own = {builder, block->addArgument(builder.getIndexType(), nest.getLoc())};
  }
  for (Index value : valuesAt(own)) {
    if (axis < body.getNumArguments())
      mapping.map(body.getArgument(axis), value.value(builder));
    for (Operation &op : body) {
      if (op.getNumResults() == 0) {
        builder.clone(op, mapping);
        continue;
      }
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value operand) { return mapping.lookupOrDefault(operand); });
      mapping.map(op.getResult(0), builder.copy(&op, operands, op.getResult(0).getType()));
    }
  }
  adopt(nest);
}

void NestPlanner::unroll(unsigned axis) {
  int64_t count = axes[axis].least;
  rewrite(axis, std::nullopt,
          [&](Index) { return llvm::to_vector_of<Index, 5>(llvm::seq(count)); });
  if (axis < plan.vectorAxis)
    --plan.vectorAxis;
}

Axes NestPlanner::axesUsedBeyondOffsets() {
  Axes used = 0;
  for (Operation *op : analysis->neededOps())
    if (!isAccess(op))
      for (Value input : analysis->inputsOf(op))
        if (isa<BlockArgument>(input))
          used |= analysis->axesOf(input);
  return used;
}

Axes NestPlanner::axesOfTotals() {
  Axes used = 0;
  for (Operation *op : analysis->neededOps())
    if (isa<nest::AccumulateOp>(op))
      used |= analysis->axesOf(analysis->offsetOf(op));
  return used;
}

bool NestPlanner::anyLoad(function_ref<bool(const Polynomial &)> predicate) {
  return llvm::any_of(analysis->neededOps(), [&](Operation *op) {
    return isa<nest::LoadOp>(op) && predicate(analysis->offsetOf(op));
  });
}

/// The stride away from the edges, where folding an index changes nothing.
std::optional<int64_t> NestPlanner::constantStride(const Polynomial &offset, unsigned axis) {
  for (const auto &[monomial, coefficient] : offset.terms) {
    for (unsigned number : monomial) {
      auto fold = analysis->atom(number).getDefiningOp<nest::FoldOp>();
      if (!fold || !(analysis->axesOf(fold) & only(axis)))
        continue;
      Polynomial change = analysis->polynomial(fold.getIndex()) - Polynomial::ofAtom(number);
      return constantStride(offset + offset.coefficientOf(number) * change, axis);
    }
  }
  std::optional<Polynomial> stride = analysis->strideOf(offset, axis);
  return stride ? stride->constant() : std::nullopt;
}

int64_t NestPlanner::costOf(Operation *op) {
  if (!isAccess(op))
    return isa<arith::DivFOp, arith::DivUIOp, arith::RemUIOp>(op) ? 4 : 1;
  std::optional<int64_t> stride = constantStride(analysis->offsetOf(op), plan.vectorAxis);
  return stride && std::abs(*stride) <= maxShuffledStride ? 4 : 10;
}

/// The cost of the ops that differ from lane to lane, but not along any of `without`.
int64_t NestPlanner::vectorCost(Axes without) {
  int64_t cost = 0;
  for (Operation *op : analysis->neededOps()) {
    Axes own = op->getNumResults() == 1 ? analysis->axesOf(op->getResult(0)) : ~Axes{0};
    if ((own & only(plan.vectorAxis)) && !(own & without))
      cost += costOf(op);
  }
  return cost;
}

/// Drops axes of extent 1, and joins neighbours through which every access runs without a gap.
void NestPlanner::mergeAxes() {
  for (auto axis = static_cast<unsigned>(axes.size()); axis-- > 0;)
    if (axes[axis].extent.is(1))
      unroll(axis);
  if (axes.empty())
    rewrite(0, Axis{1, 1, 1}, [](Index) { return Indices{0}; });

  for (auto inner = static_cast<unsigned>(axes.size()) - 1; inner > 0; --inner) {
    unsigned outer = inner - 1;
    Polynomial length = analysis->polynomial(plan.nest.getExtents()[inner]);
    auto runsOn = [&](Operation *op) {
      if (!isAccess(op))
        return true;
      Polynomial offset = analysis->offsetOf(op);
      return offset.coefficientOf(outer) == offset.coefficientOf(inner) * length;
    };
    if ((axesUsedBeyondOffsets() & (only(outer) | only(inner))) ||
        !llvm::all_of(analysis->neededOps(), runsOn))
      continue;
    Axis a = axes[outer], b = axes[inner];
    axes[inner] = {a.extent * b.extent, a.least * b.least,
                   a.usual < 0 || b.usual < 0 ? -1 : a.usual * b.usual};
    rewrite(outer, std::nullopt, [](Index) { return Indices{0}; });
  }
}

/// Whether lanes along `axis` would turn many gathers into plain loads, and scatter few accesses.
bool NestPlanner::avoidsGathers(unsigned axis) {
  int64_t gained = 0, lost = 0;
  for (Operation *op : llvm::make_filter_range(analysis->neededOps(), isAccess)) {
    Polynomial offset = analysis->offsetOf(op);
    std::optional<int64_t> stride = constantStride(offset, axis);
    if (stride == 1 && !analysis->strideOf(offset, plan.vectorAxis) &&
        !constantStride(offset, plan.vectorAxis))
      ++gained;
    else if (stride != 1 && stride != 0)
      ++lost;
  }
  return axes[axis].usual > 2 * shortAxis && gained > 4 * lost && gained > 0;
}

void NestPlanner::chooseVectorAxis() {
  auto isLong = [](const Axis &axis) { return axis.usual < 0 || axis.usual > shortAxis; };
  auto found = llvm::find_if(llvm::reverse(axes), isLong);
  plan.vectorAxis = (found == axes.rend() ? axes.size() : axes.rend() - found) - 1;
  for (unsigned axis : llvm::seq<unsigned>(axes.size())) {
    if (axis != plan.vectorAxis && avoidsGathers(axis)) {
      plan.vectorAxis = axis;
      isAcrossResult = true;
      return;
    }
  }
}

/// Unrolling shows interleaved elements, such as a pixel's colours, as neighbours in memory, and
/// folds away choices that are made by the index.
void NestPlanner::unrollShortAxes() {
  for (auto axis = static_cast<unsigned>(axes.size()); axis-- > 0;) {
    int64_t count = axes[axis].extent.constant().value_or(shortAxis + 1);
    if (axis == plan.vectorAxis || count > shortAxis ||
        count * std::ssize(analysis->neededOps()) > maxUnrolledOps)
      continue;
    bool isInterleaved = anyLoad([&](const Polynomial &offset) {
      int64_t stride = std::abs(offset.coefficientOf(axis).constant().value_or(0));
      return stride > 0 && stride <= maxShuffledStride;
    });
    bool choosesByIndex = llvm::any_of(analysis->neededOps(), [&](Operation *op) {
      return isa<arith::CmpIOp>(op) && analysis->axesOf(op->getResult(0)) == only(axis);
    });
    if (axis > plan.vectorAxis || isInterleaved || choosesByIndex)
      unroll(axis);
  }
}

/// Where a load's lanes are far apart, but the load is contiguous along another axis, takes a few
/// steps along that axis at once. The loads then form runs.
void NestPlanner::blockTransposedAxis() {
  if (isAcrossResult || transposedBlock * std::ssize(analysis->neededOps()) > maxUnrolledOps)
    return;
  for (auto axis = static_cast<unsigned>(axes.size()); axis-- > 0;) {
    Axis own = axes[axis];
    bool isWhole = (own.extent % transposedBlock).is(0);
    if (axis == plan.vectorAxis || (own.usual >= 0 && own.usual < transposedBlock) ||
        (plan.accumulates && !isWhole))
      continue;
    plan.transposes = anyLoad([&](const Polynomial &offset) {
      std::optional<int64_t> across = constantStride(offset, plan.vectorAxis);
      return (!across || std::abs(*across) > maxShuffledStride) &&
             constantStride(offset, axis) == 1;
    });
    if (!plan.transposes)
      continue;
    if (own.least < transposedBlock)
      plan.applies = plan.applies & (own.extent >= transposedBlock);
    Axis blocks{ceilDiv(own.extent, transposedBlock),
                llvm::divideCeilSigned(own.least, transposedBlock),
                own.usual < 0 ? -1 : llvm::divideCeilSigned(own.usual, transposedBlock)};
    return rewrite(axis, blocks, [&](Index block) {
      // The last block moves back, and overlaps the one before it.
      Index first = block * transposedBlock;
      if (!isWhole)
        first = min(first, own.extent - transposedBlock);
      return llvm::map_to_vector<5>(llvm::seq(transposedBlock),
                                    [&](int64_t next) { return first + next; });
    });
  }
}

void NestPlanner::chooseReuseAxis() {
  plan.cost = std::max<int64_t>(vectorCost(0), 1);
  // A smaller saving does not pay for jumping between planes.
  int64_t best = std::max<int64_t>(plan.cost / 6, 8);
  plan.combinesLanes = plan.accumulates && !(axesOfTotals() & only(plan.vectorAxis));
  for (unsigned axis : llvm::seq<unsigned>(axes.size())) {
    if (axis == plan.vectorAxis || (axesOfTotals() & only(axis)))
      continue;
    // Lanes with totals of their own stay in registers along such an axis.
    if (plan.accumulates && !plan.combinesLanes) {
      plan.reuseAxis = axis;
      continue;
    }
    // The scalar work that belongs to the axis would move into the innermost loop.
    int64_t added = llvm::count_if(analysis->neededOps(), [&](Operation *op) {
      Axes own = op->getNumResults() == 1 ? analysis->axesOf(op->getResult(0)) : 0;
      return (own & only(axis)) && !(own & only(plan.vectorAxis));
    });
    if (int64_t saved = vectorCost(only(axis)) - added; saved >= best) {
      best = saved;
      plan.reuseAxis = axis;
    }
  }
}

void NestPlanner::chooseWhetherToSkip() {
  DenseSet<Operation *> isNeededWhenEmpty;
  int64_t saved = 0;
  for (Operation *op : llvm::reverse(analysis->neededOps())) {
    if (arith::SelectOp guard = analysis->guardOf(op)) {
      isNeededWhenEmpty.insert(guard.getCondition().getDefiningOp());
    } else if (op->getNumResults() == 0 || isNeededWhenEmpty.contains(op)) {
      for (Value input : analysis->inputsOf(op))
        isNeededWhenEmpty.insert(input.getDefiningOp());
    } else if (analysis->axesOf(op->getResult(0)) & only(plan.vectorAxis)) {
      saved += isa<nest::LoadOp>(op) ? worthSkipping : costOf(op);
    }
  }
  plan.skipsEmpty = saved >= worthSkipping;
}

/// Several vectors can be taken as one. Their arithmetic and their sums do not wait for each other,
/// and they share one branch, which a scattered mask then seldom sends the other way.
int64_t NestPlanner::vectorsAtOnce() {
  if (!plan.accumulates && !plan.skipsEmpty)
    return 1;
  int64_t arithmetic = 0;
  for (Operation *op : analysis->neededOps()) {
    std::optional<Polynomial> stride =
        isAccess(op) ? analysis->strideOf(analysis->offsetOf(op), plan.vectorAxis) : Polynomial(0);
    if (!(stride == Polynomial(0) || stride == Polynomial(1)))
      return 1;
    if (op->getNumResults() == 1 && (analysis->axesOf(op->getResult(0)) & only(plan.vectorAxis)))
      ++arithmetic;
  }
  // The totals must stay in registers, and the code in the cache.
  auto totals = llvm::count_if(analysis->neededOps(), llvm::IsaPred<nest::AccumulateOp>);
  return arithmetic <= 80 && totals <= 2 ? 4 : arithmetic <= 160 && totals <= 4 ? 2 : 1;
}

void NestPlanner::chooseLanes(const CpuTarget &target) {
  int64_t widest = 8;
  for (Operation *op : analysis->neededOps()) {
    Value value = op->getNumResults() == 1 ? op->getResult(0) : op->getOperand(0);
    if (op->getNumResults() == 1 && !(analysis->axesOf(value) & only(plan.vectorAxis)))
      continue;
    widest = std::max<int64_t>(
        widest, value.getType().isIndex() ? 32 : value.getType().getIntOrFloatBitWidth());
    if (isAccess(op) && costOf(op) > 4)
      widest = std::max<int64_t>(widest, 32);
  }
  const Axis &axis = axes[plan.vectorAxis];
  plan.lanes = target.vectorBits / widest;
  // A row that is not long would lose more to its last vector, or to scalar code.
  int64_t limit = axis.usual < 0 ? 2 : std::max<int64_t>(axis.usual / plan.lanes / 4, 1);
  plan.lanes *= std::min<int64_t>(vectorsAtOnce(), llvm::bit_floor<uint64_t>(limit));
  // Each vector then has scalar work of its own, which would not fit in registers.
  if (isAcrossResult)
    plan.lanes = 4 * target.vectorBits / widest;
  if (axis.usual > 0)
    plan.lanes = std::min<int64_t>(plan.lanes, llvm::bit_floor<uint64_t>(axis.usual));
  plan.permutes = target.permuteLanes > 0 && plan.lanes * 32 == target.vectorBits;
  if (axis.least < plan.lanes)
    plan.applies = plan.applies & (axis.extent >= plan.lanes);
}

NestPlan NestPlanner::run(const CpuTarget &target) {
  plan.accumulates = !plan.nest.getOps<nest::AccumulateOp>().empty();
  mergeAxes();
  chooseVectorAxis();
  unrollShortAxes();
  blockTransposedAxis();
  chooseReuseAxis();
  plan.reuseTile = target.l1Ways > 8 ? 8 : 4;
  chooseWhetherToSkip();
  chooseLanes(target);
  return plan;
}

NestPlan planNest(Builder &builder, nest::ForEachOp original, const CpuTarget &target,
                  SmallVectorImpl<Operation *> &leftovers) {
  return NestPlanner(builder, original, leftovers).run(target);
}

} // namespace weft::ir
