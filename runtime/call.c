#include "call.h"

#include "blocks.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

static void launch(weft_call *call, weft_task_fn task, const void *closure, int64_t count) {
  weft_launch(&((weft_call_state *)call)->team, task, closure, count);
}

static bool is_first_failure(weft_call_state *state, weft_status status) {
  weft_status none = WEFT_OK;
  return atomic_compare_exchange_strong(&state->status, &none, status);
}

static void fail(weft_call *call, const char *message, const int64_t *values, int64_t count) {
  weft_call_state *state = (weft_call_state *)call;
  if (is_first_failure(state, WEFT_BAD_INPUT))
    weft_expand_message(state->message, message, values, count);
}

void weft_call_abort(weft_call_state *state, weft_status status) {
  if (is_first_failure(state, status))
    memcpy(state->message, weft_last_error(), sizeof state->message);
}

void weft_call_begin(weft_call_state *state, const weft_program *program, void *constants,
                     const weft_tensor *inputs) {
  state->call = (weft_call){.inputs = inputs,
                            .constants = constants,
                            .launch = launch,
                            .fail = fail,
                            .gpus = state->gpus};
  state->team = (weft_team){.threads = 1};
  state->block = NULL;
  for (int32_t gpu = 0; gpu < program->gpu_count; ++gpu)
    state->gpus[gpu] = (weft_gpu_memory){0};
  atomic_init(&state->status, WEFT_OK);
}

weft_status weft_call_enter(weft_call_state *state, weft_entry_fn entry) {
  int32_t result = entry(&state->call);
  weft_status status = atomic_load(&state->status);
  if (status)
    return weft_fail(status, "%s", state->message);
  return result ? weft_fail(WEFT_BAD_PROGRAM, "the program failed, and gave no reason") : WEFT_OK;
}

/* Cannot overflow, since `bytes` is under 2^63. */
static size_t whole_lines(int64_t bytes) {
  return ((size_t)bytes + WEFT_SHARING_BYTES - 1) / WEFT_SHARING_BYTES * WEFT_SHARING_BYTES;
}

static size_t lane_bytes(const weft_call *call) {
  return WEFT_LANE_HEADER_BYTES + whole_lines(call->scratch_bytes);
}

static weft_status lack_memory(const weft_call_state *state) {
  return weft_fail(WEFT_OUT_OF_MEMORY,
                   "out of memory: the call needs %" PRId64 " bytes for intermediates, and "
                   "%" PRId64 " of scratch for each of %d threads",
                   state->call.arena_bytes, state->call.scratch_bytes, state->team.threads);
}

/* One block holds the arena and then each thread's lane. */
weft_status weft_call_block_bytes(const weft_call_state *state, size_t *bytes) {
  const weft_call *call = &state->call;
  bool fits = call->arena_bytes >= 0 && call->scratch_bytes >= 0 &&
              !__builtin_mul_overflow(lane_bytes(call), (size_t)state->team.threads, bytes) &&
              !__builtin_add_overflow(*bytes, whole_lines(call->arena_bytes), bytes) &&
              *bytes <= INT64_MAX;
  return fits ? WEFT_OK : lack_memory(state);
}

weft_status weft_call_enter_with_memory(weft_call_state *state, weft_entry_fn entry) {
  size_t bytes = 0;
  weft_status status = weft_call_block_bytes(state, &bytes);
  if (status)
    return status;
  char *block = state->block ? state->block : weft_block_take(bytes);
  if (!block)
    return lack_memory(state);
  state->call.arena = block;
  state->team.lanes = block + whole_lines(state->call.arena_bytes);
  state->team.lane_bytes = lane_bytes(&state->call);
  status = weft_call_enter(state, entry);
  if (!state->block)
    weft_block_return(block);
  return status;
}
