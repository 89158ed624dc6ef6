// Ops that move elements to places that follow from the sizes, or make tensors from sizes.
#include "compiler/onnx/Importer.h"
#include "compiler/onnx/nn/Layers.h"
#include "weft/abi.h"

#include <cmath>

using namespace llvm;

namespace weft::onnx {

static void requireCount(Node &node, size_t count, size_t expected, StringRef what) {
  node.require(count == expected,
               "expected " + Twine(expected) + " " + what + ", got " + Twine(count));
}

static void constant(Node &node) {
  auto take = [&](StringRef name, int type) { return node.attribute(name, type); };
  Graph &graph = node.graph();
  auto list = [&](const auto &elements, DType dtype) {
    return graph.constant({elements.data(), dtype, {std::ssize(elements)}});
  };
  // The importer refuses a second attribute, which is then not read.
  if (const Attribute *dense = take("value", Attribute::Tensor))
    node.output(node.importer.constant(dense->tensor));
  else if (const Attribute *sparse = take("sparse_value", Attribute::SparseTensor))
    node.output(node.importer.constant(sparse->tensor));
  else if (const Attribute *number = take("value_float", Attribute::Float))
    node.output(graph.constant({&number->number, DType::F32, {}}));
  else if (const Attribute *integer = take("value_int", Attribute::Int))
    node.output(graph.constant({&integer->integer, DType::I64, {}}));
  else if (const Attribute *numbers = take("value_floats", Attribute::Floats))
    node.output(list(numbers->numbers, DType::F32));
  else if (const Attribute *integers = take("value_ints", Attribute::Ints))
    node.output(list(integers->integers, DType::I64));
  else if (node.hasAttr("value_string") || node.hasAttr("value_strings"))
    node.refuse("the value has the dtype STRING, which Weft lacks");
  else
    node.refuse("the attribute 'value' is missing");
}

static void constantOfShape(Node &node) {
  const Attribute *value = node.attribute("value", Attribute::Tensor);
  Tensor fill =
      value ? node.reshape(node.importer.constant(value->tensor), {}) : node.scalar(0, DType::F32);
  node.output(node.full(node.sizes(0), node.importer.folding.fold(fill), fill.dtype()));
}

static void shape(Node &node) {
  Sizes sizes = node.shape(0);
  int64_t rank = std::ssize(sizes);
  auto place = [&](int64_t end) {
    return std::clamp<int64_t>(end < 0 ? end + rank : end, 0, rank);
  };
  std::vector<Tensor> parts;
  int64_t end = place(node.intAttr("end", rank));
  for (int64_t axis = place(node.intAttr("start", 0)); axis < end; ++axis)
    parts.push_back(node.fromSize(sizes[axis]));
  node.output(parts.empty() ? node.constant(Ints(), {0}) : stack(parts));
}

static void range(Node &node) {
  DType dtype = node.commonDType();
  node.ignoreAttr("stash_type");
  auto counting = [&](const Size &start, const Size &limit, int64_t delta) {
    node.require(delta != 0 && delta != INT64_MIN, "the delta may not be " + Twine(delta));
    Size distance = delta > 0 ? limit - start : start - limit;
    Tensor steps =
        node.graph().arange(node.simplify(maximum(ceilDiv(distance, std::abs(delta)), 0)));
    steps = delta == 1 ? steps : steps * delta;
    node.output(to(start.known() == 0 ? steps : steps + node.fromSize(start), dtype));
  };
  if (!isFloat(dtype))
    return counting(node.size(0), node.size(1), node.integer(2));

  // Whole numbers and sizes that were cast to floats.
  std::vector<Size> whole;
  for (size_t i = 0; i < 3; ++i)
    if (std::optional<Sizes> elements = node.importer.folding.elementsOf(node.scalarInput(i)))
      whole.push_back(elements->front());
  if (whole.size() == 3)
    return counting(whole[0], whole[1], node.fixed(whole[2]));

  DType wide = dtype == DType::F64 ? dtype : DType::F32;
  auto rounded = [&](double x) { return wide == DType::F32 ? static_cast<float>(x) : x; };
  double start = node.number(0), delta = node.number(2);
  double count = std::ceil(rounded(node.number(1) - start) / delta);
  node.require(delta != 0 && count <= ir::maxSize,
               "the range must be finite and 2^40 long at most");
  Tensor steps = node.graph().arange(static_cast<int64_t>(std::max(count, 0.0)), wide);
  node.output(to(steps * delta + start, dtype));
}

static void reshapeTo(Node &node) {
  Sizes own = node.shape(0), sizes = node.sizes(1), chosen;
  bool copiesAtZero = !node.flagAttr("allowzero");
  auto isOwn = [&](size_t axis) { return axis < own.size() && node.same(sizes[axis], own[axis]); };
  // What comes from an input may be -1 or 0.
  for (auto [axis, size] : enumerate(sizes))
    if (!isOwn(axis) && node.importer.symbols.dependsOnValues(size))
      chosen.push_back(size);
  node.fixed(chosen);
  for (auto [axis, size] : enumerate(sizes))
    if (copiesAtZero && size.known() == 0) {
      node.require(axis < own.size(), "the 0 at position " + Twine(axis) +
                                          " has no size to copy: the input has rank " +
                                          Twine(own.size()));
      size = own[axis];
    }
  node.output(node.reshape(node.input(0), sizes));
}

static void flattenAt(Node &node) {
  Sizes shape = node.shape(0);
  int64_t rank = std::ssize(shape), axis = node.intAttr("axis", 1);
  axis = axis == rank ? rank : node.axis(axis, rank);
  node.output(node.reshape(node.input(0), {node.product(ArrayRef<Size>(shape).take_front(axis)),
                                           node.product(ArrayRef<Size>(shape).drop_front(axis))}));
}

static std::optional<Ints> squeezedAxes(Node &node) {
  if (node.opset() < 13 ? !node.hasAttr("axes") : !node.has(1))
    return std::nullopt;
  return node.opset() < 13 ? node.intsAttr("axes") : node.ints(1);
}

static void squeeze(Node &node) {
  Sizes shape = node.shape(0), kept;
  std::optional<Ints> axes = squeezedAxes(node);
  if (axes) {
    for (int64_t axis : *(axes = node.axes(*axes, node.rank(0))))
      shape[axis] = 1;
  } else {
    shape = node.fixed(shape);
  }
  for (auto [axis, size] : enumerate(shape))
    if (axes ? !is_contained(*axes, static_cast<int64_t>(axis)) : size.known() != 1)
      kept.push_back(size);
  node.output(node.reshape(shapedInput(node, 0, shape), kept));
}

static void unsqueeze(Node &node) {
  std::optional<Ints> given = squeezedAxes(node);
  node.require(given.has_value(), "the axes are missing");
  node.require(given->size() <= WEFT_MAX_RANK, "there are too many axes");
  Ints axes = node.axes(*given, node.rank(0) + std::ssize(*given));
  llvm::sort(axes);
  Sizes shape = node.shape(0);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  node.output(node.reshape(node.input(0), shape));
}

static void transposeBy(Node &node) {
  Ints reversed = axesFrom(0, node.rank(0));
  std::ranges::reverse(reversed);
  node.output(permute(node.input(0), node.intsAttr("perm", reversed)));
}

static void expandTo(Node &node) {
  Sizes given = node.sizes(1);
  // Only the sizes of this are read, so it is never computed, nor checked at a call.
  Sizes shape = node.shapeOf(node.full(node.shape(0), true, DType::Bool) &
                             node.full(given, true, DType::Bool));
  for (auto [size, wanted] : zip(reverse(shape), reverse(given)))
    if (!node.same(size, wanted) && wanted.known() != 1) {
      Size misfit = minimum(maximum(wanted - 1, 1 - wanted), 1) * (wanted - size);
      // The compiler sees that the two cancel, but keeps the check.
      size = size + (node.within(misfit, 0, 0, "the gap between a size and the input's") - misfit);
    }
  node.output(broadcastTo(node.input(0), shape));
}

static void tile(Node &node) {
  Tensor x = node.input(0);
  Sizes repeats = node.sizes(1);
  requireCount(node, repeats.size(), rankOf(x), "repeats");
  for (auto [axis, count] : enumerate(repeats)) {
    if (count.known() == 1)
      continue;
    Sizes shape = node.shapeOf(x), apart = shape;
    apart.insert(apart.begin() + axis, node.within(count, 0, ir::maxSize, "each repeat"));
    shape[axis] = node.product({count, shape[axis]});
    x = node.reshape(broadcastTo(node.unsqueeze(x, axis), apart), shape);
  }
  node.output(x);
}

static void concatenate(Node &node) {
  node.commonDType();
  node.output(cat(node.inputs(), node.intAttr("axis")));
}

static void sliceBy(Node &node) {
  bool takesInputs = node.opset() >= 10;
  Tensor x = node.input(0);
  Sizes starts =
      takesInputs ? node.sizes(1) : node.requiredAttribute("starts", Attribute::Ints).integers;
  Sizes ends =
      takesInputs ? node.sizes(2) : node.requiredAttribute("ends", Attribute::Ints).integers;
  Ints axes = axesFrom(0, std::ssize(starts)), steps(starts.size(), 1);
  axes = !takesInputs ? node.intsAttr("axes", axes) : node.has(3) ? node.ints(3) : axes;
  steps = takesInputs && node.has(4) ? node.ints(4) : steps;
  requireCount(node, ends.size(), starts.size(), "ends");
  requireCount(node, axes.size(), starts.size(), "axes");
  requireCount(node, steps.size(), starts.size(), "steps");
  auto near = [](const Size &end) {
    return end.known() ? std::clamp(*end.known(), -2 * ir::maxSize, 2 * ir::maxSize) : end;
  };
  for (auto [axis, start, end, step] : zip_equal(node.axes(axes, rankOf(x)), starts, ends, steps)) {
    // Going down, a start before the first element is that element. In Python it is none.
    bool mayBeBefore = step < 0 && start.known().value_or(-2) < -1;
    x = slice(x, axis,
              {mayBeBefore ? maximum(near(start), -node.shape(0)[axis]) : near(start), near(end),
               std::clamp(step, -ir::maxSize, ir::maxSize)});
  }
  node.output(x);
}

static void splitUp(Node &node) {
  Sizes shape = node.shape(0);
  int64_t axis = node.axis(node.intAttr("axis", 0), node.rank(0));
  auto count = static_cast<int64_t>(node.outputCount());
  Sizes sizes = node.opset() < 13 ? node.intsAttr("split") : node.has(1) ? node.sizes(1) : Sizes();
  if (sizes.empty()) {
    sizes.assign(count, node.simplify(ceilDiv(shape[axis], count)));
    if (node.opset() >= 18) {
      requireCount(node, count, node.intAttr("num_outputs", count), "outputs");
      sizes.back() = node.simplify(shape[axis] - sizes[0] * (count - 1));
    }
  }
  requireCount(node, sizes.size(), count, "sizes, one for each output");
  Tensors parts = split(node.input(0), sizes, axis);
  for (auto [i, size] : enumerate(sizes)) {
    shape[axis] = size;
    node.output(i, node.same(node.shapeOf(parts[i])[axis], size) ? parts[i]
                                                                 : broadcastTo(parts[i], shape));
  }
}

static void padBy(Node &node) {
  constexpr PadMode modes[] = {PadMode::Constant, PadMode::Reflect, PadMode::Replicate,
                               PadMode::Wrap};
  Tensor x = node.input(0);
  PadOptions options{modes[node.choiceAttr("mode", {"constant", "reflect", "edge", "wrap"})]};
  Ints axes = axesFrom(0, rankOf(x));
  Sizes pads, none(Ints(rankOf(x), 0)), low = none, high = none;
  if (node.opset() < 11) {
    pads = node.requiredAttribute("pads", Attribute::Ints).integers;
    options.value = node.floatAttr("value", 0);
  } else {
    pads = node.sizes(1);
    // Some exporters write an empty tensor for none.
    if (node.has(2) && node.input(2).shape() != Shape{0})
      options.value = node.scalarInput(2);
    axes = node.has(3) ? node.axes(node.ints(3), rankOf(x)) : axes;
  }
  if (options.mode != PadMode::Constant)
    options.value.reset();
  requireCount(node, pads.size(), 2 * axes.size(), "pads");
  for (auto [i, axis] : enumerate(axes)) {
    low[axis] = pads[i];
    high[axis] = pads[i + axes.size()];
  }

  // What is cropped is not there to be reflected.
  auto mayCrop = [&](const Size &size) { return !node.importer.symbols.isNonNegative(size); };
  if (options.mode == PadMode::Reflect && any_of(pads, mayCrop)) {
    Sizes before = none, after = none;
    for (auto [crop, amount] :
         zip_equal(llvm::concat<Size>(before, after), llvm::concat<Size>(low, high))) {
      crop = node.simplify(minimum(amount, 0));
      amount = node.simplify(maximum(amount, 0));
    }
    x = pad(x, before, after);
  }
  node.output(pad(x, low, high, options));
}

static void centerCropPad(Node &node) {
  Sizes shape = node.shape(0), sizes = node.sizes(1), low(Ints(shape.size(), 0)), high = low;
  Ints axes = node.axes(node.intsAttr("axes", axesFrom(0, node.rank(0))), node.rank(0));
  requireCount(node, sizes.size(), axes.size(), "sizes");
  for (auto [axis, size] : zip_equal(axes, sizes)) {
    Size growth = size - shape[axis];
    low[axis] = floorDiv(maximum(growth, 0), 2) + ceilDiv(minimum(growth, 0), 2);
    high[axis] = growth - low[axis];
  }
  node.output(pad(node.input(0), low, high));
}

Translations viewTranslations() {
  return {
      {"CenterCropPad", 18, centerCropPad},
      {"Concat", 4, concatenate},
      {"Constant", 1, constant},
      {"ConstantOfShape", 9, constantOfShape},
      {"Expand", 8, expandTo},
      {"Flatten", 1, flattenAt},
      {"Pad", 2, padBy},
      {"Range", 11, range},
      {"Reshape", 5, reshapeTo},
      {"Shape", 1, shape},
      {"Size", 1, [](Node &node) { node.output(node.fromSize(node.product(node.shape(0)))); }},
      {"Slice", 1, sliceBy},
      {"Split", 2, splitUp},
      {"Squeeze", 1, squeeze},
      {"Tile", 6, tile},
      {"Transpose", 1, transposeBy},
      {"Unsqueeze", 1, unsqueeze},
  };
}

} // namespace weft::onnx
