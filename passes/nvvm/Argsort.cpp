// A merge sort with a launch for each level. A thread moves one key: a binary search in the other
// run of its pair says where to. Only the first `count` keys of a run go on to the next level.

#include "passes/lowering/Keys.h"
#include "passes/nvvm/Grid.h"
#include "passes/nvvm/Schedules.h"

using namespace mlir;

namespace weft::ir::nvvm {

static Scalar asInteger(Builder &builder, Index index) {
  return Scalar::fromIndex(builder, index, builder.getI64Type(), /*isSmall=*/false);
}

/// The least number of doublings that take 1 to `size` or beyond.
static Index doublingsTo(Builder &builder, Index size) {
  return 64 - apply<math::CountLeadingZerosOp>(asInteger(builder, max(size, 1) - 1)).toIndex();
}

void emitArgsort(ArgsortOp sort, KernelEmitter &emitter, const Orders &orders) {
  Builder &builder = emitter.builder;
  int64_t axis = sort.getAxisAttr().getInt();
  Indices shape = emitter.shapes.of(sort.getInput()), across = shape;
  Index length = std::exchange(across[axis], 1), count = emitter.shapes.of(sort)[axis];
  Index rows = product(across), total = rows * length, levels = doublingsTo(builder, length);
  Keys code(builder, sort.getInput().getType().getElementType());
  // Each level reads one half, and writes the other.
  Workspace workspace(emitter);
  Buffer keys = workspace.add(code.type, total * 2, {total, length, 1});
  Buffer places = workspace.add(countingType(builder, length), total * 2, keys.strides);
  auto positionOf = [&](Index half, ArrayRef<Index> at) {
    Indices first(at);
    first[axis] = 0;
    return Indices{half, dot(first, rowMajorStrides(across)), at[axis]};
  };

  emitter.forEach(wholeOf(shape), orders.of(sort.getInput()).axes,
                  [&](Elements &source, ArrayRef<Index> at) {
                    source.spans.push_back(total * 2);
                    Indices to = positionOf(0, at);
                    keys.store(code.keyOf(sort, source, at), to);
                    places.store(Scalar::fromIndex(builder, at[axis], places.dtype, false), to);
                  });

  emitFor(builder, 0, levels, 1, [&](Index level) {
    Index width = apply<arith::ShLIOp>(asInteger(builder, 1), asInteger(builder, level)).toIndex();
    Index kept = min(width, count), steps = doublingsTo(builder, kept + 1), half = level % 2;
    auto move = [&](Elements &source, ArrayRef<Index> at) {
      source.spans.push_back(total * 2);
      Index row = at[0], run = at[1], own = run * width + at[2];
      emitIf(builder, own < length, [&] {
        Condition isFirst = run % 2 == 0;
        Index other = select(isFirst, run + 1, run - 1) * width;
        Scalar key = keys.load(builder, {half, row, own});
        auto narrow = [&](Index, Scalars range) {
          Index low = range[0].toIndex(), high = range[1].toIndex(), middle = (low + high) / 2;
          Scalar rival = keys.load(builder, {half, row, min(other + middle, length - 1)});
          Condition isAfter =
              (low < high) & Condition(builder, select(isFirst, rival < key, rival <= key).value());
          return Scalars{asInteger(builder, select(isAfter, middle + 1, low)),
                         asInteger(builder, select(isAfter, high, middle))};
        };
        Scalars whole = {asInteger(builder, 0), asInteger(builder, clamp(length - other, 0, kept))};
        Index rank = at[2] + emitSteps(builder, steps, whole, narrow)[0].toIndex();
        Indices to = {1 - half, row, (run - run % 2) * width + rank};
        emitIf(builder, rank < count, [&] {
          keys.store(key, to);
          places.store(places.load(builder, {half, row, own}), to);
        });
      });
    };
    emitter.forEach(wholeOf({rows, ceilDiv(length, width), kept}), {0, 1, 2}, move);
  });

  emitter.forEach(wholeOf(emitter.shapes.of(sort)), emitter.anchorOrder(),
                  [&](Elements &source, ArrayRef<Index> at) {
                    source.spans.push_back(total * 2);
                    Scalar place = places.load(builder, positionOf(levels % 2, at));
                    emitter.storeAnchor(source, at, place.to(builder.getI64Type()));
                  });
}

} // namespace weft::ir::nvvm
