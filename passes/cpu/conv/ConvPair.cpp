// The tasks are the depthwise conv's. Each has the first conv write a slab of channels straight
// into its patch. The halo is computed twice, so the patch is as large as the L2 cache allows.

#include "passes/cpu/conv/ConvPair.h"

#include "passes/cpu/conv/ConvPadding.h"
#include "passes/graph/ResultAxes.h"
#include "passes/graph/ZeroPads.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/RowPhases.h"

using namespace mlir;

namespace weft::ir {

static constexpr int64_t leastPatchBytes = 64 << 10, patchesPerCore = 3;
/// The first conv's sums for this many pixels stay in the L1 cache.
static constexpr int64_t pixelsAtOnce = 120;

bool isConvPair(ArrayRef<KernelOp> unit, Shapes &shapes) {
  return unit.size() == 2 &&
         llvm::all_of(unit, [&](KernelOp kernel) { return convOf(kernel, shapes); });
}

/// Sets to 0 all of `box` that is outside `inner`.
static void clearAround(const Box &inner, const Box &box, const Buffer &patch,
                        KernelEmitter &emitter) {
  Builder &builder = emitter.builder;
  SmallVector<int64_t> order = Order::channelsLast(std::ssize(box)).axes;
  for (size_t axis : llvm::seq<size_t>(2, box.size())) {
    emitFor(builder, 0, 2, 1, [&](Index side) {
      Index start = select(side == 0, box[axis].start, inner[axis].start + inner[axis].extent);
      Index stop = select(side == 0, inner[axis].start, box[axis].start + box[axis].extent);
      Box strip = box;
      strip[axis] = {start, stop - start};
      emitter.forEach(strip, order, [&](ElementSource &, ArrayRef<Index> at) {
        patch.store(Scalar::constant(builder, patch.dtype, 0), at);
      });
    });
  }
}

void emitConvPair(ArrayRef<KernelOp> pair, Shapes &shapes, Buffers &buffers, const Orders &orders,
                  const CpuTarget &target) {
  KernelOp firstKernel = pair[0], secondKernel = pair[1];
  KernelEmitter firstEmitter(firstKernel, shapes, buffers), emitter(secondKernel, shapes, buffers);
  PackedConvOp firstConv = convOf(firstKernel, shapes), secondConv = convOf(secondKernel, shapes);
  Type dtype = secondConv.getType().getElementType();
  auto pad = secondConv.getInput().getDefiningOp<PadOp>();
  Indices padded = shapes.of(secondConv.getInput());
  Indices lows = pad ? lowsOf(pad, shapes) : Indices(padded.size());

  // Two or three cache lines of channels, whichever leaves fewer lanes empty.
  int64_t line = WEFT_ALIGNMENT / bytesOf(dtype), channels = padded[1].constant().value();
  int64_t slab =
      llvm::alignTo(channels, 3 * line) < llvm::alignTo(channels, 2 * line) ? 3 * line : 2 * line;
  auto fitSlab = [&](RegisterTile &registers) {
    registers = RegisterTile::choose(registers.kind, slab, 1, dtype, target);
    if (slab % registers.block() != 0)
      registers = RegisterTile::forBlock(registers.kind, registers.lanes, dtype, target);
    return slab / registers.block();
  };
  int64_t mostBytes = target.l2Bytes / 5;
  int64_t patchBytes =
      std::min(std::max((product(padded) * bytesOf(dtype) / (patchesPerCore * target.cores))
                            .constant()
                            .value_or(mostBytes),
                        leastPatchBytes),
               mostBytes);
  ConvEmitter second(secondConv, emitter, orders, target,
                     [&](const ConvGeometry &geometry, RegisterTile &registers) {
                       int64_t blocks = fitSlab(registers);
                       return ConvTiling::withHalo(geometry, registers, blocks,
                                                   patchBytes / bytesOf(dtype));
                     });
  ConvEmitter first(firstConv, firstEmitter, orders, target,
                    [&](const ConvGeometry &geometry, RegisterTile &registers) {
                      int64_t blocks = fitSlab(registers);
                      SmallVector<int64_t> tile(geometry.output.size(), 1);
                      ConvGeometry other(secondConv, shapes, target.cores);
                      tile.back() = slidingOf(other).back().under(second.tiles().usual.back());
                      if (tile.size() > 1)
                        tile.end()[-2] = std::max<int64_t>(pixelsAtOnce / tile.back(), 1);
                      return ConvTiling(geometry, registers, tile, blocks,
                                        ConvTiling(geometry, registers, bytesOf(dtype)).chunk);
                    });

  auto stage = [&](const Box &box, const Buffer &patch, Value scratch) {
    Box inner = pad ? insidePad(box, pad, shapes) : box;
    clearAround(inner, box, patch, emitter);
    Buffer placed = patch;
    for (auto [origin, range, low] : llvm::zip_equal(placed.origin, inner, lows)) {
      origin = origin - low;
      range.start = range.start - low;
    }
    placed.strides = alongResult(firstKernel, placed.strides, 0);
    placed.origin = alongResult(firstKernel, placed.origin, 0);
    buffers.bind(firstKernel, placed);
    first.emitBox(inner, scratch);
  };
  second.emit(stage, first.scratchBytes());
}

} // namespace weft::ir
