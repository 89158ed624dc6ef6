#include "passes/cpu/MicroKernel.h"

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

  void step(Index input, Index weight, Sums &sums) {
    auto weights = llvm::map_to_vector(
        columns, [&](Value column) { return load(column, weight, tile.kind != ConvLanes::Width); });
    if (ahead.first && steps++ % ahead.period == 0)
      LLVM::Prefetch::create(builder, elementAt(builder, type, ahead.first, weight), /*rw=*/0,
                             /*hint=*/2, /*cache=*/1);
    auto *sum = sums.begin();
    for (Value pixel : pixels) {
      Value value;
      for (int64_t column : llvm::seq(tile.columns)) {
        if (column == 0 || tile.kind == ConvLanes::Groups)
          value = load(pixel, input + column * tile.lanes, tile.kind != ConvLanes::Channels);
        *sum = math::FmaOp::create(builder, value, weights[column], *sum);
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
    if (!loops.front().inputStep.constant())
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
  Ahead ahead;
  int64_t steps = 0;
};
} // namespace

SmallVector<Value> emitMicroKernel(Builder &builder, const RegisterTile &tile, Type dtype,
                                   ValueRange pixels, ValueRange columns, ArrayRef<SumLoop> loops,
                                   Ahead ahead) {
  auto type = VectorType::get({tile.lanes}, dtype);
  SmallVector<Value> sums(tile.pixels * tile.columns, builder.real(type, 0));
  MicroKernel{builder, tile, type, pixels, columns, ahead}.emit(loops, 0, 0, sums);
  return sums;
}

} // namespace weft::ir
