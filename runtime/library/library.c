#include "library.h"

#include "../module.h"
#include "../pool.h"
#include "../tensor.h"
#include "variants.h"
#include "weft/cuda.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

extern const weft_library weft_library_contents;

struct weft_library_handle {
  const weft_library_variant *variant;
  weft_module *module;
  weft_run_options options;
};

int32_t weft_library_abi_version(void) { return WEFT_LIBRARY_ABI_VERSION; }

const char *weft_library_last_error(void) { return weft_last_error(); }

const char *weft_library_cpu(const weft_library_handle *handle) {
  return handle ? handle->variant->cpu : NULL;
}

const weft_program *weft_library_program(const weft_library_handle *handle) {
  return handle ? handle->variant->program : NULL;
}

static weft_status check_signature(uint64_t signature) {
  uint64_t version = signature >> WEFT_SIGNATURE_HASH_BITS;
  if (version != WEFT_LIBRARY_ABI_VERSION)
    return weft_fail(WEFT_BAD_PROGRAM,
                     "expected the signature from a header of ABI version %d, got version %" PRIu64,
                     WEFT_LIBRARY_ABI_VERSION, version);
  if (signature != weft_library_contents.signature)
    return weft_fail(WEFT_BAD_PROGRAM, "the header is for other inputs or outputs than the "
                                       "library's: build with the one that was written with it");
  return WEFT_OK;
}

static weft_status create_module(const weft_program *program, weft_module **module) {
  if (!weft_library_contents.driver)
    return weft_module_create(program, module);
  weft_cuda *driver;
  weft_status status = weft_cuda_open(weft_library_contents.driver, &driver);
  return status ? status : weft_cuda_module_create(driver, program, module);
}

static void do_nothing(void *job, int32_t index) {}

static weft_status load(weft_library_handle *handle, const weft_library_load_options *given) {
  weft_run_options options = {.struct_size = sizeof options};
  if (given) {
    options.threads = given->threads;
    options.parallel = given->parallel;
    options.parallel_context = given->parallel_context;
  }
  weft_status status = weft_read_options(&options, &handle->options);
  if (!status)
    status = weft_choose_variant(&weft_library_contents, &handle->variant);
  if (!status)
    status = create_module(handle->variant->program, &handle->module);
  /* Starting a thread allocates, so it must not wait for the first call. */
  if (!status && !options.parallel)
    weft_pool_run(do_nothing, NULL, handle->options.threads);
  return status;
}

int weft_library_load(weft_library_handle **handle, uint64_t signature,
                      const weft_library_load_options *options) {
  if (!handle)
    return weft_fail(WEFT_BAD_INPUT, "expected a place for the handle, got a null pointer");
  *handle = NULL;
  weft_status status = check_signature(signature);
  if (status)
    return status;
  weft_library_handle *loaded = calloc(1, sizeof *loaded);
  if (!loaded)
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory for a handle");
  status = load(loaded, options);
  if (status)
    free(loaded);
  else
    *handle = loaded;
  return status;
}

void weft_library_unload(weft_library_handle *handle) {
  if (handle)
    weft_module_destroy(handle->module);
  free(handle);
}

enum { WORD = 8 };

static void read_inputs(const weft_program *program, const char *words, bool only_plans,
                        weft_tensor *inputs) {
  _Alignas(WEFT_GPU_ALIGNMENT) static const char unread[WEFT_GPU_ALIGNMENT];
  for (int32_t i = 0; i < program->input_count; ++i) {
    const weft_parameter *parameter = &program->inputs[i];
    weft_tensor *input = &inputs[i];
    *input = (weft_tensor){.data = (void *)unread,
                           .dtype = parameter->dtype,
                           .rank = parameter->rank,
                           .device_kind = parameter->device_kind,
                           .device_index = parameter->device_index};
    if (!only_plans || weft_library_contents.plan_reads[i] == '1')
      memcpy((void *)&input->data, words, WORD);
    memcpy(input->sizes, words + WORD, input->rank * WORD);
    weft_tensor_make_dense(input, parameter->order);
    words += (1 + input->rank) * WORD;
  }
}

static weft_status plan(weft_run *run, const weft_program *program, const void *words,
                        bool only_plans) {
  weft_tensor *inputs = run->outputs + program->output_count;
  read_inputs(program, words, only_plans, inputs);
  return weft_run_plan(run, inputs, program->input_count, run->outputs, program->output_count);
}

static size_t bytes_of(const weft_tensor *tensor) {
  int64_t bytes = weft_dtype_bytes(tensor->dtype);
  for (int32_t axis = 0; axis < tensor->rank; ++axis)
    bytes *= tensor->sizes[axis];
  return (size_t)bytes;
}

/* Gives the host each output's shape. A plan gives its bytes too, and a run takes its memory. */
static weft_status exchange_outputs(const weft_program *program, char *words, bool only_plans,
                                    weft_tensor *outputs) {
  for (int32_t i = 0; i < program->output_count; ++i) {
    weft_tensor *output = &outputs[i];
    size_t bytes = bytes_of(output), room = bytes;
    if (only_plans) {
      memcpy(words + WORD, &bytes, WORD);
    } else {
      memcpy((void *)&output->data, words, WORD);
      memcpy(&room, words + WORD, WORD);
    }
    if (room < bytes)
      return weft_fail(WEFT_BAD_INPUT, "output '%s': expected room for %zu bytes, got %zu",
                       program->outputs[i].name, bytes, room);
    memcpy(words + 2 * WORD, output->sizes, output->rank * WORD);
    words += (2 + output->rank) * WORD;
  }
  return WEFT_OK;
}

/* Plans into `arena_bytes`, or runs if that is null. */
static weft_status call(const weft_library_handle *handle, const void *inputs, void *outputs,
                        const weft_library_run_options *given, size_t *arena_bytes) {
  if (!handle)
    return weft_fail(WEFT_BAD_INPUT, "expected a handle, got a null pointer");
  const weft_program *program = handle->variant->program;
  if (!outputs || (!inputs && program->input_count))
    return weft_fail(WEFT_BAD_INPUT, "expected the %s, got a null pointer",
                     outputs ? "inputs" : "outputs");
  weft_run_options options = handle->options;
  if (given) {
    options.arena = given->arena;
    options.arena_bytes = given->arena_bytes;
    options.stream = given->stream;
  }
  bool only_plans = arena_bytes;
  weft_run run;
  weft_status status = weft_run_open(&run, handle->module, &options, program->input_count);
  if (!status)
    status = plan(&run, program, inputs, only_plans);
  if (!status)
    status = exchange_outputs(program, outputs, only_plans, run.outputs);
  if (!status)
    status =
        only_plans ? weft_run_arena_bytes(&run, arena_bytes) : weft_run_compute(&run, run.outputs);
  weft_run_close(&run);
  return status;
}

int weft_library_plan(const weft_library_handle *handle, const void *inputs, void *outputs,
                      size_t *arena_bytes) {
  size_t unwanted;
  return call(handle, inputs, outputs, NULL, arena_bytes ? arena_bytes : &unwanted);
}

int weft_library_run(const weft_library_handle *handle, const void *inputs, void *outputs,
                     const weft_library_run_options *options) {
  return call(handle, inputs, outputs, options, NULL);
}
