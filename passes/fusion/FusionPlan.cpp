// One walk forward finds what each value would cost to compute in place. One walk backward then
// carries each kernel's reads up through the maps, and starts a new kernel wherever storing a value
// is cheaper than computing it at every read. Only the internal `check`, `repack` and
// `transfer` are known by name.

#include "passes/fusion/FusionPlan.h"

#include "mlir/IR/Matchers.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace weft::ir {

/// About the vector instructions that a core runs while a vector goes to memory and comes back.
static constexpr double roundTripCost = 64;
/// The same for a value that stays in cache between two passes over its rows.
static constexpr double cachedTripCost = 12;
/// A mask that takes no more than this to compute is hardly cheaper to load and widen.
static constexpr double cheapMaskCost = 12;
/// These bound a kernel's code, and so its compile time and the depth to which emitters recurse.
static constexpr int maxCopies = 64;
static constexpr int maxKernelOps = 256;
/// LLVM takes more than linear time over a long chain of functions, which a trip to memory hardly
/// slows. What is computed side by side does not add up, since there the trip would show.
static constexpr double maxChainCost = 16 * roundTripCost, functionCost = 16;
static constexpr size_t maxStreams = 8;

namespace {

/// One place in a kernel's code at which a value is needed.
struct Read {
  size_t kernel = 0;
  /// Reads with one path are at the same indices, and share their code.
  int path = 0;
  double repeats = 1;
  int copies = 1;
  /// Whether the value's elements and the kernel's correspond one to one.
  bool isAligned = true;
  /// Whether the kernel computes every element of the value.
  bool isComplete = true;
  /// Instructions on the longest way from here to the kernel's result.
  double chainCost = 0;
};

struct Facts {
  /// Instructions for one element, with all the maps before it inlined.
  double cost = 0;
  /// Whether an anchor before it could compute it as it stores its own result.
  bool canBeEpilogue = false;
  /// Whether it is computed from the result of a pass over rows, which it may then run beside.
  bool followsRows = false;
  bool isConstant = false;
  /// For a constant: how many elements it is computed from.
  int64_t sourceElements = 0;
  /// Some of the stored tensors of its own size that it loads.
  SmallVector<Value, 2> streams = {};

  void addStreams(ArrayRef<Value> more) {
    for (Value stream : more)
      if (streams.size() < maxStreams && !llvm::is_contained(streams, stream))
        streams.push_back(stream);
  }
};

class Planner {
public:
  using Reasons = DenseMap<Value, std::string>;
  Planner(func::FuncOp graph, Shapes &shapes, bool isEnabled, Reasons stored = Reasons())
      : graph(graph), shapes(shapes), isEnabled(isEnabled), mustStore(std::move(stored)) {}
  std::vector<PlannedKernel> run();
  /// After `run`. Nothing if each value that was stored for its cost is worth it. Otherwise, those
  /// that are.
  std::optional<Reasons> worthStoring() const;

private:
  struct Kernel : PlannedKernel {
    bool hasAnchor = false;
    int size = 0;
    /// Instructions for one element, now that it is known which inputs are stored.
    double cost = 0;
  };

  bool isAnchor(Operation *op);
  int ownCost(Operation *op) { return isAnchor(op) ? 0 : cast<MapOp>(op).cost(); }
  bool hasOnlyAlignedUses(Value value);
  Facts factsOf(Operation *op);
  std::string reasonToStore(Operation *op, ArrayRef<Read> reads);
  std::string reasonNotEpilogue(ArrayRef<Read> reads);
  void checkOnce(Operation *check, ArrayRef<Read> reads);
  void passReadsToOperands(Operation *op, ArrayRef<Read> reads);

  func::FuncOp graph;
  Shapes &shapes;
  bool isEnabled;
  DenseMap<Value, Facts> facts;
  DenseMap<Value, SmallVector<Read, 1>> readsOf;
  Reasons mustStore;
  /// For each value that is stored for its cost: how often it would otherwise be computed.
  DenseMap<Value, double> avoidedRepeats;
  std::vector<Kernel> kernels;
  int paths = 0;
};

} // namespace

static bool holdsTensor(OpOperand &operand) { return isTensor(operand.get().getType()); }

bool Planner::isAnchor(Operation *op) {
  auto anchor = dyn_cast<AnchorOp>(op);
  return anchor && anchor.ownsLoops(shapes);
}

bool Planner::hasOnlyAlignedUses(Value value) {
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    auto map = dyn_cast<MapOp>(use.getOwner());
    return map && !isAnchor(map) && map.footprint(use, shapes).axes;
  });
}

static bool isCheapMask(Value value, const Facts &own) {
  return getElementTypeOrSelf(value).isInteger(1) && own.cost <= cheapMaskCost;
}

Facts Planner::factsOf(Operation *op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (auto constant = dyn_cast<ConstantOp>(op))
    return {.isConstant = true,
            .sourceElements = constant.getValue().isSplat() ? 0 : type.getNumElements()};
  if (isAnchor(op) && !cast<AnchorOp>(op).takesEpilogue())
    mustStore.try_emplace(op->getResult(0), isa<TransferOp>(op)
                                                ? "it is copied from another device"
                                                : "its anchor writes it in no fixed order");
  if (isa<RepackOp>(op))
    mustStore.try_emplace(op->getResult(0), "a sampler reads it faster channels-last");
  if (mustStore.contains(op->getResult(0)))
    return {};
  auto map = isAnchor(op) ? MapOp() : cast<MapOp>(op);
  Facts own{.cost = map ? static_cast<double>(map.cost()) : 0,
            .canBeEpilogue = !map,
            // Kernels that run before the first call cannot fail.
            .isConstant = type.hasStaticShape() && !isa<CheckOp>(op)};
  for (OpOperand &operand : op->getOpOperands()) {
    if (!holdsTensor(operand)) {
      own.isConstant &= matchPattern(operand.get(), m_Constant());
      continue;
    }
    Facts theirs = facts.lookup(operand.get());
    own.isConstant &= theirs.isConstant;
    own.sourceElements = std::min(own.sourceElements + theirs.sourceElements, maxSize);
    if (map) {
      Footprint footprint = map.footprint(operand, shapes);
      bool isEpilogue = theirs.canBeEpilogue && hasOnlyAlignedUses(operand.get());
      bool isStoredAnyway = theirs.canBeEpilogue
                                ? !isEpilogue
                                : (footprint.repeats - 1) * theirs.cost > roundTripCost &&
                                      !isCheapMask(operand.get(), theirs);
      own.cost += isStoredAnyway ? 0 : theirs.cost * footprint.reads;
      own.canBeEpilogue |= isEpilogue;
      if (isStoredAnyway || (theirs.cost == 0 && theirs.streams.empty()))
        theirs.streams = {operand.get()};
      if (footprint.axes && !theirs.isConstant && !getElementTypeOrSelf(operand.get()).isInteger(1))
        own.addStreams(theirs.streams);
      own.followsRows |= theirs.followsRows && footprint.followed();
    } else {
      // Kernels that run before the first call have no scratch.
      AnchorRead read = cast<AnchorOp>(op).readOf(operand);
      own.isConstant &= read == AnchorRead::Inlined || read == AnchorRead::Stored;
      own.followsRows = isa<MapOp>(op) && read != AnchorRead::Inlined;
    }
  }
  return own;
}

std::string Planner::reasonNotEpilogue(ArrayRef<Read> reads) {
  if (reads.size() > 1)
    return llvm::formatv("it comes from an anchor's loops, and is read in {0} places",
                         reads.size());
  if (!reads[0].isAligned)
    return "it comes from an anchor's loops, and its reader may not take each element exactly once";
  if (kernels[reads[0].kernel].hasAnchor)
    return "it comes from an anchor's loops, and its reader's kernel has an anchor already";
  return "";
}

/// Empty if the op is to be inlined at each of `reads`.
std::string Planner::reasonToStore(Operation *op, ArrayRef<Read> reads) {
  Value value = op->getResult(0);
  Facts own = facts.lookup(value);
  if (auto forced = mustStore.find(value); forced != mustStore.end())
    return forced->second;
  if (!isEnabled)
    return "fusion is off";

  if (isa<CheckOp>(op) && llvm::none_of(reads, [](const Read &read) { return read.isComplete; }))
    return "its check must see every element";

  double repeats = 0;
  int copies = 0;
  bool runsEachCall = false;
  for (const Read &read : reads) {
    if (kernels[read.kernel].size + read.copies > maxKernelOps)
      return llvm::formatv("its reader's kernel is at its limit of {0} ops", maxKernelOps);
    if (read.chainCost > maxChainCost && ownCost(op) >= functionCost)
      return "its reader's kernel is at its limit of instructions in one chain";
    repeats += read.repeats;
    copies += read.copies;
    runsEachCall |= !kernels[read.kernel].isConstant;
  }
  if (own.canBeEpilogue)
    return reasonNotEpilogue(reads);
  if (own.isConstant && runsEachCall && own.cost > 0) {
    int64_t elements = cast<RankedTensorType>(value.getType()).getNumElements();
    if (elements > 1 && elements <= 2 * own.sourceElements)
      return "it depends on constants alone";
  }
  bool staysInCache = own.followsRows && repeats <= static_cast<double>(reads.size());
  if ((repeats - 1) * own.cost > (staysInCache ? cachedTripCost : roundTripCost) &&
      !isCheapMask(value, own)) {
    if (!staysInCache && !own.isConstant)
      avoidedRepeats[value] = repeats;
    return llvm::formatv("inlined, each element would be computed {0:F1} times", repeats);
  }
  // Storing it takes three trips: to load its line, to write it back, and one more to read it.
  if (int64_t streams = std::ssize(own.streams); (std::ssize(reads) - 1) * (streams - 1) > 3)
    return llvm::formatv("inlined, it would load {0} tensors in each of {1} places", streams,
                         reads.size());
  if (copies > maxCopies)
    return llvm::formatv("inlined, its code would be emitted {0} times", copies);
  return "";
}

/// Whether a map's result, of `shape`, is sure to read every element of an operand. An axis over
/// which the operand is broadcast might be empty.
static bool readsAll(const Footprint &footprint, ArrayRef<Index> shape) {
  return footprint.followed() && llvm::all_of(llvm::seq(std::ssize(shape)), [&](int64_t axis) {
           return llvm::is_contained(*footprint.followed(), axis) || (shape[axis] > 0).isTrue();
         });
}

/// Leaves the check to the first kernel that computes all of its elements.
void Planner::checkOnce(Operation *check, ArrayRef<Read> reads) {
  size_t first = 0;
  for (const Read &read : reads)
    first = read.isComplete ? std::max(first, read.kernel) : first;
  for (const Read &read : reads)
    if (read.kernel != first)
      kernels[read.kernel].madeElsewhere.push_back(check);
}

void Planner::passReadsToOperands(Operation *op, ArrayRef<Read> reads) {
  int cost = ownCost(op);
  for (OpOperand &operand : llvm::make_filter_range(op->getOpOperands(), holdsTensor)) {
    Footprint footprint;
    bool isComplete = false;
    if (!isAnchor(op)) {
      footprint = cast<MapOp>(op).footprint(operand, shapes);
      isComplete = readsAll(footprint, shapes.of(op->getResult(0)));
    } else if (cast<AnchorOp>(op).readOf(operand) == AnchorRead::Swept) {
      isComplete = true;
    } else if (cast<AnchorOp>(op).readOf(operand) == AnchorRead::Stored) {
      mustStore.try_emplace(operand.get(), "an anchor reads it from memory");
      continue;
    }
    int64_t rank = cast<RankedTensorType>(op->getResult(0).getType()).getRank();
    bool keepsIndices = footprint.axes == Footprint::identity(rank).axes;
    SmallVector<Read, 1> &theirs = readsOf[operand.get()];
    for (Read read : reads) {
      if (operand.getOperandNumber() > 0 &&
          llvm::is_contained(kernels[read.kernel].madeElsewhere, op))
        continue;
      read.isComplete &= isComplete;
      read.path = keepsIndices ? read.path : ++paths;
      read.repeats *= footprint.repeats;
      read.copies *= footprint.reads;
      read.isAligned &= footprint.axes.has_value();
      read.chainCost += cost;
      auto *same = llvm::find_if(theirs, [&](Read &other) { return other.path == read.path; });
      if (same == theirs.end())
        theirs.push_back(read);
      else
        same->chainCost = std::max(same->chainCost, read.chainCost);
    }
  }
}

std::vector<PlannedKernel> Planner::run() {
  for (auto [number, value] : llvm::enumerate(graph.front().getTerminator()->getOperands()))
    mustStore[value] = "it is output '" + outputName(graph, number) + "'";
  auto ops = llvm::to_vector(graph.getOps<TensorOp>());
  for (TensorOp op : ops) {
    Facts own = factsOf(op);
    // Its other readers then load it too.
    if (llvm::any_of(op->getUses(), [&](OpOperand &use) {
          return isAnchor(use.getOwner()) &&
                 cast<AnchorOp>(use.getOwner()).readOf(use) == AnchorRead::Stored;
        }))
      own.cost = 0;
    facts[op->getResult(0)] = own;
  }

  for (TensorOp op : llvm::reverse(ops)) {
    Value value = op->getResult(0);
    SmallVector<Read, 1> reads = readsOf.lookup(value);
    if (isa<ConstantOp>(op) || (reads.empty() && !mustStore.contains(value)))
      continue;
    if (std::string reason = reasonToStore(op, reads); !reason.empty()) {
      reads = {Read{.kernel = kernels.size(), .path = ++paths}};
      kernels.push_back({{.reason = reason, .isConstant = facts.lookup(value).isConstant}});
    }
    for (const Read &read : reads) {
      Kernel &kernel = kernels[read.kernel];
      if (kernel.ops.empty() || kernel.ops.back() != op)
        kernel.ops.push_back(op);
      kernel.size += read.copies;
      kernel.cost += read.copies * ownCost(op);
      kernel.hasAnchor |= isAnchor(op);
    }
    if (isa<CheckOp>(op))
      checkOnce(op, reads);
    passReadsToOperands(op, reads);
  }

  std::vector<PlannedKernel> planned(kernels.rbegin(), kernels.rend());
  for (PlannedKernel &kernel : planned)
    std::reverse(kernel.ops.begin(), kernel.ops.end());
  return planned;
}

std::optional<Planner::Reasons> Planner::worthStoring() const {
  Reasons worth;
  for (const Kernel &kernel : kernels) {
    Value root = kernel.ops.front()->getResult(0);
    if ((avoidedRepeats.lookup(root) - 1) * kernel.cost > roundTripCost)
      worth[root] = kernel.reason;
  }
  return worth.size() == avoidedRepeats.size() ? std::nullopt : std::optional(worth);
}

std::vector<PlannedKernel> planFusion(func::FuncOp graph, Shapes &shapes, bool isEnabled) {
  Planner first(graph, shapes, isEnabled);
  std::vector<PlannedKernel> plan = first.run();
  // A view of a costly value looks costly, until that value turns out to be stored as well.
  std::optional<Planner::Reasons> stored = first.worthStoring();
  return stored ? Planner(graph, shapes, isEnabled, *stored).run() : plan;
}

} // namespace weft::ir
