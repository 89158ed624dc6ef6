// VectorBody's loads and stores.

#include "dialects/weft/DTypes.h"
#include "passes/cpu/vectorize/Shuffles.h"
#include "passes/cpu/vectorize/VectorBody.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace weft::ir {

void VectorBody::formGroups(ArrayRef<SmallVector<Operation *>> stages) {
  // A group is loaded at once, so a load that a test needs must not bring along one that is safe
  // only after the test.
  DenseMap<Operation *, size_t> stagesBefore;
  for (auto [number, stage] : llvm::enumerate(stages))
    for (Operation *op : stage)
      stagesBefore[op] = number + 1;
  for (Operation &op : *nest::ForEachOp(plan.nest).getBody())
    for (Value operand : op.getOperands())
      stagesBefore[&op] =
          std::max(stagesBefore.lookup(&op), stagesBefore.lookup(operand.getDefiningOp()));

  // Empty tensors of two dtypes can have one address.
  std::map<std::tuple<const void *, const void *, size_t, Polynomial>, size_t> numbers;
  for (Operation *op : llvm::make_filter_range(analysis.neededOps(), isAccess)) {
    if (isa<nest::AccumulateOp>(op))
      continue;
    Polynomial offset = analysis.offsetOf(op);
    Value base = baseOf(op);
    size_t stage = isa<nest::LoadOp>(op) ? stagesBefore.lookup(op) : SIZE_MAX;
    Polynomial position = offset - offset.constantTerm();
    auto [entry, isNew] = numbers.try_emplace(
        {base.getAsOpaquePointer(), accessedType(op).getAsOpaquePointer(), stage, position},
        groups.size());
    if (isNew)
      groups.push_back({base, position});
    groups[entry->second].members.emplace(offset.constantTerm(), op);
    groupOf[op] = entry->second;
  }
}

Value VectorBody::emitPositions(const Group &group, Indices &positions) {
  auto [firstOffset, first] = *group.members.begin();
  Type element = accessedType(first);
  if (std::optional<Polynomial> stride = analysis.strideOf(group.position, plan.vectorAxis)) {
    for (int64_t lane : llvm::seq(plan.lanes))
      positions.push_back(firstLane(*stride * lane));
    return elementAt(builder, element, group.base, firstLane(group.position));
  }

  // The lanes hold whole offsets of real elements, which fit even where their terms would not.
  // Only the step along the reuse axis stays apart, so that its loop does not change them.
  Polynomial along;
  if (plan.reuseAxis)
    for (const auto &[monomial, coefficient] : group.position.terms)
      if (Axes axes = analysis.axesOf(monomial); (axes & only(*plan.reuseAxis)) && !varies(axes))
        along.add(monomial, coefficient);
  Polynomial rest = group.position - along + firstOffset;
  {
    OpBuilder::InsertionGuard guard(builder);
    scopes.moveTo(analysis.axesOf(rest));
    for (Index offset : splitLanes(builder, indexVector(rest, indexType)))
      positions.push_back(offset - firstOffset);
  }
  return elementAt(builder, element, group.base, firstLane(along));
}

/// Where lanes pick their own rows, as under a smooth warp, they walk across an image at a slant
/// that no hardware prefetcher follows. The next points will most likely want the next rows. In a
/// volume, those have been read for the plane before, and it is the next planes that are missing.
void VectorBody::prefetchNextRows(const Group &group, Value base, Index position) {
  constexpr int64_t bytesAhead = 4096, leastRows = 4, planesAhead = 3;
  // Of the strides by which the lanes' own indices count, the second shortest is a row's.
  auto length = [](const Polynomial &stride) {
    const auto &[factors, coefficient] = *stride.terms.rbegin();
    return std::pair(factors.size(), std::abs(coefficient));
  };
  SmallVector<Polynomial> strides;
  for (const auto &[monomial, coefficient] : group.position.terms)
    for (unsigned number : monomial)
      if (Polynomial stride = group.position.coefficientOf(number);
          varies(analysis.axesOf(analysis.atom(number))) && !varies(analysis.axesOf(stride)))
        strides.push_back(stride);
  if (strides.size() < 2)
    return;
  llvm::sort(strides, [&](const auto &a, const auto &b) { return length(a) < length(b); });
  int64_t column = strides[0].constant().value_or(1);
  std::optional<int64_t> row = strides[1].constant();

  Type element = accessedType(group.members.begin()->second);
  int64_t rowBytes = std::max<int64_t>(std::abs(row.value_or(bytesAhead)) * bytesOf(element), 1);
  Polynomial ahead = strides.size() > 2
                         ? strides[2] * planesAhead
                         : strides[1] * std::clamp(bytesAhead / rowBytes, leastRows, 2 * leastRows);
  base = elementAt(builder, element, base, firstLane(ahead));
  for (int64_t offset : llvm::make_first_range(group.members))
    if (!group.members.contains(offset - 1) && !group.members.contains(offset - column) &&
        !(row && group.members.contains(offset + *row)))
      LLVM::Prefetch::create(builder, elementAt(builder, element, base, position + offset),
                             /*rw=*/0, /*hint=*/3, /*cache=*/1);
}

static bool isInScratch(Value pointer) {
  while (auto step = pointer.getDefiningOp<LLVM::GEPOp>())
    pointer = step.getBase();
  return isa<BlockArgument>(pointer) || pointer.getDefiningOp<LLVM::AllocaOp>();
}

/// The hardware's prefetcher alone leaves a core well short of its bandwidth, and most of all where
/// a loop has several streams or masked loads.
void VectorBody::prefetchStreams(const Group &group, int64_t step) {
  constexpr int64_t bytesAhead = 2048, longestRow = 32 << 10, line = 64;
  nest::ForEachOp nest = plan.nest;
  bool isReread =
      nest.getExtents().size() > 1 && analysis.axesOf(group.position) == only(plan.vectorAxis);
  if (step <= 0 || step > maxShuffledStride || isReread || isInScratch(group.base))
    return;
  Operation *first = group.members.begin()->second;
  Type element = accessedType(first);
  int64_t bytes = bytesOf(element), ahead = bytesAhead / bytes;
  // Where masked vectors are skipped, the same place in a later row is the likeliest to be read.
  int64_t row = nest.getUsual()[plan.vectorAxis] * step;
  bool byRows = plan.skipsEmpty && row > 0 && row * bytes <= longestRow;
  int64_t distance = byRows ? llvm::divideCeilSigned(ahead, row) * row : ahead;
  for (auto member = group.members.begin(); member != group.members.end();) {
    int64_t offset = (member++)->first;
    if (member != group.members.end() && member->first - offset < ahead)
      continue;
    for (int64_t done = 0; done < plan.lanes * step; done += line / bytes)
      LLVM::Prefetch::create(builder,
                             elementAt(builder, element, group.base,
                                       firstLane(group.position) + offset + distance + done),
                             /*rw=*/isa<nest::StoreOp>(first), /*hint=*/3, /*cache=*/1);
  }
}

/// Such lanes, as under an upsampling or at a pad's edge, often lie within one vector of memory, or
/// under a stride, two.
SmallVector<Value> VectorBody::loadAlongRow(const Group &group, VectorType type,
                                            ArrayRef<int64_t> offsets) {
  Polynomial column;
  for (const auto &[monomial, coefficient] : group.position.terms)
    if (varies(analysis.axesOf(monomial)))
      column.add(monomial, coefficient);
  if (!plan.permutes || type.getElementTypeBitWidth() != 32 || !indexType.isInteger(32) ||
      !column.isAtom())
    return {};
  Value row = elementAt(builder, type, group.base, firstLane(group.position - column));
  Value columns = indexVector(column, indexType);
  auto fold = analysis.atom(column.terms.begin()->first.front()).getDefiningOp<nest::FoldOp>();
  bool isStrided = fold && analysis.strideOf(analysis.polynomial(fold.getIndex()),
                                             plan.vectorAxis) == Polynomial(2);
  Window window = [&] {
    OpBuilder::InsertionGuard guard(builder);
    scopes.moveTo(analysis.axesOf(column));
    return Window(builder, columns, isStrided ? 2 : 1);
  }();

  auto branch = scf::IfOp::create(builder, SmallVector<Type>(offsets.size(), type), window.fits,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, window.load(builder, type, row, offsets));
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder,
                       loadScattered(builder, type, row, splitLanes(builder, columns), offsets));
  return branch.getResults();
}

void VectorBody::emitLoads(const Group &group) {
  auto offsets = llvm::to_vector(llvm::make_first_range(group.members));
  offsets.erase(llvm::unique(offsets), offsets.end());
  VectorType type = vectorOf(accessedType(group.members.begin()->second));

  SmallVector<Value> vectors;
  std::optional<Polynomial> stride = analysis.strideOf(group.position, plan.vectorAxis);
  int64_t step = stride ? stride->constant().value_or(0) : 0;
  if (step != 0 && step >= -maxShuffledStride && step <= maxShuffledStride) {
    vectors = loadStrided(builder, type, group.base, firstLane(group.position), step, offsets);
    prefetchStreams(group, step);
  } else {
    vectors = loadAlongRow(group, type, offsets);
  }
  if (vectors.empty()) {
    Indices positions;
    Value base = emitPositions(group, positions);
    vectors = loadScattered(builder, type, base, positions, offsets);
    if (!stride && hasInterior)
      prefetchNextRows(group, base, positions.front());
  }
  for (auto [offset, load] : group.members)
    scopes.remember(load->getResult(0), analysis.axesOf(group.position),
                    vectors[llvm::lower_bound(offsets, offset) - offsets.begin()]);
}

Condition VectorBody::mayStream(const Group &group, int64_t bytes) {
  constexpr int64_t line = 64, leastBytes = 16, leastRow = 2 * line;
  auto address = group.base.getDefiningOp<nest::StreamedOp>();
  nest::ForEachOp nest = plan.nest;
  int64_t usual = nest.getUsual()[plan.vectorAxis];
  // A core has few buffers in which the parts of a line can wait for each other.
  bool fillsLines =
      bytes % line == 0 || (bytes % leastBytes == 0 && !plan.transposes &&
                            !(plan.reuseAxis && nest->getParentOfType<nest::LaunchOp>()));
  if (!address || !fillsLines || (usual >= 0 && usual * bytes / plan.lanes < leastRow))
    return false;
  return {builder, address.getCondition()};
}

void VectorBody::storeWhole(const Group &group, Value vector, int64_t offset) {
  auto type = cast<VectorType>(vector.getType());
  int64_t bytes = type.getNumElements() * bytesOf(type.getElementType());
  int64_t alignment = std::gcd(bytes, WEFT_ALIGNMENT);
  Value address = elementAt(builder, type, group.base, firstLane(group.position) + offset);
  Condition streams = mayStream(group, bytes);
  if (!streams.isFalse()) {
    Value number = builder.pure<LLVM::PtrToIntOp>(builder.getI64Type(), address);
    Index place(builder, builder.pure<arith::IndexCastOp>(builder.getIndexType(), number));
    streams = streams & (place % alignment == 0);
  }
  emitIf(
      builder, streams,
      [&] { LLVM::StoreOp::create(builder, vector, address, alignment).setNontemporal(true); },
      [&] { storeAt(builder, vector, address, 0); });
}

void VectorBody::emitStores(const Group &group, bool isEmpty) {
  SmallVector<int64_t> offsets;
  SmallVector<Value> vectors;
  for (auto [offset, store] : group.members) {
    offsets.push_back(offset);
    vectors.push_back(writtenBy(store, isEmpty));
  }
  std::optional<Polynomial> stride = analysis.strideOf(group.position, plan.vectorAxis);
  int64_t step = stride ? stride->constant().value_or(0) : 0;
  // To prefetch a line would undo the gain.
  int64_t bytes = plan.lanes * step * bytesOf(accessedType(group.members.begin()->second));
  if (Condition streams = mayStream(group, bytes); !streams.isTrue())
    emitIf(builder, !streams, [&] { scopes.inBranch([&] { prefetchStreams(group, step); }); });

  for (int64_t done = 0; done < std::ssize(offsets);) {
    // Stores that fill the gaps between each other's lanes are one.
    if (step > 0 && step <= std::ssize(offsets) - done &&
        offsets[done + step - 1] == offsets[done] + step - 1) {
      storeWhole(group, interleave(builder, ArrayRef(vectors).slice(done, step)), offsets[done]);
      done += step;
      continue;
    }
    Indices positions;
    Value base = emitPositions(group, positions);
    for (auto [lane, position] : llvm::enumerate(positions))
      storeAt(builder, builder.pure<vector::ExtractOp>(vectors[done], lane), base,
              position + offsets[done]);
    ++done;
  }
}

Indices VectorBody::positionsOf(Operation *access) {
  Polynomial offset = analysis.offsetOf(access);
  Index first = firstLane(offset), step = firstLane(offset.coefficientOf(plan.vectorAxis));
  return llvm::map_to_vector<5>(llvm::seq(plan.lanes),
                                [&](int64_t lane) { return first + step * lane; });
}

} // namespace weft::ir
