// Puts kernels that work on the same rows into one group, which runs while the rows are in cache:
// the sum and the count of a mean, or the three passes of a softmax. The rows are the slices of a
// `reduce`. A conv may compute them, and another may sum over them, as the products in attention
// do.

#include "passes/Passes.h"
#include "passes/fusion/ConvRows.h"
#include "passes/graph/ResultAxes.h"

#include <list>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_GROUPROWS
#include "passes/Passes.h.inc"

/// These bound a group's code, and the search for one to join.
static constexpr size_t maxMembers = 24;
static constexpr int maxLookBack = 16;

namespace {

/// For each axis of a group's domain, the axis of some value that runs with it, or -1.
using Rows = SmallVector<int64_t>;

/// Kernels that run as one. Those of a group have a domain: the shape that its reductions read.
struct Unit {
  SmallVector<KernelOp> members;
  std::optional<Indices> domain;
  ArrayRef<int64_t> axes;
  /// Whether it is a group that takes more kernels.
  bool isOpen = false;
  DenseMap<Value, Rows> rows = DenseMap<Value, Rows>();
  /// Whether a conv computes its rows, and if so whether they are that conv's channels.
  bool hasSource = false, isAlongChannels = false;
  /// The convs that sum over its rows. Their results have an axis that the domain lacks.
  SmallVector<KernelOp> sinks = {};

  bool isReduced(size_t axis) const { return llvm::is_contained(axes, static_cast<int64_t>(axis)); }
  /// The rows of a value that has the domain's own axes, with or without the reduced ones.
  Rows ownRows(bool isWhole) const {
    Rows own;
    for (auto [axis, size] : llvm::enumerate(*domain))
      own.push_back(size.is(1) || (!isWhole && isReduced(axis)) ? -1 : static_cast<int64_t>(axis));
    return own;
  }
};

class Grouper {
public:
  Grouper(Shapes &shapes, bool isEnabled) : shapes(shapes), isEnabled(isEnabled) {}
  void add(KernelOp kernel);

  /// In an order in which they can run.
  std::list<Unit> units;

private:
  using Place = std::list<Unit>::iterator;
  ReduceOp reduceOf(KernelOp kernel) {
    return dyn_cast_or_null<ReduceOp>(kernel.anchor(shapes).getOperation());
  }
  std::optional<Rows> follow(const Rows &rows, OpOperand &operand);
  /// How the rows pass through a kernel's anchor. `operand` gives those that an operand brings, and
  /// `result` makes the result's of them all. Either may refuse.
  struct AnchorRule {
    Operation *anchor;
    function_ref<std::optional<Rows>(const Rows &, OpOperand &)> operand;
    function_ref<bool(Rows &)> result;
  };
  std::optional<Rows> trace(KernelOp kernel, const Unit &group, AnchorRule rule);
  std::optional<Rows> rowsOf(KernelOp kernel, const Unit &group);
  std::optional<Rows> rowsOfSink(KernelOp kernel, const Unit &group);
  bool join(KernelOp kernel);
  bool canBeSource(KernelOp kernel, const Unit &group);
  bool isAlongChannels(KernelOp source, const Unit &group);
  bool readsOwnRows(Unit &group, KernelOp producer);
  void pullInProducers(Place group);

  Shapes &shapes;
  bool isEnabled;
};

} // namespace

static bool reads(ArrayRef<KernelOp> readers, ArrayRef<KernelOp> writers) {
  return llvm::any_of(readers, [&](KernelOp reader) {
    SetVector<Value> inputs = reader.inputs();
    return llvm::any_of(writers, [&](KernelOp writer) { return inputs.contains(writer); });
  });
}

static bool sharesInput(KernelOp kernel, const Unit &unit) {
  SetVector<Value> own = kernel.inputs();
  return llvm::any_of(unit.members, [&](KernelOp member) {
    return own.contains(member) ||
           llvm::any_of(member.inputs(), [&](Value input) { return own.contains(input); });
  });
}

/// The rows of a map's result, from those of an operand. Empty if it reads across them.
std::optional<Rows> Grouper::follow(const Rows &rows, OpOperand &operand) {
  Footprint footprint = cast<MapOp>(operand.getOwner()).footprint(operand, shapes);
  if (!footprint.followed())
    return std::nullopt;
  Rows next = rows;
  for (int64_t &axis : next)
    if (axis >= 0 && (axis = (*footprint.followed())[axis]) < 0)
      return std::nullopt;
  return next;
}

/// Adds what `more` knows to `rows`, unless they disagree.
static bool merge(Rows &rows, const Rows &more) {
  rows.resize(more.size(), -1);
  for (auto [own, theirs] : llvm::zip_equal(rows, more)) {
    if (own >= 0 && theirs >= 0 && own != theirs)
      return false;
    own = std::max(own, theirs);
  }
  return true;
}

std::optional<Rows> Grouper::trace(KernelOp kernel, const Unit &group, AnchorRule rule) {
  DenseMap<Value, Rows> known = group.rows;
  for (Operation &op : kernel.getBody()->without_terminator()) {
    Rows own;
    for (OpOperand &operand : op.getOpOperands()) {
      std::optional<Rows> theirs = known.lookup(operand.get());
      if (theirs->empty())
        continue;
      theirs = &op == rule.anchor ? rule.operand(*theirs, operand) : follow(*theirs, operand);
      if (!theirs || !merge(own, *theirs))
        return std::nullopt;
    }
    if (&op == rule.anchor && !rule.result(own))
      return std::nullopt;
    known[op.getResult(0)] = own;
  }
  return known.lookup(kernel.root());
}

/// The rows of the kernel's result, if each of its tiles needs only the same tile of the group.
std::optional<Rows> Grouper::rowsOf(KernelOp kernel, const Unit &group) {
  ReduceOp reduce = reduceOf(kernel);
  if (reduce ? reduce.getAxes() != group.axes ||
                   !isSameShape(shapes.of(reduce.getInput()), *group.domain)
             : kernel.anchor(shapes) || kernel.getConstant())
    return std::nullopt;

  auto ofOperand = [&](const Rows &rows, OpOperand &operand) {
    return operand == reduce.getInputMutable() ? std::optional(rows) : follow(rows, operand);
  };
  auto ofResult = [&](Rows &rows) {
    bool isWhole = merge(rows, group.ownRows(true)) && rows == group.ownRows(true);
    rows = group.ownRows(false);
    return isWhole;
  };
  Rows rows = trace(kernel, group, {reduce, ofOperand, ofResult}).value_or(Rows());
  if (rows.empty())
    return std::nullopt;
  Indices shape = shapes.of(kernel);
  bool isOnePerRow = llvm::all_of(group.axes, [&](int64_t axis) { return rows[axis] < 0; });
  for (auto [axis, size] : llvm::enumerate(shape))
    isOnePerRow &= size.is(1) || llvm::is_contained(rows, static_cast<int64_t>(axis));
  if (isOnePerRow)
    return rows;
  if (!reduce && isSameShape(shape, *group.domain) && merge(rows, group.ownRows(true)))
    return rows;
  return std::nullopt;
}

/// Whether `rows` of the conv's input make it a sum along the group's rows, and nothing more. If
/// so, they become those of its result.
static bool takesRows(PackedConvOp conv, Rows &rows, const Unit &group, Shapes &shapes) {
  if (rows.empty() || rows[group.axes[0]] != conv.channelAxis())
    return false;
  rows[group.axes[0]] = -1;
  Indices input = shapes.of(conv.getInput()), result = shapes.of(conv);
  for (auto [axis, size] : llvm::enumerate(*group.domain))
    if (!group.isReduced(axis) && !size.is(1) &&
        (rows[axis] < 0 || !result[rows[axis]].sameAs(size)))
      return false;
  return llvm::all_of(llvm::seq(std::ssize(input)), [&](int64_t axis) {
    return axis == conv.channelAxis() || input[axis].is(1) || llvm::is_contained(rows, axis);
  });
}

/// The same as `rowsOf`, for a conv of one tap whose input channels are the rows.
std::optional<Rows> Grouper::rowsOfSink(KernelOp kernel, const Unit &group) {
  PackedConvOp conv = groupableConv(kernel, shapes);
  if (!conv || !group.isAlongChannels || !hasLightFilter(conv, shapes) ||
      !llvm::all_of(conv.getStrides(), [](int64_t stride) { return stride == 1; }))
    return std::nullopt;
  auto ofOperand = [&](const Rows &rows, OpOperand &operand) {
    bool isWeights = operand.get() == conv.getFilter() || operand.get() == conv.getFinite();
    return isWeights ? std::nullopt : std::optional(rows);
  };
  auto ofResult = [&](Rows &rows) { return takesRows(conv, rows, group, shapes); };
  std::optional<Rows> rows = trace(kernel, group, {conv, ofOperand, ofResult});
  // Only a value with whole rows could bring their axis back.
  return rows && (*rows)[group.axes[0]] < 0 ? rows : std::nullopt;
}

bool Grouper::join(KernelOp kernel) {
  bool readsLater = false;
  Place place = units.end();
  for (int looked = 0; place != units.begin() && looked < maxLookBack; ++looked) {
    Unit &unit = *--place;
    std::optional<Rows> rows;
    if (unit.isOpen && unit.members.size() < maxMembers && sharesInput(kernel, unit) &&
        !reads(kernel, unit.sinks))
      rows = groupableConv(kernel, shapes) ? rowsOfSink(kernel, unit) : rowsOf(kernel, unit);
    // A group can wait for the kernel's other inputs, unless they wait for it.
    auto waitsForUnit = [&](const Unit &later) { return reads(later.members, unit.members); };
    if (rows && !(readsLater && std::any_of(std::next(place), units.end(), waitsForUnit))) {
      if (readsLater)
        units.splice(units.end(), units, place);
      unit.members.push_back(kernel);
      unit.rows[kernel] = *rows;
      if (groupableConv(kernel, shapes))
        unit.sinks.push_back(kernel);
      else
        pullInProducers(place);
      return true;
    }
    readsLater |= reads(kernel, unit.members);
  }
  return false;
}

bool Grouper::isAlongChannels(KernelOp source, const Unit &group) {
  int64_t channelAxis = groupableConv(source, shapes).channelAxis();
  return group.axes == ArrayRef(resultAxesOf(source, shapes)[channelAxis]);
}

/// The conv's tasks become the group's. So a row is either one pixel's channels, which a task takes
/// whole, or it spans all the pixels, and a task has a chunk of it.
bool Grouper::canBeSource(KernelOp kernel, const Unit &group) {
  PackedConvOp conv = groupableConv(kernel, shapes);
  if (!conv || group.hasSource)
    return false;
  if (isAlongChannels(kernel, group))
    return hasLightFilter(conv, shapes);
  SmallVector<int64_t> axes = resultAxesOf(kernel, shapes);
  return llvm::all_of(llvm::seq(conv.channelAxis() + 1, std::ssize(axes)), [&](int64_t axis) {
    return shapes.of(conv)[axis].is(1) || group.isReduced(axes[axis]);
  });
}

/// Whether the members that read `producer` would read only their own rows of it.
bool Grouper::readsOwnRows(Unit &group, KernelOp producer) {
  group.rows[producer] = group.ownRows(true);
  bool holds = llvm::all_of(group.members, [&](KernelOp member) {
    return !reads(member, producer) || rowsOf(member, group) == group.rows.lookup(member);
  });
  group.rows.erase(producer);
  return holds;
}

/// A value that is stored for the group's passes need not go through memory.
void Grouper::pullInProducers(Place group) {
  SmallVector<KernelOp> between;
  Place place = group;
  for (int looked = 0; place != units.begin() && looked < maxLookBack; ++looked) {
    --place;
    KernelOp producer = place->members.front();
    if (place->domain || producer.getConstant() || group->members.size() >= maxMembers ||
        !isSameShape(shapes.of(producer), *group->domain) || !reads(group->members, producer) ||
        reads(between, producer) || (producer.anchor(shapes) && !canBeSource(producer, *group)) ||
        !readsOwnRows(*group, producer)) {
      between.append(place->members);
      continue;
    }
    group->rows[producer] = group->ownRows(true);
    group->members.insert(group->members.begin(), producer);
    if (producer.anchor(shapes)) {
      group->hasSource = true;
      group->isAlongChannels = isAlongChannels(producer, *group);
    }
    place = units.erase(place);
  }
}

void Grouper::add(KernelOp kernel) {
  if (join(kernel))
    return;
  Unit &unit = units.emplace_back(Unit{{kernel}});
  ReduceOp reduce = reduceOf(kernel);
  if (!reduce)
    return;
  unit.domain = shapes.of(reduce.getInput());
  unit.axes = reduce.getAxes();
  // An epilogue can lose track of the rows, by dropping an axis that is declared to have size 1.
  std::optional<Rows> rows = rowsOf(kernel, unit);
  unit.rows[kernel] = rows.value_or(Rows(unit.domain->size(), -1));
  unit.isOpen = isEnabled && rows;
  if (unit.isOpen)
    pullInProducers(std::prev(units.end()));
}

namespace {
struct GroupRows : impl::GroupRowsBase<GroupRows> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp graph = getOperation();
    if (!graph.walk([](ReduceOp) { return WalkResult::interrupt(); }).wasInterrupted())
      return;
    if (failed(rewriteGraph(graph, [&](Shapes &shapes) { group(graph, shapes); })))
      signalPassFailure();
  }

  void group(func::FuncOp graph, Shapes &shapes) {
    Grouper grouper(shapes, enabled);
    for (KernelOp kernel : graph.getOps<KernelOp>())
      grouper.add(kernel);
    uint64_t groups = 0;
    for (const Unit &unit : grouper.units) {
      for (KernelOp kernel : unit.members) {
        kernel->moveBefore(graph.front().getTerminator());
        if (!unit.domain)
          continue;
        kernel.setGroup(groups);
        kernel.setRows(ArrayRef(unit.rows.at(kernel)));
      }
      groups += unit.domain ? 1 : 0;
    }
  }
};
} // namespace

} // namespace weft::ir
