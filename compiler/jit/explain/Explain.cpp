// Fuses a graph for one call's sizes and layouts, to describe it.

#include "compiler/jit/Compilation.h"
#include "compiler/jit/Compiled.h"
#include "compiler/jit/explain/Outline.h"
#include "compiler/support/Workers.h"
#include "passes/graph/Places.h"
#include "weft/Graph.h"

#include <cstring>

using namespace mlir;

namespace weft {

template <typename T>
static T read(const void *data, int64_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char *>(data) + offset * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

static TypedAttr valueOf(ir::ItemOp item, const weft_tensor &tensor) {
  int64_t offset = 0;
  for (auto [axis, index] : llvm::enumerate(item.getPosition()))
    offset += index * tensor.strides[axis];
  if (item.getType().isIndex())
    return IntegerAttr::get(item.getType(), tensor.dtype == WEFT_I32
                                                ? read<int32_t>(tensor.data, offset)
                                                : read<int64_t>(tensor.data, offset));
  return FloatAttr::get(item.getType(), tensor.dtype == WEFT_F32
                                            ? read<float>(tensor.data, offset)
                                            : read<double>(tensor.data, offset));
}

/// Puts one call's sizes into a graph that was fused without them.
static void bindSizes(func::FuncOp graph, ArrayRef<weft_tensor> inputs) {
  for (auto [argument, tensor] : llvm::zip_equal(graph.getArguments(), inputs))
    argument.setType(
        RankedTensorType::get(ArrayRef(tensor.sizes, tensor.rank), getElementTypeOrSelf(argument)));
  for (ir::ItemOp item : graph.getOps<ir::ItemOp>()) {
    OpBuilder builder(item);
    const weft_tensor &tensor = inputs[cast<BlockArgument>(item.getInput()).getArgNumber()];
    item.replaceAllUsesWith(
        arith::ConstantOp::create(builder, item.getLoc(), valueOf(item, tensor)).getResult());
  }
}

/// Only compiled code can check the inputs. It has to run here, with or without a driver, and it
/// reads no element but those that `weft.item` names.
static Result<detail::Compiled::Call> checkOnCpu(const Graph &graph, func::FuncOp fused,
                                                 const CompileOptions &options,
                                                 std::vector<ArrayView> inputs) {
  Result<Graph> portable = graph.withoutDevices();
  Result<Executable> executable =
      portable ? compile(*portable, {.fuse = options.fuse, .cache = options.cache})
               : portable.error();
  if (!executable)
    return executable.error();
  for (auto [argument, view] : llvm::zip(fused.getArguments(), inputs))
    if (ir::placeOfStored(argument) != ir::host)
      view.device = {};
  return detail::Compiled::of(*executable).plan(inputs);
}

static Result<Outline> outline(const Graph &graph, const CompileOptions &options,
                               const std::vector<ArrayView> &inputs) {
  Result<Recipe> recipe = Recipe::of(graph, options);
  if (!recipe)
    return recipe.error();
  auto fuse = [&](const Layouts &layouts) {
    return Compilation::run(recipe->snapshot, options, layouts, Compilation::Stage::Fusion,
                            recipe->schedules);
  };
  auto compilation = fuse({});
  if (!compilation)
    return compilation.error();
  auto fused = [&] { return *(*compilation)->module().getOps<func::FuncOp>().begin(); };
  if (!inputs.empty()) {
    Result<detail::Compiled::Call> call = checkOnCpu(graph, fused(), options, inputs);
    if (!call)
      return call.error();
    if (!call->layouts.empty())
      compilation = fuse(call->layouts);
    if (!compilation)
      return compilation.error();
    bindSizes(fused(), call->inputs);
  }
  return Outline::of(fused());
}

static Result<std::string> present(std::string (&as)(const Outline &), const Graph &graph,
                                   const CompileOptions &options,
                                   const std::vector<ArrayView> &inputs) {
  return interruptibly(options.interrupted, [&]() -> Result<std::string> {
    Result<Outline> fused = outline(graph, options, inputs);
    if (!fused)
      return fused.error();
    return as(*fused);
  });
}

Result<std::string> explain(const Graph &graph, const CompileOptions &options,
                            const std::vector<ArrayView> &inputs) {
  return present(asText, graph, options, inputs);
}

Result<std::string> draw(const Graph &graph, const CompileOptions &options,
                         const std::vector<ArrayView> &inputs) {
  return present(asSvg, graph, options, inputs);
}

} // namespace weft
