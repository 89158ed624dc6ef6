// The gradient of a pool. One launch finds each window's winning tap. In a second, each element
// gathers from the windows that cover it.

#include "passes/lowering/PoolWindows.h"
#include "passes/nvvm/Schedules.h"

using namespace mlir;

namespace weft::ir::nvvm {

namespace {

class UnpoolEmitter : PoolWindows {
public:
  UnpoolEmitter(UnpoolOp op, KernelEmitter &emitter)
      : PoolWindows(op, emitter.builder), emitter(emitter), order(emitter.anchorOrder()),
        shape(emitter.shapes.of(op)), windows(emitter.shapes.of(op.getDy())),
        zero(Scalar::constant(builder, op.getType().getElementType(), 0)) {}
  void emit();

private:
  void findWinners();
  Scalar shareOf(Elements &source, ArrayRef<Index> window, Index tap);
  void gatherCell(Elements &source, ArrayRef<Index> cell, ArrayRef<Index> cells);
  Scalar gatherElement(Elements &source, ArrayRef<Index> at);

  KernelEmitter &emitter;
  SmallVector<int64_t> order;
  Indices shape, windows;
  Scalar zero;
  Buffer winners;
};

} // namespace

void UnpoolEmitter::findWinners() {
  Type dtype = builder.getIntegerType(taps <= INT8_MAX ? 8 : 32);
  winners = Workspace(emitter).add(dtype, product(windows), denseStrides(windows, order));
  emitter.forEach(wholeOf(windows), order, [&](Elements &source, ArrayRef<Index> at) {
    source.touched.insert(op.getDy());
    auto takeTap = [&](Index done, Scalars sofar) {
      Best best = challenge(source, at, taps - 1 - done, {sofar[0], sofar[1]});
      return Scalars{best.value, best.tap};
    };
    winners.store(isUnrolled ? winnerOf(source, at)
                             : emitSteps(builder, taps, {start().value, start().tap}, takeTap)[1],
                  at);
  });
}

Scalar UnpoolEmitter::shareOf(Elements &source, ArrayRef<Index> window, Index tap) {
  Scalar value = source.element(op.getDy(), window);
  if (!op.getInput())
    return value;
  return select(winners.load(builder, window) == number(tap).to(winners.dtype), value, zero);
}

/// A cell is one stride of the result along each axis. Which taps of which windows reach each of
/// its elements is known, and they share their loads.
void UnpoolEmitter::gatherCell(Elements &source, ArrayRef<Index> cell, ArrayRef<Index> cells) {
  Indices strides(op.getStrides());
  SmallVector<Scalar> sums(product(strides).constant().value(), zero);
  // The last tap is that of the first window.
  for (int64_t tap : llvm::reverse(llvm::seq(taps))) {
    Indices reach = placeOf(Indices(rank() + 2), tap), window(cell);
    Condition exists = true;
    int64_t phase = 0;
    for (auto [spatial, stride, low] : llvm::enumerate(op.getStrides(), op.getLow())) {
      size_t axis = spatial + 2;
      int64_t offset = reach[axis].constant().value() - low;
      int64_t back = llvm::divideFloorSigned(offset, stride);
      phase = phase * stride + offset - back * stride;
      window[axis] = cell[axis] - back;
      if (back > 0 || !(cells[axis] - back <= windows[axis]).isTrue()) {
        exists = exists & source.inside(window[axis], windows[axis]);
        window[axis] = source.fold(window[axis], windows[axis], Edge::Clamp);
      }
    }
    sums[phase] =
        sums[phase] + source.when(exists, [&] { return shareOf(source, window, tap); }, zero);
  }
  for (auto [phase, sum] : llvm::enumerate(sums)) {
    Indices at = placeOf(cell, 0);
    Condition isInside = true;
    for (auto [spatial, offset] :
         llvm::enumerate(delinearize(static_cast<int64_t>(phase), strides))) {
      size_t axis = spatial + 2;
      at[axis] = at[axis] + offset;
      if (!offset.is(0) && !((cells[axis] - 1) * strides[spatial] + offset < shape[axis]).isTrue())
        isInside = isInside & (at[axis] < shape[axis]);
    }
    emitIf(builder, isInside, [&] { emitter.storeAnchor(source, at, sum); });
  }
}

/// Loops over the windows that span the element. Under a dilation, some of them step over it.
Scalar UnpoolEmitter::gatherElement(Elements &source, ArrayRef<Index> at) {
  Indices firsts, counts;
  for (auto [spatial, stride, low] : llvm::enumerate(op.getStrides(), op.getLow())) {
    Index place = at[spatial + 2] + low;
    int64_t reach = (op.getWindow()[spatial] - 1) * op.getDilations()[spatial];
    firsts.push_back(ceilDiv(max(place - reach, 0), stride));
    counts.push_back(max(min(place / stride + 1, windows[spatial + 2]) - firsts.back(), 0));
  }
  auto takeWindow = [&](Index step, Scalars sum) {
    Indices window(at);
    Index tap = 0;
    Condition isTap = true;
    for (auto [spatial, next] : llvm::enumerate(delinearize(step, counts))) {
      window[spatial + 2] = firsts[spatial] + next;
      Index distance =
          at[spatial + 2] + op.getLow()[spatial] - window[spatial + 2] * op.getStrides()[spatial];
      isTap = isTap & (distance % op.getDilations()[spatial] == 0);
      tap = tap * op.getWindow()[spatial] + distance / op.getDilations()[spatial];
    }
    return Scalars{sum[0] + select(isTap, shareOf(source, window, tap), zero)};
  };
  return emitSteps(builder, product(counts), zero, takeWindow)[0];
}

void UnpoolEmitter::emit() {
  if (op.getInput())
    findWinners();
  Indices cells = shape;
  for (auto [spatial, stride] : llvm::enumerate(op.getStrides()))
    cells[spatial + 2] = ceilDiv(shape[spatial + 2], isUnrolled ? stride : 1);
  emitter.forEach(wholeOf(cells), order, [&](Elements &source, ArrayRef<Index> at) {
    if (isUnrolled)
      gatherCell(source, at, cells);
    else
      emitter.storeAnchor(source, at, gatherElement(source, at));
  });
}

void emitUnpool(UnpoolOp unpool, KernelEmitter &emitter) { UnpoolEmitter(unpool, emitter).emit(); }

} // namespace weft::ir::nvvm
