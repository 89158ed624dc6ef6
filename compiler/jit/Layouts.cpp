#include "compiler/jit/Layouts.h"

#include "dialects/weft/Graph.h"
#include "dialects/weft/ParameterEdits.h"
#include "weft/Graph.h"
#include "weft/runtime.h"

namespace weft {

template <typename View>
Status toTensor(const View &view, weft_tensor &tensor) {
  size_t rank = view.shape.size();
  if (rank > WEFT_MAX_RANK)
    return Error{"expected rank " + std::to_string(WEFT_MAX_RANK) + " at most, got " +
                 std::to_string(rank)};
  if (!view.strides.empty() && view.strides.size() != rank)
    return Error{"expected " + std::to_string(rank) + " strides, got " +
                 std::to_string(view.strides.size())};
  tensor.data = const_cast<void *>(view.data);
  tensor.dtype = static_cast<int32_t>(view.dtype);
  tensor.rank = static_cast<int32_t>(rank);
  uint64_t dense = 1; // May wrap around. The runtime then refuses the sizes.
  for (size_t axis = rank; axis-- > 0;) {
    tensor.sizes[axis] = view.shape[axis];
    tensor.strides[axis] = view.strides.empty() ? static_cast<int64_t>(dense) : view.strides[axis];
    dense *= static_cast<uint64_t>(view.shape[axis]);
  }
  return {};
}

template Status toTensor(const ArrayView &, weft_tensor &);
template Status toTensor(const MutableArrayView &, weft_tensor &);

bool broadcast(weft_tensor &tensor, const weft_tensor &like) {
  if (tensor.rank > like.rank)
    return false;
  weft_tensor wide = tensor;
  wide.rank = like.rank;
  for (int32_t axis = 0, own = tensor.rank - like.rank; axis < like.rank; ++axis, ++own) {
    bool agrees = own >= 0 && tensor.sizes[own] == like.sizes[axis];
    if (own >= 0 && !agrees && tensor.sizes[own] != 1)
      return false;
    wide.sizes[axis] = like.sizes[axis];
    wide.strides[axis] = agrees ? tensor.strides[own] : 0;
  }
  tensor = wide;
  return true;
}

static bool fits(const weft_tensor &tensor, const Layout &layout) {
  weft_parameter parameter{.rank = tensor.rank, .packing = layout.packing};
  llvm::copy(layout.order, parameter.order);
  return weft_tensor_has_layout(&tensor, &parameter) != 0;
}

Layout layoutOf(const weft_tensor &tensor) {
  // An axis that does not move through memory goes outermost.
  auto distance = [&](int64_t axis) {
    auto stride = static_cast<uint64_t>(tensor.strides[axis]);
    return tensor.sizes[axis] == 1 || stride == 0 ? UINT64_MAX : std::min(stride, 0 - stride);
  };
  llvm::SmallVector<int64_t> rowMajor = ir::Order::rowMajor(tensor.rank).axes, sorted = rowMajor;
  llvm::sort(sorted, [&](int64_t a, int64_t b) {
    return std::pair(distance(a), b) > std::pair(distance(b), a);
  });
  // Axes of size 1 let several orders fit. The usual ones come first, so that calls share code.
  for (const auto &order : {rowMajor, ir::Order::channelsLast(tensor.rank).axes, sorted})
    if (Layout dense{{order.begin(), order.end()}}; fits(tensor, dense))
      return dense;
  Layout layout{{sorted.begin(), sorted.end()}, WEFT_PITCHED};
  if (!fits(tensor, layout))
    layout.packing = WEFT_STRIDED;
  return layout;
}

Result<ParameterOptions> ParameterOptions::like(const ArrayView &view) {
  static_assert(int(Packing::Pitched) == WEFT_PITCHED && int(Packing::Strided) == WEFT_STRIDED);
  weft_tensor tensor{};
  if (Status status = toTensor(view, tensor); !status)
    return status.error();
  auto [order, packing] = layoutOf(tensor);
  return ParameterOptions{{order.begin(), order.end()}, static_cast<Packing>(packing)};
}

void applyLayouts(mlir::func::FuncOp graph, const Layouts &layouts) {
  ir::ParameterEdits edits(graph);
  auto parameters = llvm::concat<mlir::NamedAttrList>(edits.inputs, edits.outputs);
  for (auto [layout, parameter] : llvm::zip_first(layouts, parameters))
    if (layout)
      parameter.set(ir::layoutAttribute,
                    ir::LayoutAttr::get(graph.getContext(), layout->order,
                                        static_cast<ir::Packing>(layout->packing)));
  edits.apply();
}

} // namespace weft
