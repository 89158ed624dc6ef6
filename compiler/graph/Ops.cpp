// Passes each op's arguments to the dialect, which holds the rules for types and shapes.
#include "compiler/graph/ListText.h"
#include "compiler/graph/Numbers.h"
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

// An empty list, or no number, leaves an optional attribute out.

static DenseI64ArrayAttr ifGiven(Site &site, ArrayRef<int64_t> list) {
  return list.empty() ? nullptr : site.builder.getDenseI64ArrayAttr(list);
}

static DenseF64ArrayAttr ifGiven(Site &site, ArrayRef<double> list) {
  return list.empty() ? nullptr : site.builder.getDenseF64ArrayAttr(list);
}

static FloatAttr ifGiven(Site &site, std::optional<double> number) {
  return number ? site.builder.getF64FloatAttr(*number) : nullptr;
}

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

static Tensor convert(const Tensor &x, const Device *device, DType dtype, const ToOptions &options,
                      const Caller &caller) {
  Tensor result = build("to", x, caller, [&](Site &site) {
    return site.create<ir::ToOp>(
        site.pending(site.element(dtype)), site.operand(x, "the input"),
        site.choice<ir::MemoryFormat>(options.memoryFormat, "memoryFormat"),
        device ? site.builder.getStringAttr(device->name) : nullptr, options.copy,
        options.nonBlocking);
  });
  bool changes =
      dtype != x.dtype() || options.copy || options.memoryFormat != MemoryFormat::Preserve;
  return changes || !result.status() ? result : x;
}

Tensor to(const Tensor &x, DType dtype, const ToOptions &options, Caller caller) {
  return convert(x, nullptr, dtype, options, caller);
}

Tensor to(const Tensor &x, const Device &device, std::optional<DType> dtype,
          const ToOptions &options, Caller caller) {
  return convert(x, &device, dtype.value_or(x.dtype()), options, caller);
}

Tensor to(const Tensor &x, const Tensor &other, const ToOptions &options, Caller caller) {
  if (other.status())
    return convert(x, nullptr, other.dtype(), options, caller);
  return build("to", x, caller, [&](Site &site) {
    site.operand(other, "`other`");
    return nullptr;
  });
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

Tensor reshape(const Tensor &x, const List<Size> &shape, Caller caller) {
  return build("reshape", x, caller, [&](Site &site) {
    auto sizes = site.list(shape);
    return site.create<ir::ReshapeOp>(site.pending(), site.operand(x, "the input"), sizes.values,
                                      sizes.numbers);
  });
}

Tensor permute(const Tensor &x, const std::vector<int64_t> &axes, Caller caller) {
  return build("permute", x, caller, [&](Site &site) {
    return site.create<ir::TransposeOp>(site.pending(), site.operand(x, "the input"), axes);
  });
}

Tensor transpose(const Tensor &x, int64_t first, int64_t second, Caller caller) {
  return build("transpose", x, caller, [&](Site &site) -> Operation * {
    int64_t rank = std::ssize(x.shape());
    for (int64_t axis : {first, second})
      if (axis < -rank || axis >= rank)
        site.fail("axis " + Twine(axis) + " is out of range for rank " + Twine(rank));
    if (site.failed())
      return nullptr;
    auto axes = llvm::to_vector(llvm::seq(rank));
    std::swap(axes[(first + rank) % rank], axes[(second + rank) % rank]);
    return site.create<ir::TransposeOp>(site.pending(), site.operand(x, "the input"), axes);
  });
}

Tensor slice(const Tensor &x, int64_t axis, const SliceOptions &options, Caller caller) {
  return build("slice", x, caller, [&](Site &site) {
    bool forward = options.step > 0;
    auto start = site.list(options.start.value_or(forward ? 0 : -1));
    auto stop = site.list(options.stop.value_or(forward ? INT64_MAX : -INT64_MAX));
    return site.create<ir::SliceOp>(site.pending(), site.operand(x, "the input"), start.values,
                                    stop.values, ArrayRef(axis), start.numbers, stop.numbers,
                                    options.step == 1 ? nullptr
                                                      : ifGiven(site, ArrayRef(options.step)));
  });
}

Tensor concat(const std::vector<Tensor> &tensors, int64_t axis, Caller caller) {
  if (tensors.empty())
    return Access::wrap(strayMistake(errorAt(caller, "concat: expected one input or more, got 0")),
                        Tensor());
  return build("concat", tensors[0], caller, [&](Site &site) {
    SmallVector<Value> inputs;
    for (auto [i, tensor] : llvm::enumerate(tensors))
      inputs.push_back(site.operand(tensor, "input " + Twine(i)));
    return site.create<ir::ConcatOp>(site.pending(), inputs, site.builder.getI64IntegerAttr(axis));
  });
}

static Value padValue(Site &site, const Operand &value) {
  if (const auto *tensor = std::get_if<Tensor>(&value.value))
    return site.operand(*tensor, "the value");
  return site.constant(literal(value, site.element(exactDType(value))).value);
}

Tensor pad(const Tensor &x, const List<Size> &low, const List<Size> &high,
           const PadOptions &options, Caller caller) {
  return build("pad", x, caller, [&](Site &site) {
    auto before = site.list(low), after = site.list(high);
    Value value = options.value ? padValue(site, *options.value) : Value();
    return site.create<ir::PadOp>(site.pending(), site.operand(x, "the input"), value,
                                  before.values, after.values, before.numbers, after.numbers,
                                  site.choice<ir::PadMode>(options.mode, "mode"));
  });
}

//===----------------------------------------------------------------------===//
// Sampling
//===----------------------------------------------------------------------===//

Tensor gridSample(const Tensor &image, const Tensor &grid, const GridSampleOptions &options,
                  Caller caller) {
  return build("gridSample", image, caller, [&](Site &site) {
    return site.create<ir::GridSampleOp>(site.pending(), site.operand(image, "the image"),
                                         site.operand(grid, "the grid"),
                                         site.choice<ir::SampleMode>(options.mode, "mode"),
                                         site.choice<ir::SamplePadding>(options.padding, "padding"),
                                         site.choice<ir::GridKind>(options.gridKind, "gridKind"),
                                         ifGiven(site, options.fill), options.alignCorners);
  });
}

Tensor affineGrid(const Tensor &theta, const List<Size> &sizes, const AffineGridOptions &options,
                  Caller caller) {
  return build("affineGrid", theta, caller, [&](Site &site) {
    auto list = site.list(sizes);
    return site.create<ir::AffineGridOp>(site.pending(), site.operand(theta, "theta"), list.values,
                                         list.numbers, options.alignCorners);
  });
}

Tensor resize(const Tensor &x, const std::vector<int64_t> &axes, const ResizeOptions &options,
              Caller caller) {
  return build("resize", x, caller, [&](Site &site) {
    auto sizes = site.list(options.sizes);
    auto scales = site.list(options.scales);
    return site.create<ir::ResizeOp>(
        site.pending(), site.operand(x, "the input"), sizes.values, scales.values, axes,
        ifGiven(site, sizes.numbers), ifGiven(site, scales.numbers),
        site.choice<ir::ResizeMode>(options.mode, "mode"),
        site.choice<ir::CoordinateMode>(options.coordinates, "coordinates"),
        site.choice<ir::Rounding>(options.rounding, "rounding"), ifGiven(site, options.roi),
        ifGiven(site, options.fill));
  });
}

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

Tensor conv(const Tensor &x, const Tensor &filter, const ConvOptions &options, Caller caller) {
  return build("conv", x, caller, [&](Site &site) {
    Value weights = site.operand(filter, "the filter");
    Value bias = options.bias ? site.operand(*options.bias, "the bias") : Value();
    auto low = site.list(options.low), high = site.list(options.high);
    if (options.low.empty() != options.high.empty())
      site.fail("`low` and `high` come together, got only one of them");
    return site.create<ir::ConvOp>(
        site.pending(), site.operand(x, "the input"), weights, bias, low.values, high.values,
        ifGiven(site, low.numbers), ifGiven(site, high.numbers), ifGiven(site, options.strides),
        ifGiven(site, options.dilations), static_cast<uint64_t>(options.groups),
        site.choice<ir::ConvPadding>(options.padding, "padding"),
        site.choice<ir::ConvFormat>(options.format, "format"));
  });
}

Tensor fusedPadConv2d(const Tensor &input, const std::vector<std::array<Size, 2>> &paddings,
                      const Tensor &filter, PadMode mode, const std::vector<int64_t> &strides,
                      ConvPadding padding, Caller caller) {
  if (input.shape().size() != 4 || strides.size() != 4 || strides[0] != 1 || strides[3] != 1)
    return build("fusedPadConv2d", input, caller, [&](Site &site) {
      site.fail("expected an input of rank 4 and strides [1, y, x, 1], got rank " +
                Twine(input.shape().size()) + " and " + listText(strides));
      return nullptr;
    });
  List<Size> low, high;
  for (const auto &[before, after] : paddings) {
    low.push_back(before);
    high.push_back(after);
  }
  return conv(pad(input, low, high, {.mode = mode}, caller), filter,
              {.strides = {strides[1], strides[2]}, .padding = padding, .format = ConvFormat::NHWC},
              caller);
}

Tensor fusedResizeAndPadConv2d(const Tensor &input, const List<Size> &size,
                               const std::vector<std::array<Size, 2>> &paddings,
                               const Tensor &filter, PadMode mode,
                               const std::vector<int64_t> &strides, ConvPadding padding,
                               bool resizeAlignCorners, Caller caller) {
  auto coordinates = resizeAlignCorners ? CoordinateMode::AlignCorners : CoordinateMode::Asymmetric;
  Tensor resized =
      resize(input, {1, 2},
             {.sizes = size, .mode = ResizeMode::Bilinear, .coordinates = coordinates}, caller);
  return fusedPadConv2d(resized, paddings, filter, mode, strides, padding, caller);
}

} // namespace weft
