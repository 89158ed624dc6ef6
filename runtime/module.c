/* The life of a module, and the steps of one call. */
#include "module.h"

#include "arguments.h"
#include "blocks.h"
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
  weft_module *created = weft_allocate(sizeof(weft_module) + (size_t)program->constant_bytes);
  if (!created)
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory: the constants need %" PRId64 " bytes",
                     program->constant_bytes);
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

weft_status weft_read_options(const weft_run_options *given, weft_run_options *options) {
  *options = (weft_run_options){0};
  if (given) {
    const size_t least = offsetof(weft_run_options, threads) + sizeof options->threads;
    if (given->struct_size < least || given->struct_size > sizeof *options)
      return weft_fail(WEFT_BAD_INPUT, "expected options with a struct_size of %zu, got %zu",
                       sizeof *options, given->struct_size);
    memcpy(options, given, given->struct_size);
  }
  if (options->threads < 0)
    return weft_fail(WEFT_BAD_INPUT, "expected 0 or more threads, got %d", options->threads);
  int32_t threads = options->threads ? options->threads : weft_pool_default_threads();
  options->threads = threads < WEFT_MAX_THREADS ? threads : WEFT_MAX_THREADS;
  options->struct_size = sizeof *options;
  return WEFT_OK;
}

static char *align_up(char *address) { return address + -(uintptr_t)address % WEFT_SHARING_BYTES; }

weft_status weft_run_open(weft_run *run, const weft_module *module, const weft_run_options *options,
                          size_t spare_count) {
  run->module = module;
  run->outputs = run->few;
  run->allocated = NULL;
  weft_status status = weft_read_options(options, &run->options);
  if (status)
    return status;
  size_t count = (size_t)module->program->output_count + spare_count;
  size_t bytes = count * sizeof(weft_tensor);
  run->list_bytes = bytes <= sizeof run->few ? 0 : bytes + WEFT_SHARING_BYTES;
  if (run->list_bytes && run->options.arena && run->options.arena_bytes >= run->list_bytes)
    run->outputs = (weft_tensor *)align_up(run->options.arena);
  else if (run->list_bytes && !(run->outputs = run->allocated = malloc(bytes)))
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory for a list of %zu tensors", count);
  return WEFT_OK;
}

void weft_run_close(weft_run *run) {
  if (run->allocated)
    free(run->allocated);
}

weft_status weft_run_plan(weft_run *run, const weft_tensor *inputs, int32_t input_count,
                          const weft_tensor *outputs, int32_t output_count) {
  weft_call_state *state = &run->state;
  weft_status status =
      begin_checked_call(state, run->module, inputs, input_count, outputs, output_count);
  state->team.threads = run->options.threads;
  state->team.parallel = run->options.parallel;
  state->team.parallel_context = run->options.parallel_context;
  return status ? status : plan(state, run->module->program, run->outputs);
}

weft_status weft_run_arena_bytes(const weft_run *run, size_t *bytes) {
  size_t block = 0;
  weft_status status = weft_call_block_bytes(&run->state, &block);
  *bytes = status ? 0 : run->list_bytes + WEFT_SHARING_BYTES + block;
  return status;
}

static weft_status take_arena(weft_run *run) {
  char *arena = run->options.arena;
  size_t bytes;
  weft_status status = weft_run_arena_bytes(run, &bytes);
  if (status)
    return status;
  if (run->options.arena_bytes < bytes)
    return weft_fail(WEFT_BAD_INPUT, "expected an arena of %zu bytes or more, got %zu", bytes,
                     run->options.arena_bytes);
  run->state.block = align_up(arena + run->list_bytes);
  return weft_check_arena(run->module->program, run->state.call.inputs, run->outputs, arena, bytes);
}

weft_status weft_run_compute(weft_run *run, const weft_tensor *outputs) {
  const weft_module *module = run->module;
  weft_call_state *state = &run->state;
  weft_status status =
      weft_check_outputs(module->program, state->call.inputs, outputs, run->outputs);
  for (int32_t i = 0; i < module->program->output_count && !status; ++i)
    run->outputs[i] = outputs[i];
  if (!status && run->options.arena)
    status = take_arena(run);
  if (status)
    return status;
  return module->gpu ? weft_gpu_module_run(module->gpu, state, run->options.stream)
                     : weft_call_enter_with_memory(state, module->program->run);
}

weft_status weft_module_arena_bytes(const weft_module *module, const weft_tensor *inputs,
                                    int32_t input_count, const weft_run_options *options,
                                    size_t *bytes) {
  if (!module || !bytes)
    return weft_fail(WEFT_BAD_INPUT, "expected a module and a place for the size, got null");
  *bytes = 0;
  weft_run_options own;
  weft_status status = weft_read_options(options, &own);
  if (status)
    return status;
  own.arena = NULL;
  weft_run run;
  status = weft_run_open(&run, module, &own, 0);
  if (!status)
    status = weft_run_plan(&run, inputs, input_count, run.outputs, module->program->output_count);
  if (!status)
    status = weft_run_arena_bytes(&run, bytes);
  weft_run_close(&run);
  return status;
}

weft_status weft_module_run(const weft_module *module, const weft_tensor *inputs,
                            int32_t input_count, const weft_tensor *outputs, int32_t output_count,
                            const weft_run_options *options) {
  if (!module)
    return refuse_null_module();
  weft_run run;
  weft_status status = weft_run_open(&run, module, options, 0);
  if (!status)
    status = weft_run_plan(&run, inputs, input_count, outputs, output_count);
  if (!status)
    status = weft_run_compute(&run, outputs);
  weft_run_close(&run);
  return status;
}
