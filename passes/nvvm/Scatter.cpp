// The anchors that add elements at places which the data chooses, turned into gathers. One launch
// links each tap of each point into the list of the pixel that it falls on, once for all channels.
// In a second, a thread walks a pixel's list for a few channels. The order of a list depends on how
// the threads ran, so it is summed in a way that no order can change.

#include "dialects/weft/DTypes.h"
#include "passes/nvvm/ExactSum.h"
#include "passes/nvvm/Schedules.h"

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
};

class ScatterEmitter : Scatter {
public:
  ScatterEmitter(Scatter scatter, KernelEmitter &emitter);
  void link();
  void gather();

private:
  Scalars walk(Scalar head, Scalars carried, function_ref<Scalars(Index entry, Scalars)> body);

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
      dtype(arithmeticType(getElementTypeOrSelf(values))), points(emitter.shapes.of(values)),
      pixels(shape) {
  for (int64_t axis : shared)
    points[axis] = pixels[axis] = 1;
  entries = product(points) * taps;
  Type linkType = countingType(builder, entries);
  Workspace workspace(emitter);
  heads = workspace.add(linkType, product(pixels), rowMajorStrides(pixels));
  for (int64_t axis : shared)
    heads.strides[axis] = 0;
  links = workspace.add(linkType, entries, {1});
  weights = workspace.add(dtype, entries, {1});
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
  emitter.forEach(wholeOf(points), Order::rowMajor(std::ssize(points)).axes, linkPoint);
}

Scalars ScatterEmitter::walk(Scalar head, Scalars carried,
                             function_ref<Scalars(Index, Scalars)> body) {
  carried.push_back(head);
  SmallVector<Value> parts = partsOf(carried);
  auto loop = scf::WhileOp::create(builder, TypeRange(ValueRange(parts)), parts, nullptr, nullptr);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(builder,
                           (fromParts(loop.getBeforeArguments(), carried).back() != 0).value(),
                           loop.getBeforeArguments());
  builder.setInsertionPointToEnd(loop.getAfterBody());
  Scalars state = fromParts(loop.getAfterArguments(), carried);
  Index entry = Index(builder, builder.pure<arith::IndexCastOp>(builder.getIndexType(),
                                                                state.pop_back_val().value())) -
                1;
  Scalar next = links.load(builder, entry);
  state = body(entry, state);
  state.push_back(next);
  scf::YieldOp::create(builder, partsOf(state));
  return fromParts(loop.getResults(), ArrayRef(carried).drop_back());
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
    Scalars sums(run, Scalar::constant(builder, dtype, 0));
    if (!entries.is(0))
      sums = sumInAnyOrder(sums, [&](Scalars carried, auto body) {
        return walk(head, std::move(carried), [&](Index entry, Scalars sofar) {
          return body(termsOf(entry), std::move(sofar));
        });
      });
    for (auto [own, sum] : llvm::zip_equal(owned, sums))
      emitter.storeAnchor(source, own, sum.to(getElementTypeOrSelf(values)));
  });
}

static void emit(Scatter scatter, KernelEmitter &emitter) {
  ScatterEmitter own(std::move(scatter), emitter);
  own.link();
  own.gather();
}

void emitScatterAdd(ScatterAddOp scatter, KernelEmitter &emitter) {
  Builder &builder = emitter.builder;
  auto axis = static_cast<int64_t>(scatter.getAxis());
  Indices shape = emitter.shapes.of(scatter);
  SmallVector<int64_t> others = Order::rowMajor(std::ssize(shape)).axes;
  others.erase(others.begin() + axis);
  auto landingsOf = [&](ElementSource &source, ArrayRef<Index> at) {
    // A place that failed its check gets this far.
    Scalar place = source.element(scatter.getPlaces(), at[axis]);
    Scalar isInside =
        (place >= 0) & (place < Scalar::fromIndex(builder, shape[axis], place.dtype(), false));
    Landing landing{Indices(at), Condition(builder, isInside.value())};
    landing.at[axis] = {builder,
                        builder.pure<arith::IndexCastOp>(builder.getIndexType(), place.value())};
    return SmallVector<Landing>{landing};
  };
  emit({scatter.getValues(), shape, {axis}, others, 1, landingsOf}, emitter);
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
