// Knows no tensor op. Neighbouring threads take neighbouring points of the result, and each thread
// takes a few points, so that it can move vectors and share work between them.

#include "dialects/weft/DTypes.h"
#include "passes/Passes.h"
#include "passes/lowering/NestAnalysis.h"
#include "passes/nvvm/Grid.h"

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_MAPTOTHREADS
#include "passes/Passes.h.inc"

namespace nvvm {

/// These bound a thread's code and its registers.
static constexpr int64_t maxOps = 1024, maxLoads = 48, maxRun = 8;
/// An innermost axis up to this long, such as colours, is left whole to a thread.
static constexpr int64_t shortAxis = 4;
/// So many gathers cost more than one store that is scattered instead.
static constexpr int64_t gathersForStore = 4;
/// A thread runs along a second axis if that saves this many ops for each point.
static constexpr int64_t leastSharedOps = 12;
/// A thread with one point and few ops has too few loads in flight. It takes points from several
/// rounds of its block, if there are many.
static constexpr int64_t fewOps = 96, rounds = 4, manyPoints = 1 << 16;

namespace {

/// One of the nest's axes, which also counts for those just outside it that were merged into it.
struct ThreadAxis {
  unsigned number;
  Index extent;
  /// How many of its points a thread takes.
  int64_t run = 1;
  Index start = 0;
};

class Mapper {
public:
  Mapper(nest::ForEachOp nest, Builder &builder);
  void emit();

private:
  bool canMerge(unsigned outer, unsigned inner, const Polynomial &innerExtent);
  void mergeAxes();
  void followGathers();
  int64_t countOps(function_ref<bool(Operation *, Axes)> counts);
  int64_t roomAlong(const ThreadAxis &axis, bool mergesLoads = false);
  std::optional<Polynomial> strideAlong(Operation *access, const ThreadAxis &axis) {
    return analysis->strideOf(analysis->offsetOf(access), axis.number);
  }
  void chooseVector();
  void chooseSecondAxis();
  int64_t pointsInThread() const;
  void emitPoint(ArrayRef<Index> at, SmallVectorImpl<Operation *> &stores);
  void emitGrid();

  nest::ForEachOp nest;
  Builder &builder;
  /// Empty where each point must run exactly once, as it is.
  std::optional<NestAnalysis> analysis;
  SmallVector<Operation *> accesses;
  SmallVector<ThreadAxis> axes;
  /// The one of `axes` along which a warp's threads lie.
  size_t lanes = 0;
};

} // namespace

Mapper::Mapper(nest::ForEachOp nest, Builder &builder) : nest(nest), builder(builder) {
  for (auto [number, extent] : llvm::enumerate(indicesOf(builder, nest.getExtents())))
    if (!extent.is(1))
      axes.push_back({static_cast<unsigned>(number), extent});
  bool isPlain = llvm::all_of(*nest.getBody(), [](Operation &op) {
    return op.getNumRegions() == 0 &&
           (isMemoryEffectFree(&op) || isa<nest::LoadOp, nest::StoreOp, nest::ExpectOp>(op));
  });
  if (!isPlain || nest.getScalar() || axes.empty())
    return;
  analysis.emplace(nest);
  accesses = llvm::filter_to_vector(analysis->neededOps(), isAccess);
  mergeAxes();
  followGathers();
  lanes = axes.size() - 1;
  if (ThreadAxis &inner = axes.back();
      lanes > 0 && (inner.extent <= std::min(shortAxis, roomAlong(inner))).isTrue()) {
    inner.run = inner.extent.constant().value();
    --lanes;
  }
  chooseVector();
  chooseSecondAxis();
}

/// Whether every index that the body needs runs through the two axes without a gap.
bool Mapper::canMerge(unsigned outer, unsigned inner, const Polynomial &innerExtent) {
  for (Operation *op : analysis->neededOps()) {
    for (Value operand : op->getOperands()) {
      if (!operand.getType().isIndex())
        continue;
      Polynomial index = analysis->polynomial(operand), step = index.coefficientOf(inner);
      if (analysis->axesOf(step) != 0 || index.coefficientOf(outer) != step * innerExtent)
        return false;
    }
  }
  return true;
}

void Mapper::mergeAxes() {
  for (size_t inner = axes.size() - 1; inner > 0; --inner) {
    ThreadAxis &outer = axes[inner - 1];
    if (!canMerge(outer.number, axes[inner].number,
                  analysis->polynomial(axes[inner].extent.value(builder))))
      continue;
    outer = {axes[inner].number, outer.extent * axes[inner].extent};
    axes.erase(axes.begin() + inner);
  }
}

/// Where another axis turns many gathers into plain loads, the lanes lie along that one, as over
/// the channels of a channels-last image.
void Mapper::followGathers() {
  int64_t stores = llvm::count_if(accesses, llvm::IsaPred<nest::StoreOp>);
  for (ThreadAxis &axis : MutableArrayRef(axes).drop_back()) {
    int64_t gathers = llvm::count_if(accesses, [&](Operation *access) {
      return !strideAlong(access, axes.back()) && strideAlong(access, axis) == Polynomial(1);
    });
    if (gathers >= gathersForStore * std::max<int64_t>(stores, 1) &&
        (axis.extent >= maxRun).isTrue()) {
      std::rotate(&axis, &axis + 1, axes.end());
      return;
    }
  }
}

int64_t Mapper::countOps(function_ref<bool(Operation *, Axes)> counts) {
  return llvm::count_if(analysis->neededOps(), [&](Operation *op) {
    return counts(op, op->getNumResults() == 1 ? analysis->axesOf(op->getResult(0)) : ~Axes{0});
  });
}

int64_t Mapper::pointsInThread() const {
  int64_t points = 1;
  for (const ThreadAxis &axis : axes)
    points *= axis.run;
  return points;
}

/// The longest run that the axis could still have. With `mergesLoads`, it adds no load.
int64_t Mapper::roomAlong(const ThreadAxis &axis, bool mergesLoads) {
  int64_t ops = countOps([&](Operation *, Axes own) { return own & only(axis.number); });
  int64_t loads = countOps([&](Operation *op, Axes own) {
    return !mergesLoads && isa<nest::LoadOp>(op) && (own & only(axis.number));
  });
  int64_t room =
      std::min(maxOps / std::max<int64_t>(ops, 1), maxLoads / std::max<int64_t>(loads, 1));
  return std::clamp<int64_t>(room / pointsInThread(), 1, maxRun);
}

void Mapper::chooseVector() {
  ThreadAxis &axis = axes[lanes];
  Type widest = builder.getI8Type();
  for (Operation *access : accesses) {
    std::optional<Polynomial> stride = strideAlong(access, axis);
    // Gathers touch the fewest sectors where each thread has one point.
    if (!stride)
      return;
    Type type = accessedType(access);
    if (stride->constant() != 0 && bytesOf(type) > bytesOf(widest))
      widest = type;
  }
  // The points after a long, lone axis's last whole vector can have a grid of their own.
  bool mayHaveTail = axes.size() == 1 && !(axis.extent < manyPoints).isTrue();
  int64_t run = runLength(widest, mayHaveTail ? Index::unknown() : axis.extent);
  while (run > 1 && (run > roomAlong(axis, /*mergesLoads=*/true) ||
                     run / 2 * pointsInThread() * bytesOf(widest) % vectorBytes == 0))
    run /= 2;
  axis.run = run;
}

void Mapper::chooseSecondAxis() {
  // A load that runs along an axis, and not along the lanes, would use a part of each sector.
  auto loadsAlong = [&](const ThreadAxis &axis) {
    return llvm::count_if(accesses, [&](Operation *access) {
      std::optional<Polynomial> across = strideAlong(access, axes[lanes]);
      return strideAlong(access, axis) == Polynomial(1) && across && across != Polynomial(0) &&
             across != Polynomial(1);
    });
  };
  ThreadAxis *best = nullptr;
  int64_t most = leastSharedOps - 1;
  for (ThreadAxis &axis : MutableArrayRef(axes).take_front(lanes)) {
    int64_t saved = loadsAlong(axis) * leastSharedOps + countOps([&](Operation *, Axes own) {
                      return (own & only(axes[lanes].number)) && !(own & only(axis.number));
                    });
    if (saved > most) {
      most = saved;
      best = &axis;
    }
  }
  if (!best)
    return;
  // A dynamic axis is likely to be short.
  int64_t extent = best->extent.constant().value_or(shortAxis);
  if (loadsAlong(*best) > 0 && extent % maxRun == 0)
    best->run =
        static_cast<int64_t>(llvm::bit_floor<uint64_t>(roomAlong(*best, /*mergesLoads=*/true)));
  else // Runs of one length overlap least.
    best->run = llvm::divideCeilSigned(extent, llvm::divideCeilSigned(extent, roomAlong(*best)));
}

/// Equal work in two points becomes one.
void Mapper::emitPoint(ArrayRef<Index> at, SmallVectorImpl<Operation *> &stores) {
  IRMapping mapping;
  mapping.map(nest.getBody()->getArguments(), valuesOf(builder, at));
  for (Operation &op : *nest.getBody()) {
    if (analysis && op.getNumResults() == 1) {
      auto operands = llvm::map_to_vector(op.getOperands(),
                                          [&](Value own) { return mapping.lookupOrDefault(own); });
      mapping.map(op.getResult(0), builder.copy(&op, operands, op.getResult(0).getType()));
    } else if (Operation *copy = builder.clone(op, mapping); analysis) {
      stores.push_back(copy);
    }
  }
}

void Mapper::emitGrid() {
  auto counts = llvm::map_to_vector<5>(
      axes, [](const ThreadAxis &axis) { return ceilDiv(axis.extent, axis.run); });
  Index total = product(counts);
  bool isLight = analysis && pointsInThread() == 1 && std::ssize(analysis->neededOps()) <= fewOps &&
                 !(total < manyPoints).isTrue();
  int64_t repeats = isLight ? rounds : 1, inBlock = repeats * blockThreads;
  bool mayOverrun = !(total % inBlock).is(0);

  auto emitThread = [&](Index first) {
    SmallVector<Operation *> stores;
    for (int64_t round : llvm::seq(repeats)) {
      Index number = first + round * blockThreads;
      Indices pieces =
          delinearize(round > 0 && mayOverrun ? min(number, total - 1) : number, counts);
      SmallVector<Indices> points = {Indices(nest.getExtents().size())};
      for (auto [own, axis, piece] : llvm::enumerate(axes, pieces)) {
        // The lanes' runs are whole.
        Indices run = runAt(piece, axis.run, own == lanes ? Index(axis.run) : axis.extent);
        for (const Indices &point : std::exchange(points, {}))
          for (Index index : run)
            points.emplace_back(point)[axis.number] = axis.start + index;
      }
      for (const Indices &point : points)
        emitPoint(point, stores);
    }
    // No load then waits for a store.
    for (Operation *store : stores)
      store->moveBefore(builder.getBlock(), builder.getInsertionPoint());
  };
  nest::GridOp grid = nvvm::emitGrid(
      builder, placeOf(nest.getGpu()), ceilDiv(total, inBlock), blockThreads, [&](Thread &thread) {
        Index first = thread.block * inBlock + thread.number;
        emitIf(builder, mayOverrun ? first < total : true, [&] { emitThread(first); });
      });
  grid.setNarrow(nest.getNarrow());
  if (analysis)
    assumeMultiple(builder, grid, axes[lanes].extent, axes[lanes].run);
}

void Mapper::emit() {
  if (axes.size() == 1 && axes[0].run > 1) {
    ThreadAxis &axis = axes[0];
    Index tail = axis.extent % axis.run;
    axis.extent = axis.extent - tail;
    emitGrid();
    axis = {axis.number, tail, 1, axis.extent};
    analysis.reset();
    if (!tail.is(0))
      emitGrid();
    return;
  }
  emitIf(
      builder, !analysis ? true : axes[lanes].extent % axes[lanes].run == 0, [&] { emitGrid(); },
      [&] {
        axes[lanes].run = 1;
        emitGrid();
      });
}

} // namespace nvvm

namespace {
struct MapToThreads : impl::MapToThreadsBase<MapToThreads> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    SmallVector<nest::ForEachOp> nests;
    function.walk([&](nest::ForEachOp nest) {
      if (nest.getGpu())
        nests.push_back(nest);
    });
    if (nests.empty())
      return;
    nvvm::loadDialects(getContext());
    Builder builder(function.getLoc(), function.front());
    for (nest::ForEachOp nest : nests) {
      builder.setInsertionPoint(nest);
      builder.setLoc(nest.getLoc());
      nvvm::Mapper(nest, builder).emit();
      nest.erase();
    }
    eraseDeadOps(function);
  }
};
} // namespace

} // namespace weft::ir
