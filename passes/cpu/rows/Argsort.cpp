// A task turns a tile of rows into integer keys. For each row, one pass finds a limit that `count`
// keys are sure to reach, and a second collects those that do: about count * ln(count) of them, and
// the whole row at worst. A few are then sorted by counting, and many by their bytes.

#include "passes/cpu/rows/Rows.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/cpu/vectorize/Shuffles.h"
#include "passes/lowering/Keys.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace weft::ir {

static constexpr RowTiling::Limits limits = {.elements = 1 << 12, .neighbours = 1 << 5};
static constexpr int64_t lanes = 16, digitBits = 8, digits = 1 << digitBits;
/// Up to this many keys cost less to compare in pairs than to sort by their bytes.
static constexpr int64_t few = 96;

namespace {

/// Elements in the task's memory. Unlike a Buffer's, they may change between two equal loads.
struct List {
  Scalar operator[](Index at) const { return {builder, dtype, loadAt(builder, dtype, base, at)}; }
  /// The vector that starts at `at`.
  Scalar from(Index at) const {
    return {builder, dtype, loadAt(builder, VectorType::get({lanes}, dtype), base, at)};
  }
  void store(Scalar value, Index at) const { storeAt(builder, value.value(), base, at); }
  List after(Index count) const { return {builder, dtype, elementAt(builder, dtype, base, count)}; }

  Builder &builder;
  Type dtype;
  Value base;
};

class RowSorter {
public:
  /// Gives the places of the row's least `count` keys, in order.
  List sort(const List &row) const;

  const Keys &code;
  Index length, count;
  /// `length`, in whole vectors.
  Index room;
  /// Each has two halves of `room`, between which a sort moves them.
  List keys, places;
  /// One for each digit.
  List totals;

private:
  Scalar place(Index index) const {
    return Scalar::fromIndex(code.builder, index, places.dtype, /*isSmall=*/false);
  }
  Scalar findLimit(const List &row) const;
  Index collect(const List &row, Scalar limit) const;
  void sortFew(Index found) const;
  Scalar sortMany(Index found) const;
};

} // namespace

static Scalar inAllLanes(Scalar value) {
  return {value.builder(), value.dtype(),
          value.builder().pure<vector::BroadcastOp>(VectorType::get({lanes}, value.dtype()),
                                                    value.value())};
}

/// The row is dealt out to `count` groups or more, each of which has a key that reaches the limit.
/// A group takes whole vectors where there are enough, and otherwise one lane.
Scalar RowSorter::findLimit(const List &row) const {
  Builder &builder = code.builder;
  Condition takesVectors = count * lanes <= length;
  Index vectors = select(takesVectors, count, ceilDiv(count, lanes));
  Index rounds = length / (max(vectors, 1) * lanes);
  Scalar last = code.half() - code.number(1);
  auto takeVector = [&](Index number, Scalars limit) {
    Scalar least = emitSteps(builder, rounds, inAllLanes(last), [&](Index round, Scalars sofar) {
      return Scalars{apply<arith::MinSIOp>(sofar[0], row.from((round * vectors + number) * lanes))};
    })[0];
    auto across = [&](vector::CombiningKind kind) {
      return Scalar(builder, code.type, builder.pure<vector::ReductionOp>(kind, least.value()));
    };
    Scalar own = select(takesVectors, across(vector::CombiningKind::MINSI),
                        across(vector::CombiningKind::MAXSI));
    return Scalars{apply<arith::MaxSIOp>(limit[0], own)};
  };
  return emitSteps(builder, vectors, -code.half(), takeVector)[0];
}

/// Copies the keys that may be among the least, and their places. Gives how many they are.
Index RowSorter::collect(const List &row, Scalar limit) const {
  Builder &builder = code.builder;
  auto takeVector = [&](Index number, Scalars found) {
    Index start = number * lanes;
    Scalar own = row.from(start), bound = inAllLanes(limit);
    // Once there are enough, a key that only equals the limit comes too late.
    Scalar isTaken = select(found[0] < place(count), own <= bound, own < bound);
    Value taken = isTaken.value();
    if (!(length % lanes).is(0))
      taken = builder.pure<arith::SelectOp>(lanesFrom(builder, lanes, min(length - start, lanes)),
                                            builder.integer(taken.getType(), 0), taken);
    Type word = builder.getIntegerType(lanes);
    found.emplace_back(builder, word, LLVM::BitcastOp::create(builder, word, taken));
    auto takeLane = [&](Scalars state) {
      Scalar next = state[0], bits = state[1];
      Index at = start + apply<math::CountTrailingZerosOp>(bits).toIndex();
      keys.store(row[at], next.toIndex());
      places.store(place(at), next.toIndex());
      return Scalars{next + 1, bits & (bits - 1)};
    };
    return Scalars{emitUntilZero(builder, found, takeLane)[0]};
  };
  return emitSteps(builder, room / lanes, place(0), takeVector)[0].toIndex();
}

/// Leaves the places in the second half. Each lane counts the keys that go before its own.
void RowSorter::sortFew(Index found) const {
  Builder &builder = code.builder;
  List ranks = keys.after(room);
  Scalar zeros = inAllLanes(code.number(0)), ones = inAllLanes(code.number(1));
  auto everyLane = [&](Index index) {
    return inAllLanes(Scalar::fromIndex(builder, index, code.type, /*isSmall=*/true));
  };
  emitFor(builder, 0, found, lanes, [&](Index start) {
    Scalar own = keys.from(start);
    Scalar at =
        everyLane(start) +
        Scalar(builder, code.type, laneNumbers(builder, VectorType::get({lanes}, code.type)));
    auto compare = [&](Index other, Scalars before) {
      Scalar key = inAllLanes(keys[other]);
      Scalar isBefore = (key < own) | ((key == own) & (everyLane(other) < at));
      return Scalars{select(isBefore, before[0] + ones, before[0])};
    };
    ranks.store(emitSteps(builder, found, zeros, compare)[0], start);
  });
  emitFor(builder, 0, found, 1,
          [&](Index at) { places.store(places[at], room + ranks[at].toIndex()); });
}

/// A stable pass for each digit, from the lowest. Gives the start of the half that ends up sorted.
Scalar RowSorter::sortMany(Index found) const {
  Builder &builder = code.builder;
  auto takeDigit = [&](Index pass, Scalars half) {
    Index from = half[0].toIndex(), to = room - from;
    List source = keys.after(from);
    Scalar shift = Scalar::fromIndex(builder, pass * digitBits, code.type, /*isSmall=*/true);
    auto digitOf = [&](Scalar key) {
      return (apply<arith::ShRUIOp>(key + code.half(), shift) & key.like(digits - 1)).toIndex();
    };
    auto increment = [&](Scalar key) {
      Scalar before = totals[digitOf(key)];
      totals.store(before + 1, digitOf(key));
      return before.toIndex();
    };
    emitFor(builder, 0, digits, lanes, [&](Index at) { totals.store(inAllLanes(place(0)), at); });
    emitFor(builder, 0, found, 1, [&](Index at) { increment(source[at]); });
    auto move = [&] {
      emitSteps(builder, digits, place(0), [&](Index digit, Scalars start) {
        Scalar own = totals[digit];
        totals.store(start[0], digit);
        return Scalars{start[0] + own};
      });
      emitFor(builder, 0, found, 1, [&](Index at) {
        Scalar key = source[at];
        Index next = to + increment(key);
        keys.store(key, next);
        places.store(places[from + at], next);
      });
      return Scalars{place(to)};
    };
    return emitChoice(builder, totals[digitOf(source[0])].toIndex() != found, move, half);
  };
  return emitSteps(builder, code.type.getIntOrFloatBitWidth() / digitBits, place(0), takeDigit)[0];
}

List RowSorter::sort(const List &row) const {
  Index found = collect(row, findLimit(row));
  Condition isMany = (length > few) & (found > few);
  emitIf(code.builder, !isMany, [&] { sortFew(found); });
  Scalars half =
      emitChoice(code.builder, isMany, [&] { return Scalars{sortMany(found)}; }, place(room));
  return places.after(half[0].toIndex());
}

void emitArgsort(ArgsortOp sort, KernelEmitter &emitter, const Orders &orders) {
  Builder &builder = emitter.builder;
  int64_t axis = sort.getAxisAttr().getInt();
  Indices shape = emitter.shapes.of(sort.getInput());
  Index length = shape[axis], room = roundUp(length, lanes), count = emitter.shapes.of(sort)[axis];
  RowTiling tiling(shape, axis, orders.of(sort.getInput()).axes, limits);
  Keys code(builder, sort.getInput().getType().getElementType());
  Type placeType = countingType(builder, room);

  TileMemory memory(tiling.order);
  SmallVector<int64_t> rowsInnermost = tiling.order;
  llvm::erase(rowsInnermost, axis);
  rowsInnermost.push_back(axis);
  auto addRows = [&](Type dtype, Indices sizes, Index each) {
    sizes[axis] = each;
    TileMemory::Slot slot = memory.add(dtype, sizes);
    slot.strides = denseStrides(sizes, rowsInnermost);
    return slot;
  };
  Indices perRow = tiling.tileShape(false), once(shape.size(), 1);
  std::array slots = {addRows(code.type, perRow, room), addRows(placeType, perRow, count),
                      addRows(code.type, once, room * 2), addRows(placeType, once, room * 2),
                      addRows(placeType, once, digits)};
  // A few large tiles would leave most workers' scratch unused.
  TaskMemory tiles = memory.reserve(emitter, tiling.tiles() < wantedTasks, tiling.tiles());

  emitTasks(builder, tiling.tiles(), [&](ArrayRef<Index> tile, Value scratch) {
    Box box = tiling.rowsOf(tile[0]);
    Value base = tiles.addressFor(builder, tile[0], scratch);
    auto in = [&](size_t number) { return slots[number].in(builder, base, box); };
    auto list = [&](size_t number) { return List{builder, slots[number].dtype, in(number).base}; };
    Buffer keys = in(0), sorted = in(1);
    emitter.forEach(tiling.boxOf(tile[0], 0), tiling.order,
                    [&](ElementSource &source, ArrayRef<Index> at) {
                      keys.store(code.keyOf(sort, source, at), at);
                    });

    RowSorter sorter{code, length, count, room, list(2), list(3), list(4)};
    auto extents = llvm::map_to_vector(box, [](const Range &range) { return range.extent; });
    emitLoops(builder, extents, [&](ArrayRef<Index> row) {
      List places = sorter.sort(list(0).after(dot(row, keys.strides)));
      List own = list(1).after(dot(row, sorted.strides));
      emitFor(builder, 0, count, 1, [&](Index at) { own.store(places[at], at); });
    });
    box[axis] = {0, count};
    emitter.emitResult(box, [&](ElementSource &, ArrayRef<Index> at) {
      return sorted.load(builder, at).to(builder.getI64Type());
    });
  });
}

} // namespace weft::ir
