#include "passes/lowering/KernelEmitter.h"

#include "passes/graph/ResultAxes.h"
#include "passes/lowering/Loops.h"

#include "mlir/Transforms/RegionUtils.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace weft::ir {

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

Range pieceOf(Index size, Index step, Index number, int64_t usual, int64_t unit) {
  if (std::optional<int64_t> known = step.constant())
    return pieceOf(size, *known, number);
  Index start = number * step;
  int64_t least = size.constant() ? (*size.constant() + unit - 1) % unit + 1 : 0;
  return {start, min(size - start, step), least, usual};
}

Indices startsOf(ArrayRef<Range> box) {
  return llvm::map_to_vector<5>(box, [](const Range &range) { return range.start; });
}

KernelEmitter::KernelEmitter(KernelOp kernel, Shapes &shapes, Buffers &buffers)
    : shapes(shapes), builder(*shapes.builder()), buffers(buffers), place(kernel.place()),
      kernel(kernel), anchor(kernel.anchor(shapes)) {}

nest::ForEachOp KernelEmitter::emitNest(Elements &source, ArrayRef<Range> box,
                                        ArrayRef<int64_t> order, Body body) {
  SmallVector<Value> extents;
  SmallVector<int64_t> least, usual;
  for (int64_t axis : order) {
    const Range &range = box[axis];
    extents.push_back(range.extent.value(builder));
    least.push_back(range.extent.constant().value_or(std::max<int64_t>(range.least, 1)));
    usual.push_back(range.extent.constant().value_or(range.usual));
  }
  auto nest = nest::ForEachOp::create(builder, extents, least, usual, /*narrow=*/false,
                                      /*scalar=*/source.branches,
                                      gpuAttribute(builder.getContext(), place));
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
static bool isLinear(Operation *nest) {
  return llvm::all_of(nest->getRegion(0).front(), [](Operation &op) {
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

/// Whether every index in `work`, which read `source`, fits in 32 bits with room to spare.
Condition KernelEmitter::isNarrow(Operation *work, const Elements &source) {
  constexpr int64_t limit = int64_t{1} << 30;
  Indices spans = source.spans;
  for (Value tensor : source.touched) {
    Indices shape = shapes.of(tensor);
    spans.push_back(product(shape));
    const Buffer *buffer = buffers.find(tensor);
    if (buffer && layoutOf(tensor).getPacking() != Packing::Dense)
      for (auto [size, stride] : llvm::zip_equal(shape, buffer->strides))
        spans.back() = spans.back() + (size - 1) * max(stride, 0 - stride);
  }
  // A CPU narrows only vectors of indices. A GPU narrows all, a huge pad among them.
  SetVector<Value> captured;
  if (place != host)
    getUsedValuesDefinedAbove(work->getRegions(), captured);
  for (Value value : captured)
    if (value.getType().isIndex())
      spans.push_back(max({builder, value}, 0 - Index(builder, value)));
  Condition all = true;
  for (Index span : spans)
    all = all & (span < limit);
  return all;
}

void KernelEmitter::emitVariants(function_ref<Operation *(Elements &)> emit, Condition isSuitable,
                                 function_ref<void()> otherwise) {
  Elements source(shapes, buffers, /*branches=*/false);
  Operation *work = emit(source);
  if (place == host && isLinear(work))
    return;
  Condition fits = isNarrow(work, source);
  if (!fits.isFalse()) {
    work->setAttr("narrow", builder.getUnitAttr());
    isSuitable = isSuitable & fits;
  }
  for (Value tensor : source.touched)
    if (Index span = product(shapes.of(tensor)); !span.constant())
      isSuitable = isSuitable & (span > 0);
  // Tensors that turn out to be empty or huge are rare: they get plain scalar code.
  auto careful = [&] {
    Elements branching(shapes, buffers, /*branches=*/true);
    emit(branching);
  };
  emitIf(
      builder, isSuitable,
      [&] { work->moveBefore(builder.getBlock(), builder.getInsertionPoint()); },
      otherwise ? otherwise : function_ref<void()>(careful));
}

void KernelEmitter::forEach(ArrayRef<Range> box, ArrayRef<int64_t> order, Body body) {
  emitIf(builder, hasPoints(box), [&] {
    emitVariants([&](Elements &source) { return emitNest(source, box, order, body); });
  });
}

void KernelEmitter::forEachInOrder(ArrayRef<Range> box, ArrayRef<int64_t> order, Body body) {
  emitIf(builder, hasPoints(box), [&] {
    Elements careful(shapes, buffers, /*branches=*/true);
    emitNest(careful, box, order, body);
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

void KernelEmitter::storeResult(Elements &source, ArrayRef<Index> at, AnchorValue anchorValue) {
  auto others = source.given;
  llvm::SaveAndRestore restore(source.given);
  source.given = [&](Value tensor, ArrayRef<Index> own) -> std::optional<Scalar> {
    if (anchorValue && tensor.getDefiningOp() == anchor)
      return anchorValue(source, own);
    return others ? others(tensor, own) : std::nullopt;
  };
  if (place != host)
    source.touched.insert(kernel);
  buffers.find(kernel)->store(source.element(kernel.root(), at), at);
}

void KernelEmitter::emitResult(ArrayRef<Range> box) {
  forEach(box, kernel.getLayout().getOrder(),
          [&](Elements &source, ArrayRef<Index> at) { storeResult(source, at); });
}

SmallVector<int64_t> KernelEmitter::anchorOrder() {
  SmallVector<int64_t> axes = resultAxesOf(kernel, shapes),
                       order = Order::rowMajor(std::ssize(axes)).axes;
  Indices shape = shapes.of(anchor->getResult(0));
  ArrayRef<int64_t> stored = kernel.getLayout().getOrder();
  auto depth = [&](int64_t axis) {
    bool isShort = axes[axis] < 0 || shape[axis].is(1);
    return std::pair(isShort ? -1 : llvm::find(stored, axes[axis]) - stored.begin(), axis);
  };
  llvm::sort(order, [&](int64_t a, int64_t b) { return depth(a) < depth(b); });
  return order;
}

Indices KernelEmitter::resultIndices(ArrayRef<Index> at) {
  Indices moved(kernel.getType().getRank());
  for (auto [axis, index] : llvm::zip_equal(resultAxesOf(kernel, shapes), at))
    if (axis >= 0)
      moved[axis] = index;
  return moved;
}

void KernelEmitter::storeAnchor(Elements &source, ArrayRef<Index> at, Scalar value) {
  storeResult(source, resultIndices(at), [&](ElementSource &, ArrayRef<Index>) { return value; });
}

void KernelEmitter::emitResult(ArrayRef<Range> box, AnchorValue anchorValue) {
  Box moved = wholeOf(shapes.of(kernel));
  Condition isLeft = true;
  for (auto [axis, range] : llvm::zip_equal(resultAxesOf(kernel, shapes), box)) {
    // An axis of size 1 may go, but the box's part of it may be empty.
    if (axis >= 0)
      moved[axis] = range;
    else
      isLeft = isLeft & (range.extent > 0);
  }
  emitIf(builder, isLeft, [&] {
    forEach(moved, kernel.getLayout().getOrder(),
            [&](Elements &source, ArrayRef<Index> at) { storeResult(source, at, anchorValue); });
  });
}

} // namespace weft::ir
