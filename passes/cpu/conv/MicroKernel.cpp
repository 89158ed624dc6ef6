#include "passes/cpu/conv/MicroKernel.h"

#include "dialects/weft/DTypes.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace weft::ir {

/// Enough steps in one iteration to hide the loop's own instructions.
static constexpr int64_t maxUnrolledSteps = 11;

namespace {
struct MicroKernel {
  using Sums = SmallVector<Value>;

  Value load(Value base, Index offset, bool isVector) {
    Value loaded = loadAt(builder, isVector ? type : type.getElementType(), base, offset);
    return isVector ? loaded : vector::BroadcastOp::create(builder, type, loaded);
  }

  Value addProduct(Value sum, Value input, Value weight) {
    if (!tile.hasPairs)
      return math::FmaOp::create(builder, input, weight, sum);
    auto halves = [&](Value pairs) -> Value {
      return LLVM::BitcastOp::create(
          builder, VectorType::get({2 * tile.lanes}, builder.getBF16Type()), pairs);
    };
    return LLVM::CallIntrinsicOp::create(builder, type,
                                         builder.getStringAttr("llvm.x86.avx512bf16.dpbf16ps.512"),
                                         ValueRange{sum, halves(weight), halves(input)})
        .getResult(0);
  }

  void step(Index input, Index weight, Sums &sums) {
    auto weights = llvm::map_to_vector(
        columns, [&](Value column) { return load(column, weight, tile.kind != ConvLanes::Width); });
    if (steps++ % ahead.period == 0)
      for (Value start : ahead.starts)
        LLVM::Prefetch::create(builder, elementAt(builder, type, start, weight), /*rw=*/0,
                               /*hint=*/2, /*cache=*/1);
    auto *sum = sums.begin();
    for (Value pixel : pixels) {
      Value value;
      for (int64_t column : llvm::seq(tile.columns)) {
        if (column == 0 || tile.kind == ConvLanes::Groups)
          value = load(pixel, input + column * tile.lanes, tile.kind != ConvLanes::Channels);
        *sum = addProduct(*sum, value, weights[column]);
        ++sum;
      }
    }
  }

  /// How many iterations of the first of `loops` to emit side by side.
  static int64_t unrollFactor(ArrayRef<SumLoop> loops) {
    int64_t inner = 1;
    for (const SumLoop &loop : loops.drop_front())
      inner *= std::clamp<int64_t>(loop.count.constant().value_or(maxUnrolledSteps + 1), 1,
                                   maxUnrolledSteps + 1);
    int64_t count = loops.front().count.constant().value_or(1);
    // Each copy would need registers for its own addresses.
    if (!loops.front().inputStep.constant() || !loops.front().mayUnroll)
      return 1;
    int64_t factor = std::max<int64_t>(std::min(count, maxUnrolledSteps / inner), 1);
    while (count % factor != 0)
      --factor;
    return factor;
  }

  void emit(ArrayRef<SumLoop> loops, Index input, Index weight, Sums &sums) {
    if (loops.empty())
      return step(input, weight, sums);
    const SumLoop &loop = loops.front();
    int64_t factor = unrollFactor(loops);
    auto emitFrom = [&](Index first) {
      for (int64_t next : llvm::seq(factor))
        emit(loops.drop_front(), input + first * loop.inputStep + loop.inputStep * next,
             weight + first * loop.filterStep + loop.filterStep * next, sums);
    };
    if (loop.count.is(factor))
      return emitFrom(0);
    SmallVector<Value> bounds = valuesOf(builder, {0, loop.count, factor});
    auto forOp = scf::ForOp::create(builder, bounds[0], bounds[1], bounds[2], sums);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(forOp.getBody());
    llvm::copy(forOp.getRegionIterArgs(), sums.begin());
    emitFrom({builder, forOp.getInductionVar()});
    scf::YieldOp::create(builder, sums);
    llvm::copy(forOp.getResults(), sums.begin());
  }

  Builder &builder;
  const RegisterTile &tile;
  VectorType type;
  ValueRange pixels, columns;
  const Ahead &ahead;
  int64_t steps = 0;
};
} // namespace

SmallVector<Value> emitMicroKernel(Builder &builder, const RegisterTile &tile, Type dtype,
                                   ValueRange pixels, ValueRange columns, ArrayRef<SumLoop> loops,
                                   const Ahead &ahead) {
  auto type = VectorType::get({tile.lanes}, dtype);
  SmallVector<Value> sums(tile.pixels * tile.columns, builder.real(type, 0));
  MicroKernel{builder, tile, type, pixels, columns, ahead}.emit(loops, 0, 0, sums);
  return sums;
}

void fillPixelTable(Builder &builder, const RegisterTile &tile, Value table, const Buffer &input,
                    ArrayRef<Index> counts) {
  Indices entrySteps = rowMajorStrides(counts);
  emitLoops(builder, counts, [&](ArrayRef<Index> at) {
    Value pixel = advance(builder, input.base, dot(at, input.strides) * bytesOf(input.dtype));
    LLVM::StoreOp::create(builder, pixel, advance(builder, table, dot(at, entrySteps) * 8));
  });
  // The last register tile may run past the end. It computes the first pixel again.
  for (int64_t extra : llvm::seq(tile.pixels - 1))
    LLVM::StoreOp::create(builder, input.base,
                          advance(builder, table, (product(counts) + extra) * 8));
}

SmallVector<Value> pixelsInTable(Builder &builder, const RegisterTile &tile, Value table,
                                 Index first, Index bytes) {
  return llvm::map_to_vector(llvm::seq(tile.pixels), [&](int64_t next) {
    Value entry = advance(builder, advance(builder, table, first * 8), next * 8);
    return advance(builder, LLVM::LoadOp::create(builder, entry.getType(), entry), bytes);
  });
}

void storeSums(Builder &builder, const RegisterTile &tile, ValueRange sums, Value base,
               Index corner, Index pixelStep, Index channelStep, Condition isFirst) {
  auto store = [&](bool adds) {
    for (auto [number, own] : llvm::enumerate(sums)) {
      auto [pixel, column] = std::div(static_cast<int64_t>(number), tile.columns);
      Index offset = corner + pixelStep * pixel + channelStep * tile.channelsPerColumn() * column;
      Value sum = own;
      if (adds)
        sum = arith::AddFOp::create(builder, loadAt(builder, sum.getType(), base, offset), sum);
      storeAt(builder, sum, base, offset);
    }
  };
  emitIf(builder, isFirst, [&] { store(false); }, [&] { store(true); });
}

} // namespace weft::ir
