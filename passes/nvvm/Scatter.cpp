// The anchors that send elements to places which the data chooses, turned into gathers. One launch
// links each tap of each point into the list of the pixel that it falls on, once for all channels.
// In a second, a thread walks a pixel's list for a few channels. The order of a list depends on how
// the threads ran, so it is combined in a way that no order can change. A product of floats has no
// such way, so one thread links each of its rows.

#include "dialects/weft/DTypes.h"
#include "dialects/weft/ops/Indexing.h"
#include "passes/nvvm/ExactSum.h"
#include "passes/nvvm/Schedules.h"
#include "passes/nvvm/Team.h"

using namespace mlir;

namespace weft::ir::nvvm {

namespace {

/// Where one tap of a point falls.
struct Landing {
  Indices at;
  Condition isKept = true;
  std::optional<Scalar> weight = std::nullopt;
};

struct Scatter {
  Value values;
  /// Of the result.
  Indices shape;
  /// The axes along which the taps lie, and those along which they stay the same.
  SmallVector<int64_t> sampled, shared;
  int64_t taps;
  function_ref<SmallVector<Landing>(ElementSource &, ArrayRef<Index> at)> landingsOf;
  /// What the result holds at first, unless that is 0.
  Value input = {};
  /// With none, the last value stays.
  std::optional<Combiner> combiner = Combiner::Add;
};

class ScatterEmitter : Scatter {
public:
  ScatterEmitter(Scatter scatter, KernelEmitter &emitter);
  void link();
  void gather();

private:
  Scalars walk(Scalar head, Scalars carried, function_ref<Scalars(Index entry, Scalars)> body);
  /// The new values of some elements that share a list.
  Scalars combineList(Scalar head, Scalars starts, function_ref<Scalars(Index entry)> termsOf);

  KernelEmitter &emitter;
  Builder &builder;
  Type dtype;
  /// The shapes of the values and of the result, with size 1 along the shared axes.
  Indices points, pixels;
  Index entries;
  /// A link is an entry's number plus 1, or 0 at a list's end.
  Buffer heads, links, weights;
  bool hasWeights = false;
};

} // namespace

ScatterEmitter::ScatterEmitter(Scatter scatter, KernelEmitter &emitter)
    : Scatter(std::move(scatter)), emitter(emitter), builder(emitter.builder),
      dtype(getElementTypeOrSelf(values)), points(emitter.shapes.of(values)), pixels(shape) {
  if (combiner)
    dtype = arithmeticType(dtype);
  for (int64_t axis : shared)
    points[axis] = pixels[axis] = 1;
  entries = product(points) * taps;
  Type linkType = countingType(builder, entries);
  Workspace workspace(emitter);
  heads = workspace.add(linkType, product(pixels), rowMajorStrides(pixels));
  for (int64_t axis : shared)
    heads.strides[axis] = 0;
  links = workspace.add(linkType, entries, {1});
  weights = workspace.add(dtype, input ? 0 : entries, {1});
}

void ScatterEmitter::link() {
  nest::ClearOp::create(builder, heads.base, emitter.place,
                        (product(pixels) * bytesOf(heads.dtype)).value(builder));
  auto linkPoint = [&](Elements &source, ArrayRef<Index> at) {
    source.spans.append({entries, product(pixels)});
    Index first = dot(at, rowMajorStrides(points)) * taps;
    SmallVector<Landing> landings = landingsOf(source, at);
    Scalars previous;
    for (const Landing &landing : landings) {
      Scalar own = Scalar::fromIndex(builder, first + std::ssize(previous) + 1, links.dtype, false);
      auto exchange = [&] {
        Value head = addressOf(builder, heads.dtype, heads.base, dot(landing.at, heads.strides));
        return Scalars{
            {builder, heads.dtype,
             LLVM::AtomicRMWOp::create(builder, LLVM::AtomicBinOp::xchg, head, own.value(),
                                       LLVM::AtomicOrdering::monotonic, "device")}};
      };
      previous.append(emitChoice(builder, landing.isKept, exchange, own.like(0)));
    }
    for (int64_t tap : llvm::seq(taps)) {
      links.store(previous[tap], first + tap);
      hasWeights = landings[tap].weight.has_value();
      if (hasWeights)
        weights.store(*landings[tap].weight, first + tap);
    }
  };
  SmallVector<int64_t> order = Order::rowMajor(std::ssize(points)).axes;
  if (combiner != Combiner::Mul || isa<IntegerType>(dtype))
    return emitter.forEach(wholeOf(points), order, linkPoint);
  // A list starts with its last link.
  Indices rows = points;
  Index length = std::exchange(rows[sampled[0]], 1);
  emitter.forEach(wholeOf(rows), order, [&](Elements &source, ArrayRef<Index> row) {
    emitFor(builder, 0, length, 1, [&](Index done) {
      Indices at(row);
      at[sampled[0]] = length - 1 - done;
      linkPoint(source, at);
    });
  });
}

Scalars ScatterEmitter::walk(Scalar head, Scalars carried,
                             function_ref<Scalars(Index, Scalars)> body) {
  carried.push_back(head);
  carried = emitUntilZero(builder, carried, [&](Scalars state) {
    Index entry = state.pop_back_val().toIndex() - 1;
    Scalar next = links.load(builder, entry);
    state = body(entry, state);
    state.push_back(next);
    return state;
  });
  carried.pop_back();
  return carried;
}

Scalars ScatterEmitter::combineList(Scalar head, Scalars starts,
                                    function_ref<Scalars(Index)> termsOf) {
  Condition isReached(builder, (head != 0).value());
  if (!combiner) {
    Scalar last = walk(head, {head.like(0)}, [&](Index entry, Scalars sofar) {
      return Scalars{maximum(sofar[0], Scalar::fromIndex(builder, entry, head.dtype(), false))};
    })[0];
    return emitChoice(builder, isReached, [&] { return termsOf(last.toIndex()); }, starts);
  }
  if (combiner != Combiner::Add)
    return walk(head, starts, [&](Index entry, Scalars sofar) {
      for (auto [own, term] : llvm::zip_equal(sofar, termsOf(entry)))
        own = combineEvenly(*combiner, own, term);
      return sofar;
    });
  Scalars zeros(starts.size(), starts[0].like(0));
  Scalars sums = sumInAnyOrder(zeros, [&](Scalars carried, auto body) {
    return walk(head, std::move(carried),
                [&](Index entry, Scalars sofar) { return body(termsOf(entry), std::move(sofar)); });
  });
  if (input)
    for (auto [sum, start] : llvm::zip_equal(sums, starts))
      sum = select(isReached, start + sum, start);
  return sums;
}

void ScatterEmitter::gather() {
  SmallVector<int64_t> order = emitter.anchorOrder();
  int64_t blocked = -1;
  for (int64_t axis : order)
    if (llvm::is_contained(shared, axis) && !shape[axis].is(1))
      blocked = axis;
  Indices box = shape;
  int64_t run = 1;
  if (blocked >= 0) {
    run = blocked == order.back() || !shape[blocked].constant() || bytesOf(dtype) > 4 ? 4 : 8;
    run = std::min(run, shape[blocked].constant().value_or(run));
    box[blocked] = ceilDiv(shape[blocked], run);
  }

  emitter.forEach(wholeOf(box), order, [&](Elements &source, ArrayRef<Index> at) {
    source.spans.push_back(entries);
    SmallVector<Indices> owned(run, Indices(at));
    if (blocked >= 0)
      for (auto [own, index] : llvm::zip_equal(owned, runAt(at[blocked], run, shape[blocked])))
        own[blocked] = index;
    Scalar head = heads.load(builder, at);
    auto termsOf = [&](Index entry) {
      Indices point = delinearize(entry / taps, points);
      return llvm::map_to_vector(owned, [&](Indices own) {
        for (int64_t axis : sampled)
          own[axis] = point[axis];
        Scalar value = source.element(values, own).to(dtype);
        return hasWeights ? value * weights.load(builder, entry) : value;
      });
    };
    Scalars results = llvm::map_to_vector(owned, [&](const Indices &own) {
      return input ? source.element(input, own) : Scalar::constant(builder, dtype, 0);
    });
    if (!entries.is(0))
      results = combineList(head, results, termsOf);
    for (auto [own, result] : llvm::zip_equal(owned, results))
      emitter.storeAnchor(source, own, result.to(getElementTypeOrSelf(values)));
  });
}

static void emit(Scatter scatter, KernelEmitter &emitter) {
  ScatterEmitter own(std::move(scatter), emitter);
  own.link();
  own.gather();
}

void emitPut(PutOp put, KernelEmitter &emitter) {
  int64_t axis = put.getAxisAttr().getInt();
  Indices shape = emitter.shapes.of(put);
  SmallVector<int64_t> shared;
  if (isOfSlices(put.getPlaces()))
    shared = Order::rowMajor(std::ssize(shape)).axes;
  llvm::erase(shared, axis);
  auto landingsOf = [&](ElementSource &source, ArrayRef<Index> at) {
    // Places that failed their check get this far.
    Landing landing{Indices(at), shape[axis] > 0};
    landing.at[axis] = placeOf(source, put.getPlaces(), axis, shape[axis], at);
    return SmallVector<Landing>{landing};
  };
  emit({put.getValues(), shape, {axis}, shared, 1, landingsOf, put.getInput(), put.getCombiner()},
       emitter);
}

void emitSplat(SplatOp splat, KernelEmitter &emitter) {
  Type dtype = arithmeticType(getElementTypeOrSelf(splat->getOperand(0)));
  auto landingsOf = [&](ElementSource &source, ArrayRef<Index> at) {
    SmallVector<Landing> landings = {{Indices(at)}};
    for (const AxisTaps &axis : splat.taps(source, at)) {
      for (const Landing &before : std::exchange(landings, {})) {
        for (const Tap &tap : axis.taps) {
          Landing &own = landings.emplace_back(before);
          own.at[axis.axis] = tap.index;
          own.isKept = own.isKept & tap.isKept;
          if (tap.weight)
            own.weight = own.weight ? *own.weight * tap.weight->to(dtype) : tap.weight->to(dtype);
        }
      }
    }
    return landings;
  };
  SmallVector<int64_t> shared;
  if (splat.sharedAxis() >= 0)
    shared.push_back(splat.sharedAxis());
  emit({splat->getOperand(0), emitter.shapes.of(splat->getResult(0)), splat.sampledAxes(), shared,
        splat.tapCount(), landingsOf},
       emitter);
}

} // namespace weft::ir::nvvm
