#include "compiler/graph/ListText.h"
#include "compiler/jit/Compiled.h"

#include "llvm/Support/FormatVariadic.h"

namespace weft {

Result<std::shared_ptr<detail::Compiled>> detail::Compiled::compile(Recipe recipe) {
  auto variant = Variant::compile(recipe, {});
  if (!variant)
    return variant.error();
  auto impl = std::make_shared<Compiled>();
  impl->recipe = std::move(recipe);
  impl->declared = std::move(*variant);
  return impl;
}

Result<Executable> compile(const Graph &graph, const CompileOptions &options) {
  Result<Recipe> recipe = Recipe::of(graph, options);
  auto impl = recipe ? detail::Compiled::compile(*std::move(recipe)) : recipe.error();
  if (!impl)
    return impl.error();
  return detail::Compiled::wrap(*impl);
}

/// The runtime would not tell an emulated GPU from a real one.
static Status checkDevice(const Device &given, const Device &expected) {
  if (given == expected)
    return {};
  if (Result<DeviceId> id = DeviceId::of(given); !id)
    return id.error();
  return Error{"expected an array on " + expected.name + ", got one on " + given.name};
}

template <typename View>
static Status convert(const std::vector<View> &views, const std::vector<Parameter> &parameters,
                      const weft_parameter *declared, const char *kind,
                      detail::Compiled::Tensors &tensors) {
  tensors.resize(views.size());
  for (size_t number = 0; number < views.size(); ++number) {
    const Parameter &parameter = parameters[number];
    auto blame = [&](const Status &status) {
      return Error{std::string(kind) + " '" + parameter.name + "': " + status.error().message};
    };
    if (Status status = toTensor(views[number], tensors[number]); !status)
      return blame(status);
    if (Status status = checkDevice(views[number].device, parameter.device); !status)
      return blame(status);
    tensors[number].device_kind = declared[number].device_kind;
    tensors[number].device_index = declared[number].device_index;
  }
  return {};
}

static Shape shapeOf(const weft_tensor &tensor) {
  return {tensor.sizes, tensor.sizes + tensor.rank};
}

static Status broadcastMasks(const std::vector<Parameter> &parameters,
                             detail::Compiled::Tensors &inputs) {
  for (auto [number, mask] : llvm::enumerate(inputs)) {
    // The runtime refuses a mask that is not bool.
    if (parameters[number].role != Parameter::Role::Mask || mask.dtype != WEFT_BOOL)
      continue;
    const weft_tensor &data = inputs[number - 1];
    if (!broadcast(mask, data))
      return Error{
          llvm::formatv("input '{0}': expected a shape that broadcasts to its data's {1}, got {2}",
                        parameters[number].name, listText(shapeOf(data)), listText(shapeOf(mask)))};
  }
  return {};
}

/// Whether the tensor has other strides than declared, and nothing else that is plainly wrong.
static bool needsVariant(const weft_tensor &tensor, const weft_parameter &parameter) {
  return tensor.rank == parameter.rank && tensor.dtype == parameter.dtype &&
         !weft_tensor_has_layout(&tensor, &parameter);
}

static Layouts undeclaredLayouts(const detail::Compiled::Call &call, const weft_program &program) {
  Layouts layouts;
  auto add = [&](size_t number, const weft_tensor &tensor) {
    layouts.resize(call.inputs.size() + call.outputs.size());
    layouts[number] = layoutOf(tensor);
  };
  for (auto [number, tensor] : llvm::enumerate(call.inputs))
    if (needsVariant(tensor, program.inputs[number]))
      add(number, tensor);
  // Other inputs could make the graph choose other layouts for its outputs.
  bool inputsDiffer = !layouts.empty();
  for (auto [number, tensor] : llvm::enumerate(call.outputs)) {
    const weft_parameter &parameter = program.outputs[number];
    if (inputsDiffer ? tensor.rank == parameter.rank : needsVariant(tensor, parameter))
      add(call.inputs.size() + number, tensor);
  }
  return layouts;
}

Status detail::Compiled::bind(Call &call, const std::vector<ArrayView> &inputViews,
                              const std::vector<MutableArrayView> *outputViews) const {
  const std::vector<Parameter> &inputs = declared->inputs, &outputs = declared->outputs;
  size_t outputCount = outputViews ? outputViews->size() : outputs.size();
  // The runtime says what is wrong with the counts, before it looks at any tensor.
  if (inputViews.size() != inputs.size() || outputCount != outputs.size()) {
    weft_tensor unread{};
    return toStatus(weft_module_plan(declared->module(), &unread,
                                     static_cast<int32_t>(inputViews.size()), &unread,
                                     static_cast<int32_t>(outputCount)));
  }

  const weft_program &program = declared->program();
  if (Status status = convert(inputViews, inputs, program.inputs, "input", call.inputs); !status)
    return status;
  if (Status status = broadcastMasks(inputs, call.inputs); !status)
    return status;
  if (outputViews)
    if (Status status = convert(*outputViews, outputs, program.outputs, "output", call.outputs);
        !status)
      return status;

  call.layouts = undeclaredLayouts(call, program);
  call.variant = declared.get();
  if (call.layouts.empty())
    return {};
  Result<const Variant *> variant = variants.get(recipe, call.layouts);
  if (!variant)
    return variant.error();
  call.variant = *variant;
  return {};
}

Result<detail::Compiled::Call> detail::Compiled::plan(const std::vector<ArrayView> &inputs) const {
  Call call;
  if (Status status = bind(call, inputs); !status)
    return status.error();
  const weft_program &program = call.variant->program();
  call.outputs.resize(program.output_count);
  if (Status status =
          toStatus(weft_module_plan(call.variant->module(), call.inputs.data(), program.input_count,
                                    call.outputs.data(), program.output_count));
      !status)
    return status.error();
  return call;
}

const std::vector<Parameter> &Executable::inputs() const { return impl->declared->inputs; }
const std::vector<Parameter> &Executable::outputs() const { return impl->declared->outputs; }

Result<std::vector<Shape>> Executable::outputShapes(const std::vector<ArrayView> &inputs) const {
  Result<detail::Compiled::Call> call = impl->plan(inputs);
  if (!call)
    return call.error();
  std::vector<Shape> shapes;
  llvm::transform(call->outputs, std::back_inserter(shapes), shapeOf);
  return shapes;
}

static weft_run_options forRuntime(const RunOptions &run, const CompileOptions &compiled) {
  return {.struct_size = sizeof(weft_run_options),
          .threads = run.threads != 0 ? run.threads : compiled.threads,
          .parallel = run.parallel,
          .parallel_context = run.parallelContext,
          .stream = run.stream.handle};
}

Status Executable::run(const std::vector<ArrayView> &inputs,
                       const std::vector<MutableArrayView> &outputs,
                       const RunOptions &options) const {
  detail::Compiled::Call call;
  if (Status status = impl->bind(call, inputs, &outputs); !status)
    return status;
  const weft_program &program = call.variant->program();
  weft_run_options own = forRuntime(options, impl->recipe.options);
  return toStatus(weft_module_run(call.variant->module(), call.inputs.data(), program.input_count,
                                  call.outputs.data(), program.output_count, &own));
}

Result<std::vector<Array>> Executable::run(const std::vector<ArrayView> &inputs,
                                           const RunOptions &options) const {
  detail::Compiled::Call call;
  if (Status status = impl->bind(call, inputs); !status)
    return status.error();
  return call.variant->run(call.inputs, forRuntime(options, impl->recipe.options));
}

Status Executable::run(const std::vector<ArrayView> &inputs,
                       const std::vector<MutableArrayView> &outputs, Stream stream) const {
  return run(inputs, outputs, RunOptions{.stream = stream});
}

Result<std::vector<Array>> Executable::run(const std::vector<ArrayView> &inputs,
                                           Stream stream) const {
  return run(inputs, RunOptions{.stream = stream});
}

} // namespace weft
