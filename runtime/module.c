/* The life of a module, and of one call. */
#define _POSIX_C_SOURCE 200809L
#include "arguments.h"
#include "blocks.h"
#include "error.h"
#include "launch.h"
#include "pool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct weft_module {
  const weft_program *program;
  _Alignas(WEFT_ALIGNMENT) char constants[];
};

static atomic_size_t live_modules;

typedef struct call_state {
  weft_call call; /* First, so that the callbacks can find the rest. */
  weft_team team;
  /* A task on any thread may fail. The first one's message is kept. */
  atomic_bool failed;
  char message[WEFT_MESSAGE_BYTES];
} call_state;

static void launch(weft_call *call, weft_task_fn task, const void *closure, int64_t count) {
  weft_launch(&((call_state *)call)->team, task, closure, count);
}

static void fail(weft_call *call, const char *message, const int64_t *values, int64_t count) {
  call_state *state = (call_state *)call;
  if (!atomic_exchange(&state->failed, true))
    weft_expand_message(state->message, message, values, count);
}

static void begin_call(call_state *state, const weft_module *module, const weft_tensor *inputs) {
  state->call = (weft_call){
      .inputs = inputs, .constants = (void *)module->constants, .launch = launch, .fail = fail};
  state->team = (weft_team){.threads = 1};
  atomic_init(&state->failed, false);
}

static weft_status enter(call_state *state, weft_entry_fn entry) {
  int32_t result = entry(&state->call);
  if (atomic_load(&state->failed))
    return weft_fail(WEFT_BAD_INPUT, "%s", state->message);
  return result ? weft_fail(WEFT_BAD_PROGRAM, "the program failed, and gave no reason") : WEFT_OK;
}

/* Cannot overflow, since `bytes` is under 2^63. */
static size_t whole_lines(int64_t bytes) {
  return ((size_t)bytes + WEFT_SHARING_BYTES - 1) / WEFT_SHARING_BYTES * WEFT_SHARING_BYTES;
}

/* One block holds the arena and then each thread's lane. */
static weft_status enter_with_memory(call_state *state, weft_entry_fn entry) {
  weft_call *call = &state->call;
  weft_team *team = &state->team;
  size_t arena_bytes = whole_lines(call->arena_bytes), bytes;
  team->lane_bytes = WEFT_LANE_HEADER_BYTES + whole_lines(call->scratch_bytes);
  bool fits = call->arena_bytes >= 0 && call->scratch_bytes >= 0 &&
              !__builtin_mul_overflow(team->lane_bytes, team->threads, &bytes) &&
              !__builtin_add_overflow(bytes, arena_bytes, &bytes);
  char *block = fits ? weft_block_take(bytes) : NULL;
  if (!block)
    return weft_fail(WEFT_OUT_OF_MEMORY,
                     "out of memory: the call needs %" PRId64 " bytes for intermediates, and "
                     "%" PRId64 " of scratch for each of %d threads",
                     call->arena_bytes, call->scratch_bytes, team->threads);
  call->arena = block;
  team->lanes = block + arena_bytes;
  weft_status status = enter(state, entry);
  weft_block_return(block);
  return status;
}

weft_status weft_module_create(const weft_program *program, weft_module **module) {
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
  atomic_fetch_add(&live_modules, 1);
  /* On one thread: a host that asks for one thread, or lends its pool, must see none started. */
  call_state state;
  begin_call(&state, created, NULL);
  status = enter_with_memory(&state, program->prepare);
  if (status)
    weft_module_destroy(created);
  else
    *module = created;
  return status;
}

void weft_module_destroy(weft_module *module) {
  if (module && atomic_fetch_sub(&live_modules, 1) == 1)
    weft_blocks_trim();
  free(module);
}

static weft_status begin_checked_call(call_state *state, const weft_module *module,
                                      const weft_tensor *inputs, int32_t input_count,
                                      const weft_tensor *outputs, int32_t output_count) {
  begin_call(state, module, inputs);
  return weft_check_inputs(module->program, inputs, input_count, outputs, output_count);
}

static weft_status plan(call_state *state, const weft_program *program, weft_tensor *outputs) {
  weft_describe_outputs(program, outputs);
  state->call.outputs = outputs;
  weft_status status = enter(state, program->plan);
  return status ? status : weft_lay_out_outputs(program, outputs);
}

static weft_status refuse_null_module(void) {
  return weft_fail(WEFT_BAD_INPUT, "expected a module, got a null pointer");
}

weft_status weft_module_plan(const weft_module *module, const weft_tensor *inputs,
                             int32_t input_count, weft_tensor *outputs, int32_t output_count) {
  if (!module)
    return refuse_null_module();
  call_state state;
  weft_status status =
      begin_checked_call(&state, module, inputs, input_count, outputs, output_count);
  return status ? status : plan(&state, module->program, outputs);
}

static weft_status choose_team(weft_team *team, const weft_run_options *given) {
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
  return WEFT_OK;
}

weft_status weft_module_run(const weft_module *module, const weft_tensor *inputs,
                            int32_t input_count, const weft_tensor *outputs, int32_t output_count,
                            const weft_run_options *options) {
  if (!module)
    return refuse_null_module();
  call_state state;
  weft_status status =
      begin_checked_call(&state, module, inputs, input_count, outputs, output_count);
  if (!status)
    status = choose_team(&state.team, options);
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
    status = enter_with_memory(&state, module->program->run);
  }
  if (planned != few)
    free(planned);
  return status;
}
