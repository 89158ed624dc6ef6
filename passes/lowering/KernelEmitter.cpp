#include "passes/lowering/KernelEmitter.h"

#include "dialects/nest/Ops.h"
#include "passes/lowering/Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

#include <map>

using namespace mlir;

namespace weft::ir {

/// Computes each element that a nest's body asks for, once, by inlining the maps before it.
class KernelEmitter::Elements : public ElementSource {
public:
  Elements(KernelEmitter &owner, AnchorValue anchorValue, bool branches)
      : ElementSource(owner.shapes), owner(owner), anchorValue(anchorValue), branches(branches) {}

  Scalar element(Value tensor, ArrayRef<Index> at) override {
    Key key = {{tensor.getAsOpaquePointer(), 0}};
    for (Index index : at)
      key.push_back(index.key());
    if (auto found = known.find(key); found != known.end())
      return found->second;
    touched.insert(tensor);
    Scalar value = compute(tensor, at);
    return known[key] = value;
  }

  void expect(Scalar holds, Operation *check) override {
    nest::ExpectOp::create(builder, holds.value(), owner.buffers.flagOf(check));
  }

  Index fold(Index index, Index size, Edge edge) override {
    SmallVector<Value> operands = valuesOf(builder, {index, size});
    return {builder, builder.pure<nest::FoldOp>(builder.getIndexType(), operands[0], operands[1],
                                                static_cast<nest::Edge>(edge))};
  }

  Condition inside(Index index, Index size) override {
    SmallVector<Value> operands = valuesOf(builder, {index, size});
    return {builder, builder.pure<nest::InsideOp>(builder.getI1Type(), operands[0], operands[1])};
  }

  Scalar when(Condition condition, function_ref<Scalar()> compute, Scalar otherwise) override {
    if (condition.isFalse())
      return otherwise;
    if (condition.isTrue() || !branches)
      return select(condition, compute(), otherwise);
    auto branch = scf::IfOp::create(builder, ValueRange(otherwise.parts()).getTypes(),
                                    condition.value(builder), /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(builder);
    llvm::SaveAndRestore outsideBranch(known);
    builder.setInsertionPointToEnd(branch.thenBlock());
    scf::YieldOp::create(builder, compute().parts());
    builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(builder, otherwise.parts());
    return {builder, otherwise.dtype(), branch.getResult(0),
            otherwise.imaginary() ? branch.getResult(1) : Value()};
  }

  /// Every tensor, stored or not, of which an element was asked for.
  llvm::SetVector<Value> touched;

private:
  Scalar compute(Value tensor, ArrayRef<Index> at) {
    if (const Buffer *buffer = owner.buffers.find(tensor))
      return buffer->load(builder, at);
    Operation *op = tensor.getDefiningOp();
    if (auto constant = dyn_cast<ConstantOp>(op))
      return Scalar::constant(builder, cast<DenseElementsAttr>(constant.getValue()));
    if (op == owner.anchor)
      return anchorValue(*this, at);
    return cast<MapOp>(op).element(*this, at);
  }

  using Key = std::vector<std::pair<const void *, int64_t>>;
  KernelEmitter &owner;
  AnchorValue anchorValue;
  bool branches;
  std::map<Key, Scalar> known;
};

Box wholeOf(ArrayRef<Index> shape) {
  return llvm::map_to_vector<5>(shape, [](Index size) { return Range{0, size}; });
}

Range pieceOf(Index size, int64_t step, Index number) {
  Index start = number * step;
  std::optional<int64_t> known = size.constant();
  if (known && (*known % step == 0 || *known < step))
    return {start, std::min(*known, step)};
  return {start, min(size - start, step), known ? *known % step : 0, step};
}

Indices startsOf(ArrayRef<Range> box) {
  return llvm::map_to_vector<5>(box, [](const Range &range) { return range.start; });
}

KernelEmitter::KernelEmitter(KernelOp kernel, Shapes &shapes, Buffers &buffers)
    : shapes(shapes), builder(*shapes.builder()), buffers(buffers), kernel(kernel),
      anchor(kernel.anchor(shapes)) {}

static nest::ForEachOp emitNest(ElementSource &source, ArrayRef<Range> box, ArrayRef<int64_t> order,
                                KernelEmitter::Body body) {
  Builder &builder = source.builder;
  SmallVector<Value> extents;
  SmallVector<int64_t> least, usual;
  for (int64_t axis : order) {
    const Range &range = box[axis];
    extents.push_back(range.extent.value(builder));
    least.push_back(range.extent.constant().value_or(std::max<int64_t>(range.least, 1)));
    usual.push_back(range.extent.constant().value_or(range.usual));
  }
  auto nest = nest::ForEachOp::create(builder, extents, least, usual);
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&nest.getRegion());
  Indices at(box.size());
  for (int64_t axis : order) {
    Index offset(builder, block->addArgument(builder.getIndexType(), builder.getLoc()));
    at[axis] = box[axis].start + (box[axis].extent.is(1) ? 0 : offset);
  }
  body(source, at);
  return nest;
}

/// Whether the nest uses its indices only in offsets that are linear in them. Then it reads no
/// empty tensor, and needs no vector of indices.
static bool isLinear(nest::ForEachOp nest) {
  return llvm::all_of(*nest.getBody(), [](Operation &op) {
    return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, nest::LoadOp, nest::StoreOp,
               nest::AccumulateOp>(op) ||
           llvm::none_of(op.getOperandTypes(), llvm::IsaPred<IndexType>);
  });
}

static Condition hasPoints(ArrayRef<Range> box) {
  Condition all = true;
  for (const Range &range : box)
    if (range.least < 1)
      all = all & (range.extent > 0);
  return all;
}

void KernelEmitter::emitNests(ArrayRef<Range> box, ArrayRef<int64_t> order, Body body,
                              AnchorValue anchorValue) {
  emitIf(builder, hasPoints(box), [&] {
    Elements elements(*this, anchorValue, /*branches=*/false);
    nest::ForEachOp nest = emitNest(elements, box, order, body);
    if (isLinear(nest))
      return;

    constexpr int64_t narrowLimit = int64_t{1} << 30;
    Condition isNarrow = true, noneIsEmpty = true;
    for (Value tensor : elements.touched) {
      Indices shape = shapes.of(tensor);
      Index span = product(shape);
      if (!span.constant())
        noneIsEmpty = noneIsEmpty & (span > 0);
      const Buffer *buffer = buffers.find(tensor);
      if (buffer && layoutOf(tensor).getPacking() != Packing::Dense)
        for (auto [size, stride] : llvm::zip_equal(shape, buffer->strides))
          span = span + (size - 1) * max(stride, 0 - stride);
      isNarrow = isNarrow & (span < narrowLimit);
    }
    nest.setNarrow(!isNarrow.isFalse());
    // Tensors that turn out to be empty or huge are rare: they get plain scalar code.
    Condition isOrdinary = isNarrow.isFalse() ? noneIsEmpty : noneIsEmpty & isNarrow;
    emitIf(
        builder, isOrdinary,
        [&] { nest->moveBefore(builder.getBlock(), builder.getInsertionPoint()); },
        [&] {
          Elements careful(*this, anchorValue, /*branches=*/true);
          emitNest(careful, box, order, body).setScalar(true);
        });
  });
}

void KernelEmitter::forEach(ArrayRef<Range> box, ArrayRef<int64_t> order, Body body) {
  emitNests(box, order, body, nullptr);
}

void KernelEmitter::forEachInOrder(ArrayRef<Range> box, ArrayRef<int64_t> order, Body body) {
  emitIf(builder, hasPoints(box), [&] {
    Elements careful(*this, nullptr, /*branches=*/true);
    emitNest(careful, box, order, body).setScalar(true);
  });
}

Condition KernelEmitter::holdsAnywhere(ArrayRef<Range> box, ArrayRef<int64_t> order, Value scratch,
                                       AnchorValue test) {
  Buffer found{scratch, builder.getI32Type(), Indices(box.size())};
  found.store(Scalar::constant(builder, found.dtype, 0), Indices(box.size()));
  forEach(box, order, [&](ElementSource &source, ArrayRef<Index> at) {
    found.accumulate(Combiner::Max, test(source, at).to(found.dtype), at);
  });
  Value flag = nest::LoadOp::create(builder, found.dtype, scratch, Index(0).value(builder));
  return {builder, Scalar(builder, found.dtype, flag).to(builder.getI1Type()).value()};
}

void KernelEmitter::storeResult(ArrayRef<Range> box, AnchorValue anchorValue) {
  auto store = [&](ElementSource &source, ArrayRef<Index> at) {
    buffers.find(kernel)->store(source.element(kernel.root(), at), at);
  };
  emitNests(box, kernel.getLayout().getOrder(), store, anchorValue);
}

void KernelEmitter::emitResult(ArrayRef<Range> box) { storeResult(box, nullptr); }

void KernelEmitter::emitResult(ArrayRef<Range> box, AnchorValue anchorValue) {
  // Fusion saw to it that every way from the anchor to the root permutes the axes alike.
  Box moved(box);
  Condition isLeft = true;
  for (Value value = anchor->getResult(0); value != kernel.root();) {
    OpOperand &use = *value.use_begin();
    Footprint footprint = cast<MapOp>(use.getOwner()).footprint(use, shapes);
    value = use.getOwner()->getResult(0);
    Box next = wholeOf(shapes.of(value));
    for (auto [axis, range] : llvm::zip_equal(footprint.axes.value(), moved)) {
      // An axis of size 1 may go, but the box's part of it may be empty.
      if (axis >= 0)
        next[axis] = range;
      else
        isLeft = isLeft & (range.extent > 0);
    }
    moved = next;
  }
  emitIf(builder, isLeft, [&] { storeResult(moved, anchorValue); });
}

} // namespace weft::ir
