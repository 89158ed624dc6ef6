// A task stages the patch under its tile, and then combines the taps along one axis after another.
// The axis that is innermost in memory comes last, when the strides have left the least to shuffle.

#include "passes/cpu/anchors/Schedules.h"
#include "passes/cpu/tiling/TileMemory.h"

#include "dialects/weft/DTypes.h"
#include "passes/cpu/tiling/HaloTile.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/lowering/Loops.h"

using namespace mlir;

namespace weft::ir {

static constexpr int64_t patchBytes = 48 << 10;
/// With more taps along an axis, the code loops over them.
static constexpr int64_t maxUnrolled = 16;

namespace {

class WindowReduceEmitter {
public:
  WindowReduceEmitter(WindowReduceOp op, KernelEmitter &emitter, const Orders &orders);
  void emit();

private:
  /// The part of the input that the pixels `range` of the result read.
  Range under(const Range &range, int64_t axis) const;
  Indices tapOf(ArrayRef<Index> at, int64_t axis, Index tap) const;
  Scalar combineTaps(const Buffer &from, ArrayRef<Index> at, int64_t axis);
  void combineAlong(int64_t axis, const Buffer &from, const Buffer &to, Box box);
  void emitTask(const Box &tile, Value scratch);

  WindowReduceOp op;
  KernelEmitter &emitter;
  Builder &builder;
  Type dtype;
  SmallVector<int64_t> order;
  SmallVector<Sliding> axes;
  /// Those that slide, outermost first.
  SmallVector<int64_t> sliding;
  /// For the patch, and for what each axis leaves of it.
  SmallVector<TileMemory::Slot> slots;
};

} // namespace

WindowReduceEmitter::WindowReduceEmitter(WindowReduceOp op, KernelEmitter &emitter,
                                         const Orders &orders)
    : op(op), emitter(emitter), builder(emitter.builder), dtype(op.getType().getElementType()),
      order(orders.of(op).axes), axes(2) {
  for (auto [taps, stride, dilation] :
       llvm::zip_equal(op.getWindow(), op.getStrides(), op.getDilations()))
    axes.push_back({taps, stride, dilation});
  sliding = llvm::filter_to_vector(
      order, [&](int64_t axis) { return axes[axis].taps > 1 || axes[axis].stride > 1; });
}

Range WindowReduceEmitter::under(const Range &range, int64_t axis) const {
  const Sliding &own = axes[axis];
  return {range.start * own.stride, own.under(range.extent),
          own.under(std::max<int64_t>(range.least, 1)),
          range.usual < 0 ? -1 : own.under(range.usual)};
}

Indices WindowReduceEmitter::tapOf(ArrayRef<Index> at, int64_t axis, Index tap) const {
  Indices place(at);
  place[axis] = at[axis] * axes[axis].stride + tap * axes[axis].dilation;
  return place;
}

Scalar WindowReduceEmitter::combineTaps(const Buffer &from, ArrayRef<Index> at, int64_t axis) {
  Scalars values = llvm::map_to_vector(llvm::seq(axes[axis].taps), [&](int64_t tap) {
    return from.load(builder, tapOf(at, axis, tap));
  });
  return combineInPairs(op.getCombiner(), values);
}

void WindowReduceEmitter::combineAlong(int64_t axis, const Buffer &from, const Buffer &to,
                                       Box box) {
  bool isUnrolled = axes[axis].taps <= maxUnrolled;
  emitter.forEach(box, order, [&](ElementSource &, ArrayRef<Index> at) {
    to.store(isUnrolled ? combineTaps(from, at, axis) : from.load(builder, tapOf(at, axis, 0)), at);
  });
  if (isUnrolled)
    return;
  SmallVector<int64_t> tapsFirst = {std::ssize(box)};
  tapsFirst.append(order);
  box.push_back({1, axes[axis].taps - 1});
  emitter.forEach(box, tapsFirst, [&](ElementSource &, ArrayRef<Index> at) {
    to.accumulate(op.getCombiner(), from.load(builder, tapOf(at.drop_back(), axis, at.back())),
                  at.drop_back());
  });
}

void WindowReduceEmitter::emitTask(const Box &tile, Value scratch) {
  Box box = tile;
  for (int64_t axis : sliding)
    box[axis] = under(tile[axis], axis);
  std::optional<Buffer> stored = emitter.buffers.findView(op.getInput());
  Buffer from = stored ? *stored : slots.front().in(builder, scratch, box);
  if (!stored)
    emitter.forEach(box, order, [&](ElementSource &source, ArrayRef<Index> at) {
      from.store(source.element(op.getInput(), at), at);
    });
  std::optional<int64_t> last;
  for (auto [axis, slot] : llvm::zip_equal(sliding, llvm::drop_begin(slots))) {
    if (axis == sliding.back() && axes[axis].taps <= maxUnrolled) {
      last = axis;
      break;
    }
    box[axis] = tile[axis];
    Buffer to = slot.in(builder, scratch, box);
    combineAlong(axis, from, to, box);
    from = to;
  }
  emitter.emitResult(tile, [&](ElementSource &, ArrayRef<Index> at) {
    return last ? combineTaps(from, at, *last) : from.load(builder, at);
  });
}

void WindowReduceEmitter::emit() {
  Indices shape = emitter.shapes.of(op);
  if (product(shape).is(0))
    return;
  Tiles tiles = haloTiles(shape, axes, order, patchBytes / bytesOf(dtype));
  Indices extents = tiles.extents;
  for (int64_t axis : sliding)
    extents[axis] = axes[axis].under(extents[axis]);
  TileMemory memory(order);
  slots.push_back(memory.add(dtype, extents));
  for (int64_t axis : sliding) {
    extents[axis] = tiles.extents[axis];
    slots.push_back(memory.add(dtype, extents));
  }
  memory.reserve(emitter);
  auto inOrder = llvm::map_to_vector(order, [&](int64_t axis) { return tiles.count(axis); });
  emitTasks(builder, inOrder, [&](ArrayRef<Index> at, Value scratch) {
    Box tile(shape.size());
    for (auto [axis, number] : llvm::zip_equal(order, at))
      tile[axis] = tiles.piece(axis, number);
    emitTask(tile, scratch);
  });
}

void emitWindowReduce(WindowReduceOp pool, KernelEmitter &emitter, const Orders &orders) {
  WindowReduceEmitter(pool, emitter, orders).emit();
}

} // namespace weft::ir
