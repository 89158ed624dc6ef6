// Ops that read an image between its pixels.
#include "compiler/graph/GraphState.h"
#include "compiler/onnx/nn/Layers.h"

using llvm::Twine;

namespace weft::onnx {

static std::optional<double> known(const Scale &scale) {
  return detail::Access::node(scale) ? std::nullopt : std::optional(detail::Access::number(scale));
}

/// Leaves out the axes that stay as they are, since each would double the taps.
static Tensor resizeChanged(Node &node, const Tensor &x, const Ints &axes,
                            const ResizeOptions &options) {
  Sizes shape = node.shapeOf(x);
  ResizeOptions kept = options;
  kept.sizes.clear();
  kept.scales.clear();
  kept.roi.clear();
  Ints changed;
  Floats ends;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    bool isCropped =
        !options.roi.empty() && (options.roi[i] != 0 || options.roi[i + axes.size()] != 1);
    if (!isCropped && (options.scales.empty() ? node.same(options.sizes[i], shape[axis])
                                              : known(options.scales[i]) == 1))
      continue;
    changed.push_back(axis);
    if (!options.sizes.empty())
      kept.sizes.push_back(options.sizes[i]);
    if (!options.scales.empty())
      kept.scales.push_back(options.scales[i]);
    if (!options.roi.empty()) {
      kept.roi.push_back(options.roi[i]);
      ends.push_back(options.roi[i + axes.size()]);
    }
  }
  llvm::append_range(kept.roi, ends);
  return changed.empty() ? x : resize(x, changed, kept);
}

/// Also Resize in opset 10, whose nearest pixel is the next where an axis shrinks.
static void upsample(Node &node) {
  Ints axes = axesFrom(0, node.rank(0));
  bool isNearest = node.choiceAttr("mode", {"nearest", "linear", "bilinear"}) == 0;
  ResizeOptions options{.mode = isNearest ? ResizeMode::Nearest : ResizeMode::Bilinear,
                        .coordinates = CoordinateMode::Asymmetric};
  Floats scales = node.floats(1);
  requireLength(node, "scales", scales.size(), axes.size());
  Tensor x = node.input(0);
  for (bool shrinks : {true, false}) {
    options.scales.clear();
    for (double scale : scales)
      options.scales.emplace_back((scale < 1) == shrinks ? scale : 1);
    if (isNearest)
      options.rounding = shrinks ? Rounding::Ceil : Rounding::Floor;
    x = resizeChanged(node, x, axes, options);
  }
  node.output(x);
}

/// One scale for all axes, and the sizes that are nearest to it.
static void keepAspectRatio(Node &node, const Ints &axes, bool isWithin, ResizeOptions &options) {
  Sizes shape = node.shape(0);
  Floats lengths, ratios;
  for (auto [axis, size] : llvm::zip(axes, options.sizes)) {
    lengths.push_back(node.fixed(shape[axis]));
    node.require(lengths.back() > 0, "an empty input has no aspect ratio");
    ratios.push_back(node.fixed(size) / lengths.back());
  }
  double scale = isWithin ? *llvm::min_element(ratios) : *llvm::max_element(ratios);
  for (auto [size, length] : llvm::zip(options.sizes, lengths)) {
    size = static_cast<int64_t>(std::clamp(scale * length + 0.5, -1.0, 0x1p62));
    options.scales.emplace_back(scale);
  }
}

static void readInterpolation(Node &node, ResizeOptions &options) {
  // These lists are in the order of the enums.
  options.mode = static_cast<ResizeMode>(node.choiceAttr("mode", {"nearest", "linear", "cubic"}));
  options.rounding = static_cast<Rounding>(node.choiceAttr(
      "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  size_t coordinates =
      node.choiceAttr("coordinate_transformation_mode",
                      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                       "asymmetric", "tf_crop_and_resize", "tf_half_pixel_for_nn"});
  bool isNearest = options.mode == ResizeMode::Nearest;
  if (coordinates <= static_cast<size_t>(CoordinateMode::TfCropAndResize)) {
    options.coordinates = static_cast<CoordinateMode>(coordinates);
  } else {
    // It lies half a pixel after half_pixel.
    bool isFloor = options.rounding == Rounding::Floor;
    node.require(
        isNearest && (isFloor || options.rounding == Rounding::RoundPreferFloor),
        "Weft takes tf_half_pixel_for_nn only for nearest with floor or round_prefer_floor");
    options.rounding = isFloor ? Rounding::RoundPreferCeil : Rounding::Ceil;
  }
  options.antialias = node.flagAttr("antialias") && !isNearest;
  bool isCubic = options.mode == ResizeMode::Bicubic;
  options.excludeOutside = node.flagAttr("exclude_outside") && (isCubic || options.antialias);
  if (double a = node.floatAttr("cubic_coeff_a", -0.75); isCubic)
    options.cubicA = a;
}

static void resize(Node &node) {
  if (node.opset() < 11)
    return upsample(node);
  Ints axes = node.axes(node.intsAttr("axes", axesFrom(0, node.rank(0))), node.rank(0));
  ResizeOptions options;
  readInterpolation(node, options);
  double fill = node.floatAttr("extrapolation_value", 0);
  if (options.coordinates == CoordinateMode::TfCropAndResize) {
    options.roi = node.floats(1);
    options.fill = fill;
    requireLength(node, "roi", options.roi.size(), 2 * axes.size());
  }

  if (node.has(2))
    options.scales = node.scales(2);
  if (node.has(3))
    options.sizes = node.sizes(3);
  node.require(options.scales.empty() != options.sizes.empty(),
               Twine("expected scales or sizes, got ") +
                   (options.sizes.empty() ? "neither" : "both"));
  requireLength(node, options.sizes.empty() ? "scales" : "sizes",
                options.scales.size() + options.sizes.size(), axes.size());
  size_t policy =
      node.choiceAttr("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy != 0 && !options.sizes.empty())
    keepAspectRatio(node, axes, policy == 1, options);
  node.output(resizeChanged(node, node.input(0), axes, options));
}

static void gridSample(Node &node) {
  // Opset 20 renamed two modes. The lists are in the order of the enums.
  size_t mode = node.opset() < 20 ? node.choiceAttr("mode", {"bilinear", "nearest", "bicubic"})
                                  : node.choiceAttr("mode", {"linear", "nearest", "cubic"});
  size_t padding = node.choiceAttr("padding_mode", {"zeros", "border", "reflection"});
  Tensor x = node.input(0), grid = node.input(1);
  DType dtype = x.dtype();
  if (isInteger(dtype) && bytesOf(dtype) > 2)
    x = to(x, DType::F64);
  // One spatial axis is an image of one row, sampled along its centre.
  bool isRow = rankOf(x) == 3 && rankOf(grid) == 3;
  if (isRow) {
    x = node.unsqueeze(x, 2);
    grid = node.unsqueeze(pad(grid, {0, 0, 0}, {0, 0, 1}), 1);
  }
  Tensor y = weft::gridSample(x, grid,
                              {.mode = static_cast<SampleMode>(mode),
                               .padding = static_cast<SamplePadding>(padding),
                               .alignCorners = node.flagAttr("align_corners")});
  node.output(to(isRow ? select(y, 2, 0) : y, dtype));
}

static void affineGrid(Node &node) {
  Sizes shape = node.sizes(1);
  int64_t rank = std::ssize(shape) - 2;
  node.require(rank == 2 || rank == 3, "size must have 4 or 5 entries, got " + Twine(rank + 2));
  node.output(weft::affineGrid(shapedInput(node, 0, {shape[0], rank, rank + 1}), spatial(shape),
                               {.alignCorners = node.flagAttr("align_corners")}));
}

/// The regions lie in different images, so each tap is a row of one table of all pixels.
static void roiAlign(Node &node) {
  Sizes shape = shapeOfRank(node, 0, 4);
  Size count = shapeOfRank(node, 1, 2)[0];
  Tensor x = widened(floatInput(node, 0));
  node.require(node.intAttr("sampling_ratio", 0) != 0,
               "with a sampling_ratio of 0, the number of samples would depend on the data");
  int64_t samples = countAttr(node, "sampling_ratio");
  bool isCentred = node.opset() >= 16 && node.choiceAttr("coordinate_transformation_mode",
                                                         {"half_pixel", "output_half_pixel"}) == 0;
  Tensor corners = to(shapedInput(node, 1, {count, 4}), x.dtype());
  corners = corners * node.floatAttr("spatial_scale", 1) - (isCentred ? 0.5 : 0);

  struct Tap {
    Tensor place, weight, isInside;
  };
  // Each broadcasts to (region, row, column, sample in y, sample in x).
  auto tapsAlong = [&](int64_t axis, llvm::StringRef binsName) {
    auto indices = [&](int64_t size, int64_t at) {
      return along(node, node.graph().arange(size, x.dtype()), at, 5);
    };
    int64_t bins = countAttr(node, binsName, 1);
    Tensor start = along(node, select(corners, 1, 1 - axis), 0, 5);
    Tensor extent = along(node, select(corners, 1, 3 - axis), 0, 5) - start;
    Tensor bin = (isCentred ? extent : maximum(extent, 1)) / bins;
    Tensor at =
        start + indices(bins, 1 + axis) * bin + (indices(samples, 3 + axis) + 0.5) * bin / samples;
    Tensor size = node.fromSize(shape[2 + axis]), isInside = (at >= -1) & (at <= size);
    at = clamp(at, 0, size - 1);
    Tensor first = to(at, DType::I64), fraction = at - first;
    return std::array{Tap{first, 1 - fraction, isInside},
                      Tap{minimum(first + 1, size - 1), fraction, isInside}};
  };
  auto rows = tapsAlong(0, "output_height"), columns = tapsAlong(1, "output_width");

  integerInput(node, 2);
  Tensor image = along(node, to(shapedInput(node, 2, {count}), DType::I64), 0, 5);
  Tensor pixels = flatten(permute(x, {0, 2, 3, 1}), 0, 2);
  // As ONNX defines "max", it compares the weighted taps, and does not add them.
  bool isMax = node.choiceAttr("mode", {"avg", "max"}) == 1;
  std::optional<Tensor> total;
  for (const Tap &row : rows)
    for (const Tap &column : columns) {
      Tensor line = image * node.fromSize(shape[2]) + row.place;
      Tensor term = take(node, pixels, 0, line * node.fromSize(shape[3]) + column.place) *
                    node.unsqueeze(row.weight * column.weight, -1);
      total = !total ? term : isMax ? maximum(*total, term) : *total + term;
    }
  Tensor y = where(node.unsqueeze(rows[0].isInside & columns[0].isInside, -1), *total, 0);
  node.output(to(permute(isMax ? amax(y, {3, 4}) : mean(y, {3, 4}), {0, 3, 1, 2}), node.dtype(0)));
}

Translations samplingTranslations() {
  return {{"AffineGrid", 20, affineGrid},
          {"GridSample", 16, gridSample},
          {"Resize", 10, resize},
          {"RoiAlign", 10, roiAlign},
          {"Upsample", 9, upsample}};
}

} // namespace weft::onnx
