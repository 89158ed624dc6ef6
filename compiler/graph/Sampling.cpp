// Reading an image between its pixels.
#include "compiler/graph/Site.h"

using namespace mlir;
using namespace weft::detail;

namespace weft {

Tensor gridSample(const Tensor &image, const Tensor &grid, const GridSampleOptions &options,
                  Caller caller) {
  return build("gridSample", image, caller, [&](Site &site) {
    return site.create<ir::GridSampleOp>(
        site.pending(), site.operand(image, "the image"), site.operand(grid, "the grid"),
        site.choice<ir::SampleMode>(options.mode, "mode"),
        site.choice<ir::SamplePadding>(options.padding, "padding"),
        site.choice<ir::GridKind>(options.gridKind, "gridKind"), site.ifGiven(options.fill),
        options.alignCorners, site.ifGiven(options.derivative));
  });
}

Tensor gridSampleGrad(const Tensor &dy, const Tensor &grid, const List<Size> &sizes,
                      const GridSampleOptions &options, Caller caller) {
  return build("gridSampleGrad", dy, caller, [&](Site &site) {
    auto list = site.list(sizes);
    return site.create<ir::GridSampleGradOp>(
        site.pending(), site.plain(dy, "dy"), site.plain(grid, "the grid"), list.values,
        list.numbers, site.choice<ir::SampleMode>(options.mode, "mode"),
        site.choice<ir::SamplePadding>(options.padding, "padding"),
        site.choice<ir::GridKind>(options.gridKind, "gridKind"), options.alignCorners,
        site.ifGiven(options.derivative));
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
        site.ifGiven(sizes.numbers), site.ifGiven(scales.numbers),
        site.choice<ir::ResizeMode>(options.mode, "mode"),
        site.choice<ir::CoordinateMode>(options.coordinates, "coordinates"),
        site.choice<ir::Rounding>(options.rounding, "rounding"), site.ifGiven(options.roi),
        site.ifGiven(options.fill), site.ifGiven(options.cubicA), options.excludeOutside,
        options.antialias);
  });
}

Tensor resizeGrad(const Tensor &dy, const List<Size> &from, const std::vector<int64_t> &axes,
                  const ResizeOptions &options, Caller caller) {
  return build("resizeGrad", dy, caller, [&](Site &site) {
    auto before = site.list(from), after = site.list(options.sizes);
    auto scales = site.list(options.scales);
    return site.create<ir::ResizeGradOp>(
        site.pending(), site.plain(dy, "dy"), before.values, after.values, scales.values,
        before.numbers, axes, site.ifGiven(after.numbers), site.ifGiven(scales.numbers),
        site.choice<ir::ResizeMode>(options.mode, "mode"),
        site.choice<ir::CoordinateMode>(options.coordinates, "coordinates"),
        site.choice<ir::Rounding>(options.rounding, "rounding"), site.ifGiven(options.roi),
        site.ifGiven(options.cubicA), options.excludeOutside, options.antialias);
  });
}

} // namespace weft
