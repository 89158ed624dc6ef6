// A thread's accesses whose offsets differ by constants form a group. Neighbours in a group become
// one vector, where the offset's polynomial proves it aligned. Between two barriers no thread reads
// what is written, so a load may move up to its group's first, and a store down to the last.

#include "dialects/weft/DTypes.h"
#include "passes/Passes.h"
#include "passes/lowering/IndexForms.h"
#include "passes/nvvm/Grid.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_MERGEACCESSES
#include "passes/Passes.h.inc"

namespace nvvm {
namespace {

struct Group {
  Value base;
  Type type;
  /// The offsets without their constants, by which the accesses are listed.
  Polynomial offset;
  std::map<int64_t, SmallVector<Operation *, 1>> accesses = {};
};

class Merger {
public:
  Merger(nest::GridOp grid, Builder &builder)
      : grid(grid), builder(builder), forms(grid.getRegion()) {}
  void merge(Block &block);

private:
  void merge(ArrayRef<Operation *> accesses);
  int64_t widestVector(const Group &group);
  Index emitOffset(const Polynomial &offset);
  void mergeRun(const Group &group, int64_t first, int64_t count);
  bool copyAsynchronously(ArrayRef<Value> values, Value base, Index offset);

  nest::GridOp grid;
  Builder &builder;
  IndexForms forms;
};

} // namespace

/// The most elements, up to a vector, of which the group's address is sure to be a multiple.
int64_t Merger::widestVector(const Group &group) {
  Operation *origin = group.base.getDefiningOp();
  if (origin && origin->hasAttr(unalignedAttribute))
    return 1;
  int64_t widest = vectorBytes / bytesOf(group.type);
  for (const auto &[monomial, coefficient] : group.offset.terms) {
    int64_t factor = 1;
    for (Value multiple : grid.getMultiples()) {
      Polynomial known = forms.polynomial(multiple);
      auto unit = static_cast<int64_t>(grid.getUnit());
      if (known.terms.size() == 1 && llvm::includes(monomial, known.terms.begin()->first))
        factor = unit / std::gcd(unit, known.terms.begin()->second);
    }
    widest = std::gcd(widest, coefficient % widest * factor);
  }
  return widest;
}

/// What comes from further out is added first, so that it can be computed there.
Index Merger::emitOffset(const Polynomial &offset) {
  auto depthOf = [&](unsigned atom) {
    int depth = 0;
    for (Region *region = forms.atom(atom).getParentRegion(); grid.getRegion().isAncestor(region);
         region = region->getParentRegion())
      ++depth;
    return depth;
  };
  std::multimap<int, Index> terms;
  for (auto [monomial, coefficient] :
       SmallVector<std::pair<Monomial, int64_t>>(offset.terms.begin(), offset.terms.end())) {
    llvm::sort(monomial, [&](unsigned a, unsigned b) {
      return std::pair(depthOf(a), a) < std::pair(depthOf(b), b);
    });
    Index term = coefficient;
    for (unsigned atom : monomial)
      term = term * Index(builder, forms.atom(atom));
    terms.emplace(depthOf(monomial.back()), term);
  }
  Index sum = 0;
  for (const auto &[depth, term] : terms)
    sum = sum + term;
  return sum;
}

/// A vector that is loaded, and then stored as it is or as zeros, need not pass through registers.
bool Merger::copyAsynchronously(ArrayRef<Value> values, Value base, Index offset) {
  nest::LoadOp load;
  SmallVector<Value> conditions;
  for (auto [lane, stored] : llvm::enumerate(values)) {
    Value value = stored;
    SmallVector<Value> own;
    for (arith::SelectOp choice; (choice = value.getDefiningOp<arith::SelectOp>());
         value = choice.getTrueValue()) {
      if (!matchPattern(choice.getFalseValue(), m_Zero()) &&
          !matchPattern(choice.getFalseValue(), m_PosZeroFloat()))
        return false;
      own.push_back(choice.getCondition());
    }
    auto part = value.getDefiningOp<vector::ExtractOp>();
    if (!part || std::cmp_not_equal(part.getStaticPosition()[0], lane))
      return false;
    if (lane == 0) {
      load = part.getSource().getDefiningOp<nest::LoadOp>();
      conditions = own;
    }
    if (!load || part.getSource() != load || own != conditions)
      return false;
  }
  Type type = values[0].getType();
  if (std::ssize(values) * bytesOf(type) != vectorBytes || isShared(load.getBase()))
    return false;
  Value bytes;
  for (Value condition : conditions)
    bytes = builder.pure<arith::SelectOp>(
        condition, bytes ? bytes : builder.integer(builder.getI32Type(), vectorBytes),
        builder.integer(builder.getI32Type(), 0));
  NVVM::CpAsyncOp::create(builder, addressOf(builder, type, base, offset),
                          addressOf(builder, type, load.getBase(), {builder, load.getOffset()}),
                          vectorBytes, NVVM::LoadCacheModifierKind::CG, bytes);
  return true;
}

void Merger::mergeRun(const Group &group, int64_t first, int64_t count) {
  SmallVector<Operation *> all;
  for (int64_t constant : llvm::seq(first, first + count))
    all.append(group.accesses.at(constant));
  llvm::sort(all, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  auto store = dyn_cast<nest::StoreOp>(all.back());
  builder.setInsertionPoint(store ? all.back() : all.front());
  builder.setLoc(all.front()->getLoc());
  Index offset = emitOffset(group.offset) + first;
  Type type = count == 1 ? group.type : VectorType::get(count, group.type);

  if (store) {
    auto values = llvm::map_to_vector(llvm::seq(first, first + count), [&](int64_t constant) {
      return group.accesses.at(constant).back()->getOperand(0);
    });
    if (!store.getAsync() || !copyAsynchronously(values, group.base, offset))
      nest::StoreOp::create(
          builder, count == 1 ? values[0] : vector::FromElementsOp::create(builder, type, values),
          group.base, offset.value(builder));
  } else {
    Value loaded = nest::LoadOp::create(builder, type, group.base, offset.value(builder));
    for (int64_t lane : llvm::seq(count)) {
      Value own = count == 1 ? loaded : vector::ExtractOp::create(builder, loaded, lane);
      for (Operation *load : group.accesses.at(first + lane))
        load->getResult(0).replaceAllUsesWith(own);
    }
  }
  for (Operation *access : all)
    access->erase();
}

/// All are loads, or all stores.
void Merger::merge(ArrayRef<Operation *> accesses) {
  std::vector<Group> groups;
  std::map<std::tuple<const void *, const void *, Polynomial>, size_t> numbers;
  for (Operation *access : accesses) {
    Value base = baseOf(access);
    Type type = accessedType(access);
    if (isa<VectorType>(type))
      continue;
    Polynomial offset = forms.offsetOf(access);
    int64_t constant = offset.constantTerm();
    offset = offset - constant;
    auto [entry, isNew] = numbers.try_emplace(
        {base.getAsOpaquePointer(), type.getAsOpaquePointer(), offset}, groups.size());
    if (isNew)
      groups.push_back({base, type, offset});
    groups[entry->second].accesses[constant].push_back(access);
  }
  for (const Group &group : groups) {
    int64_t widest = widestVector(group);
    for (auto next = group.accesses.begin(); next != group.accesses.end();) {
      int64_t first = next->first, count = std::gcd(widest, first % widest);
      while (!llvm::all_of(llvm::seq(first, first + count),
                           [&](int64_t own) { return group.accesses.contains(own); }))
        count /= 2;
      mergeRun(group, first, count);
      std::advance(next, count);
    }
  }
}

void Merger::merge(Block &block) {
  SmallVector<Operation *> loads, stores;
  auto flush = [&] {
    merge(std::exchange(loads, {}));
    merge(std::exchange(stores, {}));
  };
  SmallVector<Operation *> holders;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (isAccess(op))
      (isa<nest::LoadOp>(op) ? loads : stores).push_back(op);
    else if (op->walk([](gpu::BarrierOp) { return WalkResult::interrupt(); }).wasInterrupted())
      flush();
    if (op->getNumRegions() > 0)
      holders.push_back(op);
  }
  flush();
  for (Operation *holder : holders)
    for (Region &region : holder->getRegions())
      for (Block &inner : region)
        merge(inner);
}

} // namespace nvvm

namespace {
struct MergeAccesses : impl::MergeAccessesBase<MergeAccesses> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<nest::GridOp> grids = nvvm::gridsIn(function);
    if (grids.empty())
      return;
    Builder builder(function.getLoc(), function.front());
    for (nest::GridOp grid : grids)
      nvvm::Merger(grid, builder).merge(*grid.getBody());
    eraseDeadOps(function);
  }
};
} // namespace

} // namespace weft::ir
