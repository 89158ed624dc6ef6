#include "compiler/graph/ListText.h"
#include "compiler/graph/Snapshot.h"
#include "compiler/jit/ExecutableImpl.h"

#include "llvm/Support/FormatVariadic.h"

namespace weft {

static std::vector<Parameter> describe(const Variant &variant, const weft_parameter *list,
                                       int32_t count) {
  std::vector<Parameter> parameters;
  for (const weft_parameter &own : std::span(list, count))
    parameters.push_back({own.name,
                          static_cast<DType>(own.dtype),
                          {own.sizes, own.sizes + own.rank},
                          {own.order, own.order + own.rank},
                          static_cast<Parameter::Role>(own.role),
                          variant.deviceOf(own)});
  return parameters;
}

Result<Executable> compile(const Graph &graph, const CompileOptions &options) {
  if (options.threads < 0)
    return Error{"threads must be 0 or more, got " + std::to_string(options.threads)};
  Result<Snapshot> taken = snapshot(graph);
  if (!taken)
    return taken.error();
  auto variant = Variant::compile(*taken, options, {});
  if (!variant)
    return variant.error();
  auto impl = std::make_shared<Executable::Impl>();
  const weft_program &program = (*variant)->program();
  impl->snapshot = std::move(*taken);
  impl->options = options;
  impl->inputs = describe(**variant, program.inputs, program.input_count);
  impl->outputs = describe(**variant, program.outputs, program.output_count);
  impl->declared = std::move(*variant);
  return Executable(impl);
}

const Snapshot &snapshot(const Executable &executable) { return executable.state().snapshot; }

Leeway leewayOf(const Executable &executable) {
  const Executable::Impl &impl = executable.state();
  bool gpu = impl.declared->program().gpu_count > 0;
  return {.gpu = gpu, .tf32 = gpu && impl.options.tf32};
}

Result<const Variant *> Executable::Impl::variantFor(const Layouts &layouts) const {
  if (llvm::none_of(layouts, [](const auto &layout) { return layout.has_value(); }))
    return declared.get();
  std::unique_lock findingSlot(slotsMutex);
  Slot &slot = slots[layouts];
  findingSlot.unlock();
  std::lock_guard compiling(slot.mutex);
  if (!slot.variant) {
    auto variant = Variant::compile(snapshot, options, layouts);
    if (!variant)
      return variant.error();
    slot.variant = *variant;
  }
  return slot.variant.get();
}

template <typename View>
static Status convert(const std::vector<View> &views, const std::vector<Parameter> &parameters,
                      const char *kind, Executable::Impl::Tensors &tensors) {
  for (auto [view, parameter] : llvm::zip_equal(views, parameters)) {
    Result<weft_tensor> tensor = toTensor(view);
    // The runtime would not tell an emulated GPU from a real one.
    if (tensor && view.device != parameter.device)
      tensor = Error{"expected an array on " + parameter.device.name + ", got one on " +
                     view.device.name};
    if (!tensor)
      return Error{std::string(kind) + " '" + parameter.name + "': " + tensor.error().message};
    tensors.push_back(*tensor);
  }
  return {};
}

static Shape shapeOf(const weft_tensor &tensor) {
  return {tensor.sizes, tensor.sizes + tensor.rank};
}

static Status broadcastMasks(const std::vector<Parameter> &parameters,
                             Executable::Impl::Tensors &inputs) {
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

Result<Executable::Impl::Call>
Executable::Impl::prepare(const std::vector<ArrayView> &inputViews,
                          const std::vector<MutableArrayView> *outputViews) const {
  size_t outputCount = outputViews ? outputViews->size() : outputs.size();
  // The runtime says what is wrong with the counts, before it looks at any tensor.
  if (inputViews.size() != inputs.size() || outputCount != outputs.size()) {
    weft_tensor unread{};
    return toStatus(weft_module_plan(declared->module(), &unread,
                                     static_cast<int32_t>(inputViews.size()), &unread,
                                     static_cast<int32_t>(outputCount)))
        .error();
  }

  Call call;
  if (Status status = convert(inputViews, inputs, "input", call.inputs); !status)
    return status.error();
  if (Status status = broadcastMasks(inputs, call.inputs); !status)
    return status.error();
  if (outputViews)
    if (Status status = convert(*outputViews, outputs, "output", call.outputs); !status)
      return status.error();

  const weft_program &program = declared->program();
  bool inputsDiffer = false;
  for (auto [number, tensor] : llvm::enumerate(call.inputs)) {
    bool differs = needsVariant(tensor, program.inputs[number]);
    call.layouts.push_back(differs ? std::optional(layoutOf(tensor)) : std::nullopt);
    inputsDiffer |= differs;
  }
  // Other inputs could make the graph choose other layouts for its outputs.
  for (auto [number, tensor] : llvm::enumerate(call.outputs)) {
    const weft_parameter &parameter = program.outputs[number];
    bool differs = inputsDiffer ? tensor.rank == parameter.rank : needsVariant(tensor, parameter);
    call.layouts.push_back(differs ? std::optional(layoutOf(tensor)) : std::nullopt);
  }
  Result<const Variant *> variant = variantFor(call.layouts);
  if (!variant)
    return variant.error();
  call.variant = *variant;

  if (!outputViews) {
    call.outputs.resize(outputs.size());
    if (Status status = toStatus(weft_module_plan(call.variant->module(), call.inputs.data(),
                                                  program.input_count, call.outputs.data(),
                                                  program.output_count));
        !status)
      return status.error();
  }
  return call;
}

Status Executable::Impl::execute(const Call &call, Stream stream) const {
  const weft_program &program = call.variant->program();
  weft_run_options run{
      .struct_size = sizeof(run), .threads = options.threads, .stream = stream.handle};
  return toStatus(weft_module_run(call.variant->module(), call.inputs.data(), program.input_count,
                                  call.outputs.data(), program.output_count, &run));
}

const std::vector<Parameter> &Executable::inputs() const { return impl->inputs; }
const std::vector<Parameter> &Executable::outputs() const { return impl->outputs; }

Result<std::vector<Shape>> Executable::outputShapes(const std::vector<ArrayView> &inputs) const {
  Result<Impl::Call> call = impl->prepare(inputs);
  if (!call)
    return call.error();
  std::vector<Shape> shapes;
  llvm::transform(call->outputs, std::back_inserter(shapes), shapeOf);
  return shapes;
}

Status Executable::run(const std::vector<ArrayView> &inputs,
                       const std::vector<MutableArrayView> &outputs, Stream stream) const {
  Result<Impl::Call> call = impl->prepare(inputs, &outputs);
  return call ? impl->execute(*call, stream) : call.error();
}

Result<std::vector<Array>> Executable::run(const std::vector<ArrayView> &inputs,
                                           Stream stream) const {
  Result<Impl::Call> call = impl->prepare(inputs);
  if (!call)
    return call.error();
  Result<std::vector<Array>> arrays = call->variant->allocate(call->outputs);
  if (!arrays)
    return arrays;
  Status status = impl->execute(*call, stream);
  return status ? arrays : status.error();
}

} // namespace weft
