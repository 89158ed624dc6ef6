// The gradient of a sampler for its image. A task owns the whole plane of a block of channels, and
// holds it with the channels side by side. It takes the points a batch at a time: vector code finds
// their taps and weights, and then each tap is one multiply and add for all the channels.

#include "dialects/nest/Ops.h"
#include "dialects/weft/DTypes.h"
#include "passes/cpu/anchors/Schedules.h"
#include "passes/cpu/tiling/RowTiling.h"
#include "passes/cpu/tiling/TileMemory.h"
#include "passes/lowering/Loops.h"
#include "passes/lowering/Memory.h"

using namespace mlir;

namespace weft::ir {

/// The taps of a batch stay in the L1 cache.
static constexpr int64_t tapsInBatch = 1024;
/// With no more tasks than this, planes go in the arena, so that idle workers need no room for one.
static constexpr int64_t fewTasks = 4;

namespace {

class SplatEmitter {
public:
  SplatEmitter(SplatOp splat, KernelEmitter &emitter, const CpuTarget &target);
  void emit();

private:
  struct Task {
    /// The task's part of the result.
    Box box;
    Value plane, places, weights, values;
  };

  /// Strides by which the sampled axes count in row-major order, `step` apart.
  Indices stridesOver(ArrayRef<Index> sizes, int64_t step) const;
  void findTaps(const Task &task, Box points, const Indices &strides);
  void addTaps(const Task &task, Index count);
  void addBatch(const Task &task, ArrayRef<Range> points);

  SplatOp splat;
  KernelEmitter &emitter;
  Builder &builder;
  Value dy;
  Indices shape;
  SmallVector<int64_t> axes, order;
  /// The axis of the channels, or -1.
  int64_t shared;
  Type dtype, placeType;
  int64_t block = 1, taps;
  Index pixels, batch;
};

} // namespace

SplatEmitter::SplatEmitter(SplatOp splat, KernelEmitter &emitter, const CpuTarget &target)
    : splat(splat), emitter(emitter), builder(emitter.builder), dy(splat->getOperand(0)),
      shape(emitter.shapes.of(splat->getResult(0))), axes(splat.sampledAxes()),
      order(Order::rowMajor(std::ssize(shape)).axes), shared(splat.sharedAxis()),
      dtype(arithmeticType(getElementTypeOrSelf(dy))), taps(splat.tapCount()),
      pixels(productAlong(shape, axes)) {
  llvm::sort(axes);
  placeType = countingType(builder, pixels);
  if (shared < 0)
    return;
  int64_t lanes = target.lanes(dtype);
  block = llvm::bit_ceil<uint64_t>(std::min(shape[shared].constant().value_or(lanes), lanes));
}

Indices SplatEmitter::stridesOver(ArrayRef<Index> sizes, int64_t step) const {
  Indices strides(sizes.size());
  Index stride = step;
  for (int64_t axis : llvm::reverse(axes)) {
    strides[axis] = stride;
    stride = stride * sizes[axis];
  }
  return strides;
}

void SplatEmitter::findTaps(const Task &task, Box points, const Indices &strides) {
  if (shared >= 0)
    points[shared] = {points[shared].start, 1};
  Indices pixelStrides = stridesOver(shape, 1);
  auto number = [&](Index index, bool isSmall) {
    return Scalar::fromIndex(builder, index, placeType, isSmall);
  };
  std::vector<Buffer> places, weights;
  for (int64_t tap : llvm::seq(taps)) {
    auto row = [&](Value base, Type type) {
      return Buffer{advance(builder, base, batch * tap * bytesOf(type)), type, strides,
                    startsOf(points)};
    };
    places.push_back(row(task.places, placeType));
    weights.push_back(row(task.weights, dtype));
  }
  emitter.forEach(points, order, [&](ElementSource &source, ArrayRef<Index> at) {
    SmallVector<AxisTaps, 3> all = splat.taps(source, at);
    auto counts =
        llvm::map_to_vector(all, [](const AxisTaps &own) { return Index(std::ssize(own.taps)); });
    for (int64_t tap : llvm::seq(taps)) {
      Scalar place = Scalar::constant(builder, placeType, 0),
             weight = Scalar::constant(builder, dtype, 1);
      Condition isKept = true;
      for (auto [own, chosen] : llvm::zip_equal(all, delinearize(tap, counts))) {
        const Tap &part = own.taps[chosen.constant().value()];
        place = place + number(part.index, true) * number(pixelStrides[own.axis], false);
        weight = part.weight ? weight * part.weight->to(dtype) : weight;
        isKept = isKept & part.isKept;
      }
      // A dropped tap goes to a pixel after the plane, since even a weight of 0 would carry a NaN.
      places[tap].store(select(isKept, place, number(pixels, false)), at);
      weights[tap].store(weight, at);
    }
  });
}

void SplatEmitter::addTaps(const Task &task, Index count) {
  auto type = VectorType::get({block}, dtype);
  emitFor(builder, 0, count, 1, [&](Index point) {
    Value value = loadAt(builder, type, task.values, point * block);
    for (int64_t tap : llvm::seq(taps)) {
      Value place = loadAt(builder, placeType, task.places, point + batch * tap);
      Index offset =
          Index(builder, builder.pure<arith::IndexCastOp>(builder.getIndexType(), place)) * block;
      Value weight = vector::BroadcastOp::create(
          builder, type, loadAt(builder, dtype, task.weights, point + batch * tap));
      Value sum =
          math::FmaOp::create(builder, value, weight, loadAt(builder, type, task.plane, offset));
      storeAt(builder, sum, task.plane, offset);
    }
  });
}

void SplatEmitter::addBatch(const Task &task, ArrayRef<Range> points) {
  Box box = task.box;
  for (int64_t axis : axes)
    box[axis] = points[axis];
  Indices extents = llvm::map_to_vector<5>(box, [](const Range &range) { return range.extent; });
  findTaps(task, box, stridesOver(extents, 1));

  Buffer values{task.values, dtype, stridesOver(extents, block), startsOf(box)};
  SmallVector<int64_t> channelsLast = order;
  if (shared >= 0) {
    values.strides[shared] = 1;
    std::rotate(channelsLast.begin() + shared, channelsLast.begin() + shared + 1,
                channelsLast.end());
  }
  emitter.forEach(box, channelsLast, [&](ElementSource &source, ArrayRef<Index> at) {
    values.store(source.element(dy, at).to(dtype), at);
  });
  addTaps(task, productAlong(extents, axes));
}

void SplatEmitter::emit() {
  Indices points = emitter.shapes.of(dy), counts = shape;
  for (auto [axis, size] : llvm::enumerate(points))
    (llvm::is_contained(axes, static_cast<int64_t>(axis)) ? counts[axis] : size) = 1;
  if (shared >= 0)
    counts[shared] = ceilDiv(shape[shared], block);
  int64_t wanted = std::max<int64_t>(tapsInBatch / taps, 64);
  RowTiling batches(points, {}, order, {.elements = wanted, .neighbours = wanted});
  batch = roundUp(product(batches.tileShape(false)), WEFT_ALIGNMENT);

  Index placesStart = roundUp((pixels + 1) * block * bytesOf(dtype), WEFT_ALIGNMENT);
  Index weightsStart = placesStart + batch * taps * bytesOf(placeType);
  Index valuesStart = weightsStart + batch * taps * bytesOf(dtype);
  TaskMemory memory(emitter, valuesStart + batch * block * bytesOf(dtype), product(counts),
                    product(counts) <= fewTasks);

  emitTasks(builder, product(counts), [&](ArrayRef<Index> number, Value scratch) {
    Value base = memory.addressFor(builder, number[0], scratch);
    Task task{wholeOf(shape), base, advance(builder, base, placesStart),
              advance(builder, base, weightsStart), advance(builder, base, valuesStart)};
    for (auto [axis, index] : llvm::enumerate(delinearize(number[0], counts)))
      if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
        task.box[axis] = static_cast<int64_t>(axis) == shared ? pieceOf(shape[axis], block, index)
                                                              : Range{index, 1};

    Buffer flat{base, dtype, {1}};
    emitter.forEach(wholeOf((pixels + 1) * block), 0, [&](ElementSource &, ArrayRef<Index> at) {
      flat.store(Scalar::constant(builder, dtype, 0), at);
    });
    emitFor(builder, 0, batches.tiles(), 1,
            [&](Index tile) { addBatch(task, batches.rowsOf(tile)); });

    Buffer plane{base, dtype, stridesOver(shape, block), startsOf(task.box)};
    if (shared >= 0)
      plane.strides[shared] = 1;
    emitter.emitResult(task.box, [&](ElementSource &, ArrayRef<Index> at) {
      return plane.load(builder, at).to(getElementTypeOrSelf(dy));
    });
  });
}

void emitSplat(SplatOp splat, KernelEmitter &emitter, const CpuTarget &target) {
  if (!product(emitter.shapes.of(splat->getResult(0))).is(0))
    SplatEmitter(splat, emitter, target).emit();
}

} // namespace weft::ir
