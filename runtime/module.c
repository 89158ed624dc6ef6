/* The life of a module, and the steps of one call. */
#define _POSIX_C_SOURCE 200809L
#include "arguments.h"
#include "blocks.h"
#include "call.h"
#include "cuda_module.h"
#include "pool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct weft_module {
  const weft_program *program;
  weft_gpu_module *gpu; /* Null in a program for the CPU alone. */
  _Alignas(WEFT_ALIGNMENT) char constants[];
};

static atomic_size_t live_modules;

/* On one thread: a host that asks for one thread, or lends its pool, must see none started. */
static weft_status prepare(weft_cuda *driver, weft_module *module) {
  const weft_program *program = module->program;
  if (program->gpu_count)
    return weft_gpu_module_create(driver, program, module->constants, &module->gpu);
  weft_call_state state;
  weft_call_begin(&state, program, module->constants, NULL);
  return weft_call_enter_with_memory(&state, program->prepare);
}

static weft_status create(weft_cuda *driver, const weft_program *program, weft_module **module) {
  if (module)
    *module = NULL;
  if (!program || !module)
    return weft_fail(WEFT_BAD_INPUT, "expected a program and a place for the module, got null");
  weft_status status = weft_check_program(program);
  if (status)
    return status;
  void *memory;
  if (posix_memalign(&memory, _Alignof(weft_module),
                     sizeof(weft_module) + (size_t)program->constant_bytes) != 0)
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory: the constants need %" PRId64 " bytes",
                     program->constant_bytes);
  weft_module *created = memory;
  created->program = program;
  created->gpu = NULL;
  atomic_fetch_add(&live_modules, 1);
  status = prepare(driver, created);
  if (status)
    weft_module_destroy(created);
  else
    *module = created;
  return status;
}

weft_status weft_module_create(const weft_program *program, weft_module **module) {
  return create(NULL, program, module);
}

weft_status weft_cuda_module_create(weft_cuda *driver, const weft_program *program,
                                    weft_module **module) {
  if (driver)
    return create(driver, program, module);
  if (module)
    *module = NULL;
  return weft_fail(WEFT_BAD_INPUT, "expected a driver, got a null pointer");
}

void weft_module_destroy(weft_module *module) {
  if (!module)
    return;
  weft_gpu_module_destroy(module->gpu);
  if (atomic_fetch_sub(&live_modules, 1) == 1)
    weft_blocks_trim();
  free(module);
}

static weft_status begin_checked_call(weft_call_state *state, const weft_module *module,
                                      const weft_tensor *inputs, int32_t input_count,
                                      const weft_tensor *outputs, int32_t output_count) {
  weft_call_begin(state, module->program, (void *)module->constants, inputs);
  weft_status status =
      weft_check_inputs(module->program, inputs, input_count, outputs, output_count);
  return status || !module->gpu ? status : weft_gpu_module_check_host_inputs(module->gpu, inputs);
}

static weft_status plan(weft_call_state *state, const weft_program *program, weft_tensor *outputs) {
  weft_describe_outputs(program, outputs);
  state->call.outputs = outputs;
  weft_status status = weft_call_enter(state, program->plan);
  return status ? status : weft_lay_out_outputs(program, outputs);
}

static weft_status refuse_null_module(void) {
  return weft_fail(WEFT_BAD_INPUT, "expected a module, got a null pointer");
}

weft_status weft_module_plan(const weft_module *module, const weft_tensor *inputs,
                             int32_t input_count, weft_tensor *outputs, int32_t output_count) {
  if (!module)
    return refuse_null_module();
  weft_call_state state;
  weft_status status =
      begin_checked_call(&state, module, inputs, input_count, outputs, output_count);
  return status ? status : plan(&state, module->program, outputs);
}

static weft_status read_options(const weft_run_options *given, weft_team *team, void **stream) {
  weft_run_options options = {0};
  if (given) {
    const size_t least = offsetof(weft_run_options, threads) + sizeof options.threads;
    if (given->struct_size < least || given->struct_size > sizeof options)
      return weft_fail(WEFT_BAD_INPUT, "expected options with a struct_size of %zu, got %zu",
                       sizeof options, given->struct_size);
    memcpy(&options, given, given->struct_size);
  }
  if (options.threads < 0)
    return weft_fail(WEFT_BAD_INPUT, "expected 0 or more threads, got %d", options.threads);
  int32_t threads = options.threads ? options.threads : weft_pool_default_threads();
  team->threads = threads < WEFT_MAX_THREADS ? threads : WEFT_MAX_THREADS;
  team->parallel = options.parallel;
  team->parallel_context = options.parallel_context;
  *stream = options.stream;
  return WEFT_OK;
}

weft_status weft_module_run(const weft_module *module, const weft_tensor *inputs,
                            int32_t input_count, const weft_tensor *outputs, int32_t output_count,
                            const weft_run_options *options) {
  if (!module)
    return refuse_null_module();
  weft_call_state state;
  weft_status status =
      begin_checked_call(&state, module, inputs, input_count, outputs, output_count);
  void *stream = NULL;
  if (!status)
    status = read_options(options, &state.team, &stream);
  if (status)
    return status;

  weft_tensor few[8];
  size_t bytes = (size_t)output_count * sizeof(weft_tensor);
  weft_tensor *planned = bytes <= sizeof few ? few : malloc(bytes);
  if (!planned)
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory for a list of %d outputs", output_count);
  status = plan(&state, module->program, planned);
  if (!status)
    status = weft_check_outputs(module->program, inputs, outputs, planned);
  if (!status) {
    for (int32_t i = 0; i < output_count; ++i)
      planned[i] = outputs[i];
    status = module->gpu ? weft_gpu_module_run(module->gpu, &state, stream)
                         : weft_call_enter_with_memory(&state, module->program->run);
  }
  if (planned != few)
    free(planned);
  return status;
}
