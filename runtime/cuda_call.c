#include "cuda_call.h"

#include "arguments.h"
#include "cuda_memory.h"
#include "tensor.h"

#include <inttypes.h>
#include <stdlib.h>

/* Null once the GPUs' work has failed. */
static weft_gpu_call *resume(weft_call *call) {
  weft_gpu_call *gpu_call = ((weft_call_state *)call)->gpu_call;
  return gpu_call->session.status ? NULL : gpu_call;
}

/* A failure is kept at once: generated code goes on, and may call `fail` for what it then finds. */
static void suspend(weft_call *call) {
  weft_call_state *state = (weft_call_state *)call;
  if (state->gpu_call->session.status)
    weft_call_abort(state, state->gpu_call->session.status);
}

static bool is_gpu(const weft_gpu_call *call, int64_t gpu) {
  return gpu >= 0 && gpu < call->instance->program->gpu_count;
}

static void refuse_malformed(weft_gpu_call *call, const char *what) {
  WEFT_REFUSE(&call->session, WEFT_BAD_PROGRAM, "the program asks for a malformed %s", what);
}

static void record(weft_gpu_call *call, int64_t gpu, int64_t kernel, int64_t size,
                   const int64_t *arguments) {
  if (size)
    weft_commands_add(&call->session, &call->queues[gpu], &call->instance->gpus[gpu].dispatcher,
                      &call->pending[gpu], kernel, size, arguments);
}

/* Gives the GPU's queue with all recorded work on it, or null for WEFT_HOST. */
static const weft_queue *flush(weft_gpu_call *call, int64_t gpu) {
  if (gpu == WEFT_HOST)
    return NULL;
  weft_commands_send(&call->session, &call->queues[gpu], &call->instance->gpus[gpu].dispatcher,
                     &call->pending[gpu]);
  return &call->queues[gpu];
}

static void launch(weft_call *base, weft_task_fn task, const void *closure, int64_t count) {
  if (resume(base))
    weft_launch(&((weft_call_state *)base)->team, task, closure, count);
}

static void launch_grid(weft_call *base, int64_t kernel, const int64_t *arguments, int64_t blocks) {
  weft_gpu_call *call = resume(base);
  if (!call)
    return;
  const weft_program *program = call->instance->program;
  if (kernel < 0 || kernel >= program->gpu_kernel_count || blocks < 0) {
    refuse_malformed(call, "launch");
  } else {
    int32_t gpu = program->gpu_kernels[kernel].gpu;
    int most = call->instance->gpus[gpu].most_blocks;
    if (blocks > most)
      WEFT_REFUSE(&call->session, WEFT_BAD_INPUT,
                  "the tensors are too large for cuda:%d: %s needs %" PRId64
                  " blocks, and a grid holds %d",
                  call->queues[gpu].ordinal, program->gpu_kernels[kernel].name, blocks, most);
    else
      record(call, gpu, kernel, blocks, arguments);
  }
  suspend(base);
}

static void clear(weft_call *base, void *memory, int64_t gpu, int64_t bytes) {
  weft_gpu_call *call = resume(base);
  if (!call)
    return;
  if (!is_gpu(call, gpu) || bytes < 0)
    refuse_malformed(call, "clear");
  else
    record(call, gpu, WEFT_CLEAR, bytes, &(int64_t){(intptr_t)memory});
  suspend(base);
}

static void copy(weft_call *base, void *to, int64_t to_gpu, const void *from, int64_t from_gpu,
                 int64_t bytes, int64_t waits) {
  weft_gpu_call *call = resume(base);
  if (!call)
    return;
  if ((to_gpu != WEFT_HOST && !is_gpu(call, to_gpu)) ||
      (from_gpu != WEFT_HOST && !is_gpu(call, from_gpu)) || to_gpu == from_gpu || bytes < 0) {
    refuse_malformed(call, "copy");
  } else if (bytes) {
    const weft_queue *from_queue = flush(call, from_gpu), *to_queue = flush(call, to_gpu);
    weft_queue_copy(&call->session, to, to_queue, from, from_queue, (size_t)bytes, waits);
  }
  suspend(base);
}

/* A dense tensor that lacks the alignment which kernels assume, and its stand-in in the arena. */
typedef struct staged_tensor {
  weft_tensor *tensor; /* As the program sees it. */
  void *callers_data;
  size_t offset, bytes;
  int32_t gpu;
  bool is_output;
} staged_tensor;

typedef struct call_memory {
  size_t bytes[WEFT_MAX_GPUS];
  weft_tensor *inputs; /* A copy of the caller's list, if any tensor is staged. */
  staged_tensor *staged;
  int32_t staged_count;
} call_memory;

static bool needs_staging(const weft_parameter *parameter, const weft_tensor *tensor) {
  return parameter->device_kind == WEFT_CUDA && parameter->packing == WEFT_DENSE &&
         (uintptr_t)tensor->data % WEFT_GPU_ALIGNMENT != 0 && !weft_tensor_is_empty(tensor);
}

static bool any_needs_staging(const weft_parameter *parameters, const weft_tensor *tensors,
                              int32_t count) {
  for (int32_t i = 0; i < count; ++i)
    if (needs_staging(&parameters[i], &tensors[i]))
      return true;
  return false;
}

/* The sums cannot overflow: an arena is under 2^63 bytes, and the tensors are real memory. */
static void stage(call_memory *memory, const weft_program *program, weft_tensor *tensors,
                  bool are_outputs) {
  const weft_parameter *parameters = are_outputs ? program->outputs : program->inputs;
  for (int32_t i = 0; i < (are_outputs ? program->output_count : program->input_count); ++i) {
    weft_span span;
    if (!needs_staging(&parameters[i], &tensors[i]) || !weft_tensor_span(&tensors[i], &span))
      continue;
    int32_t gpu = weft_gpu_of(program, &parameters[i]);
    size_t offset = (memory->bytes[gpu] + WEFT_ALIGNMENT - 1) / WEFT_ALIGNMENT * WEFT_ALIGNMENT;
    size_t bytes = span.end - span.begin;
    memory->staged[memory->staged_count++] =
        (staged_tensor){&tensors[i], tensors[i].data, offset, bytes, gpu, are_outputs};
    memory->bytes[gpu] = offset + bytes;
  }
}

static void lay_out(weft_gpu_call *call, weft_call *base, call_memory *memory) {
  const weft_program *program = call->instance->program;
  for (int32_t gpu = 0; gpu < program->gpu_count; ++gpu) {
    if (base->gpus[gpu].arena_bytes < 0)
      WEFT_REFUSE(&call->session, WEFT_OUT_OF_MEMORY,
                  "cuda:%d: cannot allocate 2^63 bytes or more for the intermediates",
                  call->queues[gpu].ordinal);
    memory->bytes[gpu] = (size_t)base->gpus[gpu].arena_bytes;
  }
  bool has_tensors = base->outputs;
  if (!has_tensors || (!any_needs_staging(program->inputs, base->inputs, program->input_count) &&
                       !any_needs_staging(program->outputs, base->outputs, program->output_count)))
    return;
  size_t inputs = (size_t)program->input_count, tensors = inputs + (size_t)program->output_count;
  memory->inputs = malloc(inputs * sizeof(weft_tensor) + tensors * sizeof(staged_tensor));
  if (!memory->inputs) {
    WEFT_REFUSE(&call->session, WEFT_OUT_OF_MEMORY, "out of memory for a list of %zu tensors",
                tensors);
    return;
  }
  memory->staged = (staged_tensor *)(memory->inputs + inputs);
  for (size_t i = 0; i < inputs; ++i)
    memory->inputs[i] = base->inputs[i];
  base->inputs = memory->inputs;
  stage(memory, program, memory->inputs, false);
  stage(memory, program, base->outputs, true);
}

static void begin(weft_gpu_call *call, weft_call *base, call_memory *memory) {
  weft_session *session = &call->session;
  for (int32_t gpu = 0; gpu < call->instance->program->gpu_count; ++gpu) {
    const weft_loaded_gpu *loaded = &call->instance->gpus[gpu];
    if (gpu != call->leader)
      weft_queue_follow(session, &call->queues[gpu], &call->queues[call->leader]);
    call->pending[gpu] = (weft_commands){0};
    base->gpus[gpu].constants = loaded->constants;
    base->gpus[gpu].arena = weft_queue_allocate(session, &call->queues[gpu], loaded->pool,
                                                memory->bytes[gpu], "the intermediates");
  }
  for (int32_t i = 0; i < memory->staged_count && !session->status; ++i) {
    const staged_tensor *staged = &memory->staged[i];
    const weft_queue *queue = &call->queues[staged->gpu];
    staged->tensor->data = (char *)base->gpus[staged->gpu].arena + staged->offset;
    if (!staged->is_output)
      weft_queue_copy(session, staged->tensor->data, queue, staged->callers_data, queue,
                      staged->bytes, false);
  }
}

static void finish(weft_gpu_call *call, weft_call *base, const call_memory *memory) {
  weft_session *session = &call->session;
  int32_t gpu_count = call->instance->program->gpu_count;
  for (int32_t i = 0; i < memory->staged_count; ++i) {
    const staged_tensor *staged = &memory->staged[i];
    if (staged->is_output) {
      const weft_queue *queue = flush(call, staged->gpu);
      weft_queue_copy(session, staged->callers_data, queue, staged->tensor->data, queue,
                      staged->bytes, false);
    }
  }
  for (int32_t gpu = 0; gpu < gpu_count; ++gpu) {
    flush(call, gpu);
    free(call->pending[gpu].words);
  }
  /* The caller of a call that failed may free its tensors at once. */
  for (int32_t gpu = 0; gpu < gpu_count && session->status; ++gpu)
    if (!call->queues[gpu].is_capturing && !weft_session_switch(session, call->queues[gpu].context))
      session->cu->cuStreamSynchronize(call->queues[gpu].stream);
  for (int32_t gpu = 0; gpu < gpu_count; ++gpu) {
    weft_queue_free(session, &call->queues[gpu], call->instance->gpus[gpu].pool,
                    base->gpus[gpu].arena);
    if (gpu != call->leader)
      weft_queue_follow(session, &call->queues[call->leader], &call->queues[gpu]);
  }
}

void weft_gpu_call_enter(weft_gpu_call *call, weft_call_state *state, weft_entry_fn entry) {
  weft_call *base = &state->call;
  state->gpu_call = call;
  base->launch = launch;
  base->launch_grid = launch_grid;
  base->copy = copy;
  base->clear = clear;
  call_memory memory = {0};
  lay_out(call, base, &memory);
  begin(call, base, &memory);
  if (!call->session.status)
    call->session.status = weft_call_enter_with_memory(state, entry);
  finish(call, base, &memory);
  free(memory.inputs);
}
