#include "arguments.h"

#include "error.h"
#include "overlap.h"
#include "tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct list_text {
  char text[WEFT_MAX_RANK * sizeof "-9223372036854775808, " + sizeof "[]"];
} list_text;

/* "[1, 3, ?]". WEFT_DYNAMIC is a question mark only in a `declared` shape. */
static list_text format_list(const int64_t *values, int32_t count, bool declared) {
  list_text list = {"["};
  size_t length = 1;
  for (int32_t i = 0; i < count; ++i) {
    const char *comma = i ? ", " : "";
    char *end = list.text + length;
    size_t room = sizeof list.text - length;
    length += (size_t)(declared && values[i] == WEFT_DYNAMIC
                           ? snprintf(end, room, "%s?", comma)
                           : snprintf(end, room, "%s%" PRId64, comma, values[i]));
  }
  list.text[length] = ']';
  return list;
}

static list_text format_shape(const weft_tensor *tensor) {
  return format_list(tensor->sizes, tensor->rank, false);
}

static list_text format_strides(const weft_tensor *tensor) {
  return format_list(tensor->strides, tensor->rank, false);
}

static list_text format_order(const weft_parameter *parameter) {
  int64_t order[WEFT_MAX_RANK];
  for (int32_t place = 0; place < parameter->rank; ++place)
    order[place] = parameter->order[place];
  return format_list(order, parameter->rank, false);
}

int32_t weft_gpu_of(const weft_program *program, const weft_parameter *parameter) {
  for (int32_t gpu = 0; gpu < program->gpu_count && parameter->device_kind == WEFT_CUDA; ++gpu)
    if (program->gpus[gpu].device_index == parameter->device_index)
      return gpu;
  return WEFT_HOST;
}

static bool has_well_formed_gpus(const weft_program *program) {
  /* A launch's parameters fit in 32 KB, and the stack holds a pointer to each. */
  const int32_t most_arguments = 8192;
  if (program->gpu_count < 0 || program->gpu_count > WEFT_MAX_GPUS ||
      program->gpu_kernel_count < 0 || (program->gpu_count && !program->gpus) ||
      (program->gpu_kernel_count && (!program->gpu_kernels || !program->ptx)))
    return false;
  for (int32_t i = 0; i < program->gpu_count; ++i) {
    if (program->gpus[i].device_index < 0 || program->gpus[i].constant_bytes < 0)
      return false;
    for (int32_t j = 0; j < i; ++j)
      if (program->gpus[j].device_index == program->gpus[i].device_index)
        return false;
  }
  for (int32_t i = 0; i < program->gpu_kernel_count; ++i) {
    const weft_gpu_kernel *kernel = &program->gpu_kernels[i];
    if (!kernel->name || kernel->gpu < 0 || kernel->gpu >= program->gpu_count ||
        kernel->threads <= 0 || kernel->shared_bytes < 0 || kernel->argument_count < 0 ||
        kernel->argument_count > most_arguments)
      return false;
  }
  return true;
}

static bool is_well_formed(const weft_program *program, const weft_parameter *parameter) {
  bool is_on_cpu = parameter->device_kind == WEFT_CPU && parameter->device_index == 0;
  if (!parameter->name || !weft_dtype_bytes(parameter->dtype) || parameter->rank < 0 ||
      parameter->rank > WEFT_MAX_RANK ||
      (!is_on_cpu && weft_gpu_of(program, parameter) == WEFT_HOST) ||
      parameter->packing < WEFT_DENSE || parameter->packing > WEFT_STRIDED ||
      parameter->role < WEFT_PLAIN || parameter->role > WEFT_MASK)
    return false;
  uint32_t seen = 0;
  for (int32_t place = 0; place < parameter->rank; ++place) {
    int32_t axis = parameter->order[place];
    if (axis < 0 || axis >= parameter->rank || parameter->sizes[axis] < WEFT_DYNAMIC)
      return false;
    seen |= 1U << axis;
  }
  return seen == (1U << parameter->rank) - 1;
}

static bool is_masked_pair(const weft_parameter *data, const weft_parameter *mask) {
  return data->role == WEFT_DATA && mask->role == WEFT_MASK && mask->dtype == WEFT_BOOL &&
         mask->rank == data->rank;
}

static weft_status check_roles(const char *side, const weft_parameter *list, int32_t count) {
  for (int32_t i = 0; i < count; i += list[i].role == WEFT_PLAIN ? 1 : 2)
    if (list[i].role != WEFT_PLAIN && !(i + 1 < count && is_masked_pair(&list[i], &list[i + 1])))
      return weft_fail(WEFT_BAD_PROGRAM,
                       "the program's %s '%s' is malformed: expected masked data, and then a bool "
                       "mask of its rank",
                       side, list[i].name);
  return WEFT_OK;
}

static weft_status check_parameters(const weft_program *program, const char *side,
                                    const weft_parameter *list, int32_t count) {
  if (count < 0 || (count > 0 && !list))
    return weft_fail(WEFT_BAD_PROGRAM, "the program's list of %ss is malformed", side);
  for (int32_t i = 0; i < count; ++i)
    if (!is_well_formed(program, &list[i]))
      return weft_fail(WEFT_BAD_PROGRAM, "the program's %s %d is malformed", side, i);
  return check_roles(side, list, count);
}

weft_status weft_check_program(const weft_program *program) {
  if (program->abi_version != WEFT_ABI_VERSION)
    return weft_fail(WEFT_BAD_PROGRAM, "expected a program of ABI version %d, got version %d",
                     WEFT_ABI_VERSION, program->abi_version);
  if (!program->prepare || !program->plan || !program->run || program->constant_bytes < 0)
    return weft_fail(WEFT_BAD_PROGRAM, "the program lacks a function, or has a negative size");
  if (!has_well_formed_gpus(program))
    return weft_fail(WEFT_BAD_PROGRAM,
                     "the program's list of GPUs or of their kernels is malformed");
  weft_status status = check_parameters(program, "input", program->inputs, program->input_count);
  return status ? status
                : check_parameters(program, "output", program->outputs, program->output_count);
}

static weft_status check_count(const char *side, const weft_tensor *list, int32_t count,
                               const weft_parameter *parameters, int32_t expected) {
  const char *plural = expected == 1 ? "" : "s";
  for (int32_t i = 0; i < expected && count != expected; ++i)
    if (parameters[i].role == WEFT_DATA)
      return weft_fail(WEFT_BAD_INPUT,
                       "expected %d %ss, got %d; the masked %s '%s' is two arrays, its data and "
                       "then its mask",
                       expected, side, count, side, parameters[i].name);
  if (count != expected)
    return weft_fail(WEFT_BAD_INPUT, "expected %d %s%s, got %d", expected, side, plural, count);
  if (count > 0 && !list)
    return weft_fail(WEFT_BAD_INPUT, "expected %d %s%s, got a null pointer", count, side, plural);
  return WEFT_OK;
}

/* For functions with a `side` and a `parameter`. */
#define REFUSE(format, ...)                                                                        \
  weft_fail(WEFT_BAD_INPUT, "%s '%s': " format, side, parameter->name, __VA_ARGS__)

static weft_status check_sizes(const char *side, const weft_parameter *parameter,
                               const weft_tensor *tensor) {
  if (weft_tensor_has_valid_sizes(tensor))
    return WEFT_OK;
  return REFUSE("expected sizes of 0 or more and under 2^63 bytes in all, got %s",
                format_shape(tensor).text);
}

static weft_status check_type(const char *side, const weft_parameter *parameter,
                              const int64_t *sizes, const weft_tensor *tensor) {
  int32_t rank = parameter->rank;
  if (tensor->dtype != parameter->dtype)
    return REFUSE("expected dtype %s, got %s", weft_dtype_name(parameter->dtype),
                  weft_dtype_name(tensor->dtype));
  if (tensor->rank < 0 || tensor->rank > WEFT_MAX_RANK)
    return REFUSE("expected rank %d, got rank %d", rank, tensor->rank);
  if (tensor->rank != rank)
    return REFUSE("expected rank %d (shape %s), got rank %d (shape %s)", rank,
                  format_list(sizes, rank, true).text, tensor->rank, format_shape(tensor).text);
  for (int32_t axis = 0; axis < rank; ++axis)
    if (sizes[axis] != WEFT_DYNAMIC && sizes[axis] != tensor->sizes[axis])
      return REFUSE("expected shape %s, got %s", format_list(sizes, rank, true).text,
                    format_shape(tensor).text);
  return check_sizes(side, parameter, tensor);
}

typedef struct device_text {
  char text[sizeof "device kind -2147483648, index -2147483648"];
} device_text;

static device_text format_device(int32_t kind, int32_t index) {
  device_text device = {"cpu"};
  if (kind == WEFT_CUDA)
    snprintf(device.text, sizeof device.text, "cuda:%d", index);
  else if (kind != WEFT_CPU || index != 0)
    snprintf(device.text, sizeof device.text, "device kind %d, index %d", kind, index);
  return device;
}

static weft_status check_device(const char *side, const weft_parameter *parameter,
                                const weft_tensor *tensor) {
  if (tensor->device_kind != parameter->device_kind ||
      tensor->device_index != parameter->device_index)
    return REFUSE("expected a tensor on %s, got one on %s",
                  format_device(parameter->device_kind, parameter->device_index).text,
                  format_device(tensor->device_kind, tensor->device_index).text);
  if (tensor->device_kind == WEFT_CPU || weft_tensor_is_empty(tensor))
    return WEFT_OK;
  bool is_complex = tensor->dtype == WEFT_COMPLEX64 || tensor->dtype == WEFT_COMPLEX128;
  size_t alignment = (size_t)weft_dtype_bytes(tensor->dtype) / (is_complex ? 2 : 1);
  if ((uintptr_t)tensor->data % alignment != 0)
    return REFUSE(
        "expected %s data on a GPU to be aligned to %zu bytes, got an address %zu past that",
        weft_dtype_name(tensor->dtype), alignment, (size_t)((uintptr_t)tensor->data % alignment));
  return WEFT_OK;
}

static weft_status check_tensor(const char *side, const weft_parameter *parameter,
                                const int64_t *sizes, const weft_tensor *tensor) {
  weft_status status = check_type(side, parameter, sizes, tensor);
  if (!status)
    status = check_device(side, parameter, tensor);
  if (status)
    return status;
  if (!tensor->data && !weft_tensor_is_empty(tensor))
    return REFUSE("expected data for shape %s, got a null pointer", format_shape(tensor).text);
  weft_span span;
  if (!weft_tensor_span(tensor, &span))
    return REFUSE("expected strides that stay inside the address space, got %s for shape %s",
                  format_strides(tensor).text, format_shape(tensor).text);
  if (!weft_tensor_has_layout(tensor, parameter))
    return REFUSE("expected a %s layout with axes in the order %s, got strides %s for shape %s",
                  parameter->packing == WEFT_DENSE ? "dense" : "pitched",
                  format_order(parameter).text, format_strides(tensor).text,
                  format_shape(tensor).text);
  return WEFT_OK;
}

/* `data` has passed its own checks. */
static weft_status check_mask(const char *side, const weft_parameter *parameter,
                              const weft_tensor *data, const weft_tensor *mask) {
  bool has_shape = mask->rank >= 0 && mask->rank <= WEFT_MAX_RANK;
  if (has_shape && mask->dtype != WEFT_BOOL)
    return REFUSE("expected a bool mask for data of shape %s, got %s of shape %s",
                  format_shape(data).text, weft_dtype_name(mask->dtype), format_shape(mask).text);
  if (has_shape && (mask->rank != data->rank ||
                    memcmp(mask->sizes, data->sizes, data->rank * sizeof *data->sizes) != 0))
    return REFUSE("expected its data's shape %s, got %s", format_shape(data).text,
                  format_shape(mask).text);
  return check_tensor(side, parameter, parameter->sizes, mask);
}

weft_status weft_check_inputs(const weft_program *program, const weft_tensor *inputs,
                              int32_t input_count, const weft_tensor *outputs,
                              int32_t output_count) {
  weft_status status =
      check_count("input", inputs, input_count, program->inputs, program->input_count);
  if (!status)
    status = check_count("output", outputs, output_count, program->outputs, program->output_count);
  for (int32_t i = 0; i < input_count && !status; ++i) {
    const weft_parameter *parameter = &program->inputs[i];
    status = parameter->role == WEFT_MASK
                 ? check_mask("input", parameter, &inputs[i - 1], &inputs[i])
                 : check_tensor("input", parameter, parameter->sizes, &inputs[i]);
  }
  return status;
}

void weft_describe_outputs(const weft_program *program, weft_tensor *outputs) {
  for (int32_t i = 0; i < program->output_count; ++i) {
    const weft_parameter *parameter = &program->outputs[i];
    weft_tensor *output = &outputs[i];
    output->dtype = parameter->dtype;
    output->rank = parameter->rank;
    output->device_kind = parameter->device_kind;
    output->device_index = parameter->device_index;
    memcpy(output->sizes, parameter->sizes, sizeof output->sizes);
    memset(output->strides, 0, sizeof output->strides);
  }
}

weft_status weft_lay_out_outputs(const weft_program *program, weft_tensor *outputs) {
  for (int32_t i = 0; i < program->output_count; ++i) {
    weft_tensor *output = &outputs[i];
    weft_status status = check_sizes("output", &program->outputs[i], output);
    if (status)
      return status;
    weft_tensor_make_dense(output, program->outputs[i].order);
  }
  return WEFT_OK;
}

static bool spans_meet(const weft_tensor *first, const weft_tensor *second) {
  weft_span a, b;
  return first->device_kind == second->device_kind && first->device_index == second->device_index &&
         weft_tensor_span(first, &a) && weft_tensor_span(second, &b) && a.begin < b.end &&
         b.begin < a.end;
}

weft_status weft_check_outputs(const weft_program *program, const weft_tensor *inputs,
                               const weft_tensor *outputs, const weft_tensor *planned) {
  const char *side = "output";
  for (int32_t i = 0; i < program->output_count; ++i) {
    const weft_parameter *parameter = &program->outputs[i];
    const weft_tensor *output = &outputs[i];
    weft_status status = check_tensor(side, parameter, planned[i].sizes, output);
    if (status)
      return status;
    if (parameter->packing != WEFT_DENSE && !weft_tensor_has_nested_axes(output))
      return REFUSE("expected elements that do not overlap, got strides %s for shape %s",
                    format_strides(output).text, format_shape(output).text);
  }
  if (!weft_outputs_may_overlap(inputs, program->input_count, outputs, program->output_count))
    return WEFT_OK;
  for (int32_t i = 0; i < program->output_count; ++i) {
    const weft_parameter *parameter = &program->outputs[i];
    const weft_tensor *output = &outputs[i];
    for (int32_t j = 0; j < program->input_count; ++j)
      if (spans_meet(output, &inputs[j]))
        return REFUSE("expected memory of its own, but it overlaps input '%s'",
                      program->inputs[j].name);
    for (int32_t j = 0; j < i; ++j)
      if (spans_meet(output, &outputs[j]))
        return REFUSE("expected memory of its own, but it overlaps output '%s'",
                      program->outputs[j].name);
  }
  return WEFT_OK;
}

static weft_status check_apart(const char *side, const weft_parameter *parameters,
                               const weft_tensor *tensors, int32_t count,
                               const weft_tensor *arena) {
  for (int32_t i = 0; i < count; ++i)
    if (spans_meet(arena, &tensors[i]))
      return weft_fail(WEFT_BAD_INPUT, "expected an arena of its own, but it overlaps %s '%s'",
                       side, parameters[i].name);
  return WEFT_OK;
}

weft_status weft_check_arena(const weft_program *program, const weft_tensor *inputs,
                             const weft_tensor *outputs, void *arena, size_t bytes) {
  weft_tensor whole = {
      .data = arena, .dtype = WEFT_U8, .rank = 1, .sizes = {(int64_t)bytes}, .strides = {1}};
  weft_status status = check_apart("input", program->inputs, inputs, program->input_count, &whole);
  return status ? status
                : check_apart("output", program->outputs, outputs, program->output_count, &whole);
}
