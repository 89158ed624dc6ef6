// From the strides of a call's arguments to the layouts that code is compiled for.
#pragma once

#include "weft/Array.h"
#include "weft/abi.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <compare>
#include <optional>

namespace weft {

struct Layout {
  std::vector<int64_t> order;
  weft_packing packing = WEFT_DENSE;

  auto operator<=>(const Layout &) const = default;
};

/// For each input, then for each output: a layout, or nothing to leave it to the graph.
using Layouts = std::vector<std::optional<Layout>>;

/// Fills in all but the device of a tensor that holds zeros. For ArrayView and MutableArrayView.
template <typename View>
Status toTensor(const View &view, weft_tensor &tensor);

/// Gives the tensor the shape of `like`, with strides of 0. False, and no change, if it does not
/// broadcast to that.
bool broadcast(weft_tensor &tensor, const weft_tensor &like);

/// The layout that says the most about the tensor's strides.
Layout layoutOf(const weft_tensor &tensor);

void applyLayouts(mlir::func::FuncOp graph, const Layouts &layouts);

} // namespace weft
