#include "passes/nvvm/Team.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;

namespace weft::ir::nvvm {

/// Shuffles move 32 bits.
static SmallVector<Value> wordsOf(Builder &builder, ArrayRef<Scalar> values) {
  Type word = builder.getI32Type();
  SmallVector<Value> words;
  for (Value part : partsOf(values)) {
    Type bits = builder.getIntegerType(part.getType().getIntOrFloatBitWidth());
    part = builder.pure<arith::BitcastOp>(bits, part);
    words.push_back(Scalar(builder, bits, part).to(word).value());
    if (bits.isInteger(64))
      words.push_back(builder.pure<arith::TruncIOp>(
          word, builder.pure<arith::ShRUIOp>(part, builder.integer(bits, 32))));
  }
  return words;
}

static Scalars fromWords(Builder &builder, ArrayRef<Value> words, ArrayRef<Scalar> like) {
  auto parts = llvm::map_to_vector(partsOf(like), [&](Value part) {
    Type bits = builder.getIntegerType(part.getType().getIntOrFloatBitWidth());
    auto next = [&] {
      Type word = builder.getIntegerType(32, /*isSigned=*/false);
      return Scalar(builder, word, words.consume_front()).to(bits).value();
    };
    Value value = next();
    if (bits.isInteger(64))
      value = builder.pure<arith::OrIOp>(
          value, builder.pure<arith::ShLIOp>(next(), builder.integer(bits, 32)));
    return builder.pure<arith::BitcastOp>(part.getType(), value);
  });
  return fromParts(parts, like);
}

Scalars Team::exchange(Scalars state, size_t count, Absorb absorb,
                       function_ref<Scalars(Scalars)> restart) const {
  Builder &builder = thread.builder;
  auto shown = [&] { return ArrayRef(state).take_front(count); };
  for (int32_t distance = 1; distance < warpSize; distance *= 2) {
    auto withPartner = [&] {
      auto words = llvm::map_to_vector(wordsOf(builder, shown()), [&](Value word) -> Value {
        return gpu::ShuffleOp::create(builder, word, distance, static_cast<int32_t>(warpSize),
                                      gpu::ShuffleMode::XOR)
            .getShuffleResult();
      });
      return absorb(state, fromWords(builder, words, shown()), thread.number / distance % 2 != 0);
    };
    state =
        emitChoice(builder, (stride <= distance) & (stride * size > distance), withPartner, state);
  }

  // A thread reads from its own lane in each of the team's warps.
  Index step = max(stride, warpSize), warps = max(stride * size / step, 1);
  auto withWarps = [&] {
    auto threads = static_cast<int64_t>(thread.grid.getThreads());
    SmallVector<Value> words = wordsOf(builder, shown());
    SharedArray memory(thread, builder.getI32Type(), std::ssize(words) * threads);
    for (int64_t row : llvm::seq(std::ssize(words)))
      memory.store({builder, builder.getI32Type(), words[row]}, thread.number + row * threads);
    emitBarrier(builder);
    Index own = thread.number / step % warps, first = thread.number - own * step;
    Scalars all = emitSteps(builder, warps, restart(state), [&](Index warp, Scalars sofar) {
      auto theirs = llvm::map_to_vector(llvm::seq(std::ssize(words)), [&](int64_t row) {
        return memory.load(first + warp * step + row * threads).value();
      });
      return absorb(std::move(sofar), fromWords(builder, theirs, shown()), warp < own);
    });
    emitBarrier(builder);
    return all;
  };
  return emitChoice(builder, warps > 1, withWarps, state);
}

Scalar combineEvenly(Combiner combiner, Scalar a, Scalar b) {
  if (!a.isFloat() || (combiner != Combiner::Max && combiner != Combiner::Min))
    return combine(combiner, a, b);
  return combiner == Combiner::Max ? apply<arith::MaximumFOp>(a, b)
                                   : apply<arith::MinimumFOp>(a, b);
}

Scalars Team::combine(ArrayRef<Scalar> values, ArrayRef<Combiner> combiners) const {
  auto absorb = [&](Scalars totals, Scalars theirs, Condition) {
    for (auto [total, other, combiner] : llvm::zip_equal(totals, theirs, combiners))
      total = combineEvenly(combiner, total, other);
    return totals;
  };
  auto restart = [&](Scalars totals) {
    for (auto [total, combiner] : llvm::zip_equal(totals, combiners))
      total = identityLike(total, combiner);
    return totals;
  };
  return exchange(Scalars(values), values.size(), absorb, restart);
}

Team::Scan Team::scan(Scalar value) const {
  auto absorb = [](Scalars sums, Scalars theirs, Condition areLower) {
    return Scalars{sums[0] + theirs[0], select(areLower, sums[1] + theirs[0], sums[1])};
  };
  auto restart = [&](Scalars sums) { return Scalars{value.like(0), sums[1]}; };
  Scalars sums = exchange({value, value.like(0)}, 1, absorb, restart);
  return {sums[0], sums[1]};
}

} // namespace weft::ir::nvvm
