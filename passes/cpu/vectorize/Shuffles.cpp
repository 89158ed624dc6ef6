#include "passes/cpu/vectorize/Shuffles.h"

#include "dialects/nest/Ops.h"
#include "dialects/weft/DTypes.h"
#include "passes/lowering/Memory.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace weft::ir {

/// Shuffles that stay within four 32-bit lanes are the cheapest on every target.
static constexpr int64_t quad = 4;

static int64_t lanesOf(Value vector) { return cast<VectorType>(vector.getType()).getNumElements(); }

/// Lane `i` of the result is lane `source(i)` of `a` followed by `b`.
static Value shuffle(Builder &builder, Value a, Value b, int64_t lanes,
                     function_ref<int64_t(int64_t)> source) {
  return vector::ShuffleOp::create(builder, a, b, llvm::map_to_vector(llvm::seq(lanes), source));
}

/// May add lanes at the end, up to a power of two.
static Value concatenate(Builder &builder, ArrayRef<Value> vectors) {
  SmallVector<Value> parts(vectors);
  while (parts.size() > 1) {
    SmallVector<Value> joined;
    for (size_t i = 0; i < parts.size(); i += 2)
      joined.push_back(shuffle(builder, parts[i], parts[std::min(i + 1, parts.size() - 1)],
                               2 * lanesOf(parts[i]), [](int64_t lane) { return lane; }));
    parts = joined;
  }
  return parts[0];
}

Value interleave(Builder &builder, ArrayRef<Value> vectors) {
  int64_t count = std::ssize(vectors), lanes = lanesOf(vectors[0]);
  if (count == 1)
    return vectors[0];
  Value all = concatenate(builder, vectors);
  return shuffle(builder, all, all, count * lanes,
                 [&](int64_t lane) { return lane % count * lanes + lane / count; });
}

SmallVector<Value> loadStrided(Builder &builder, VectorType type, Value base, Index start,
                               int64_t stride, ArrayRef<int64_t> offsets) {
  int64_t lanes = type.getNumElements(), reach = (lanes - 1) * stride;
  SmallVector<Value> results;
  while (!offsets.empty()) {
    ArrayRef<int64_t> close = offsets.take_while(
        [&](int64_t offset) { return offset < offsets.front() + std::abs(stride); });
    offsets = offsets.drop_front(close.size());
    int64_t first = close.front() + std::min<int64_t>(reach, 0);
    int64_t span = close.back() - close.front() + std::abs(reach) + 1;
    // The last piece moves back, so as to end with the span.
    SmallVector<Value> pieces;
    for (int64_t at = 0; at < span; at += lanes)
      pieces.push_back(loadAt(builder, type, base, start + first + std::min(at, span - lanes)));
    int64_t lastPiece = (std::ssize(pieces) - 1) * lanes;
    Value all = concatenate(builder, pieces);
    for (int64_t offset : close)
      results.push_back(stride == 1 ? all : shuffle(builder, all, all, lanes, [&](int64_t lane) {
        int64_t at = offset + lane * stride - first;
        return at < lastPiece ? at : at + lastPiece - (span - lanes);
      }));
  }
  return results;
}

Indices splitLanes(Builder &builder, Value integers) {
  return llvm::map_to_vector<5>(llvm::seq(lanesOf(integers)), [&](int64_t lane) {
    Value integer = builder.pure<vector::ExtractOp>(integers, lane);
    return Index(builder, builder.pure<arith::IndexCastOp>(builder.getIndexType(), integer));
  });
}

Value laneNumbers(Builder &builder, VectorType type) {
  auto numbers = llvm::map_to_vector(llvm::seq(type.getNumElements()), [&](int64_t lane) {
    return APInt(type.getElementTypeBitWidth(), lane);
  });
  return builder.constant(DenseElementsAttr::get(type, numbers));
}

Value lanesFrom(Builder &builder, int64_t lanes, Index first) {
  auto type = VectorType::get({lanes}, builder.getI32Type());
  Value bound = builder.pure<arith::IndexCastOp>(type.getElementType(), first.value(builder));
  return builder.pure<arith::CmpIOp>(arith::CmpIPredicate::sge, laneNumbers(builder, type),
                                     builder.pure<vector::BroadcastOp>(type, bound));
}

Window::Window(Builder &builder, Value positions, int64_t vectors) {
  auto type = cast<VectorType>(positions.getType());
  int64_t lanes = type.getNumElements();
  Value least = builder.pure<vector::ReductionOp>(vector::CombiningKind::MINSI, positions);
  start = builder.pure<arith::IndexCastOp>(builder.getIndexType(), least);
  places = builder.pure<arith::SubIOp>(positions, builder.pure<vector::BroadcastOp>(type, least));
  Value last = builder.pure<vector::ReductionOp>(vector::CombiningKind::MAXUI, places);
  fits = builder.pure<arith::CmpIOp>(arith::CmpIPredicate::ult, last,
                                     builder.integer(last.getType(), vectors * lanes));
  for (int64_t number : llvm::seq(vectors)) {
    Value own = builder.pure<arith::AddIOp>(laneNumbers(builder, type),
                                            builder.integer(type, number * lanes));
    masks.push_back(builder.pure<arith::CmpIOp>(arith::CmpIPredicate::sle, own,
                                                builder.pure<vector::BroadcastOp>(type, last)));
  }
}

SmallVector<Value> Window::load(Builder &builder, VectorType type, Value base,
                                ArrayRef<int64_t> offsets) const {
  int64_t lanes = type.getNumElements();
  auto integer = [&](int64_t value) { return builder.integer(places.getType(), value); };
  Value picks =
      masks.size() == 1 ? places : builder.pure<arith::AndIOp>(places, integer(lanes - 1));
  return llvm::map_to_vector(offsets, [&](int64_t offset) {
    Value result;
    int64_t first = 0;
    for (Value mask : masks) {
      Value address = elementAt(builder, type, base, Index(builder, start) + offset + first);
      Value loaded =
          LLVM::MaskedLoadOp::create(builder, type, address, mask, Value(), /*alignment=*/1);
      Value own = nest::PermuteOp::create(builder, type, loaded, picks);
      if (result) {
        Value isHere =
            builder.pure<arith::CmpIOp>(arith::CmpIPredicate::sge, places, integer(first));
        own = arith::SelectOp::create(builder, isHere, own, result);
      }
      result = own;
      first += lanes;
    }
    return result;
  });
}

namespace {
/// Loads the same few bytes after each lane's position.
struct RunLoader {
  /// The value of type `loaded` at `offset` elements after the lane's position.
  Value loadLane(Type loaded, int64_t lane, int64_t offset) {
    return loadAt(builder, loaded, elementAt(builder, element, base, positions[lane] + offset), 0);
  }

  Value gather(Type loaded, ArrayRef<int64_t> which, int64_t offset) {
    auto values =
        llvm::map_to_vector(which, [&](int64_t lane) { return loadLane(loaded, lane, offset); });
    return vector::FromElementsOp::create(builder, VectorType::get({std::ssize(which)}, loaded),
                                          values);
  }

  Value gatherAll(Type loaded, int64_t offset) {
    return gather(loaded, llvm::to_vector(llvm::seq(lanes)), offset);
  }

  /// In each quad, takes from `a` the lanes that `pattern` numbers 0 to 3, and from `b` 4 to 7.
  Value shuffleQuads(Value a, Value b, std::array<int64_t, quad> pattern) {
    return shuffle(builder, a, b, lanes, [&](int64_t lane) {
      int64_t from = pattern[lane % quad];
      return lane / quad * quad + from % quad + from / quad * lanes;
    });
  }

  SmallVector<Value> twoWords(int64_t offset) {
    std::array<Value, 2> halves;
    for (int64_t half : {0, 1}) {
      auto which = llvm::filter_to_vector(llvm::seq(lanes),
                                          [&](int64_t lane) { return lane % quad / 2 == half; });
      halves[half] =
          vector::BitCastOp::create(builder, VectorType::get({lanes}, builder.getF32Type()),
                                    gather(builder.getF64Type(), which, offset));
    }
    return {shuffleQuads(halves[0], halves[1], {0, 2, 4, 6}),
            shuffleQuads(halves[0], halves[1], {1, 3, 5, 7})};
  }

  SmallVector<Value> fourWords(int64_t offset) {
    std::array<Value, quad> rows;
    for (int64_t row : llvm::seq(quad)) {
      SmallVector<Value> parts;
      for (int64_t lane = row; lane < lanes; lane += quad)
        parts.push_back(loadLane(VectorType::get({quad}, builder.getF32Type()), lane, offset));
      rows[row] = concatenate(builder, parts);
    }
    SmallVector<Value> words;
    for (int64_t first : {0, 2}) {
      std::array<int64_t, quad> zip = {first, first + 4, first + 1, first + 5};
      Value upper = shuffleQuads(rows[0], rows[1], zip),
            lower = shuffleQuads(rows[2], rows[3], zip);
      words.push_back(shuffleQuads(upper, lower, {0, 1, 4, 5}));
      words.push_back(shuffleQuads(upper, lower, {2, 3, 6, 7}));
    }
    return words;
  }

  /// `bytes` bytes from `offset` on, as vectors of up to four bytes in each lane.
  SmallVector<Value> words(int64_t bytes, int64_t offset) {
    if (bytes == bytesOf(element))
      return {gatherAll(element, offset)};
    if (bytes <= 4)
      return {gatherAll(builder.getIntegerType(8 * bytes), offset)};
    return bytes == 8 ? twoWords(offset) : fourWords(offset);
  }

  /// The `number`-th element of what `words` gave.
  Value pick(ArrayRef<Value> all, int64_t number) {
    auto type = VectorType::get({lanes}, element);
    int64_t bits = element.getIntOrFloatBitWidth();
    int64_t wordBits = getElementTypeOrSelf(all[0]).getIntOrFloatBitWidth();
    Value word = all[number * bits / wordBits];
    if (bits == wordBits)
      return builder.pure<arith::BitcastOp>(type, word);
    Type integers = type.clone(builder.getIntegerType(wordBits));
    word = builder.pure<arith::ShRUIOp>(builder.pure<arith::BitcastOp>(integers, word),
                                        builder.integer(integers, number * bits % wordBits));
    return builder.pure<arith::TruncIOp>(type, word);
  }

  Builder &builder;
  Type element;
  int64_t lanes;
  Value base;
  ArrayRef<Index> positions;
};
} // namespace

SmallVector<Value> loadScattered(Builder &builder, VectorType type, Value base,
                                 ArrayRef<Index> positions, ArrayRef<int64_t> offsets) {
  RunLoader loader{builder, type.getElementType(), type.getNumElements(), base, positions};
  int64_t size = bytesOf(loader.element);
  int64_t longestRun = size > 4 ? 1 : (loader.lanes >= quad ? 16 : 4) / size;
  SmallVector<Value> results;
  for (ArrayRef<int64_t> left = offsets; !left.empty();) {
    auto within = [&](int64_t run) {
      return left.take_while([&](int64_t offset) { return offset < left.front() + run; });
    };
    // The shortest run that takes in as much as the longest would, and stays inside the offsets.
    int64_t run = std::min<int64_t>(
        longestRun, llvm::bit_floor<uint64_t>(offsets.back() - offsets.front() + 1));
    while (run > 1 && within(run / 2).size() == within(run).size())
      run /= 2;
    int64_t first = std::min(left.front(), offsets.back() - run + 1);
    SmallVector<Value> words = loader.words(run * size, first);
    for (int64_t offset : within(run))
      results.push_back(loader.pick(words, offset - first));
    left = left.drop_front(within(run).size());
  }
  return results;
}

} // namespace weft::ir
