#include "cuda_module.h"

#include "arguments.h"
#include "blocks.h"
#include "cuda_call.h"
#include "cuda_pointers.h"

#include <stdlib.h>

/* Code and memory belong to a context, so a module has an instance for each choice of contexts that
 * it has been called under. The list only grows, and is read without the lock. */
struct weft_gpu_module {
  weft_cuda *driver;
  const weft_program *program;
  weft_instance *_Atomic instances;
  pthread_mutex_t adding;
};

static bool begin(weft_gpu_call *call, const weft_gpu_module *module, void *stream) {
  weft_session_begin(&call->session, module->driver);
  const weft_program *program = module->program;
  call->leader = -1;
  for (int32_t gpu = 0; gpu < program->gpu_count; ++gpu)
    if (weft_queue_open(&call->session, &call->queues[gpu], program->gpus[gpu].device_index,
                        stream) &&
        call->leader < 0 && call->queues[gpu].stream == stream)
      call->leader = gpu;
  if (call->leader < 0)
    WEFT_REFUSE(&call->session, WEFT_BAD_INPUT,
                "expected a stream on cuda:%d%s, got one on another device",
                program->gpus[0].device_index,
                program->gpu_count > 1 ? " or another of the program's GPUs" : "");
  return !call->session.status;
}

static void add_instance(weft_gpu_call *call, weft_gpu_module *module, void *constants) {
  const weft_program *program = module->program;
  call->instance = weft_instance_load(&call->session, program, call->queues);
  if (!call->instance)
    return;
  weft_call_state state;
  weft_call_begin(&state, program, constants, NULL);
  weft_gpu_call_enter(call, &state, program->prepare);
  /* Later calls read the constants on any stream. */
  for (int32_t gpu = 0; gpu < program->gpu_count; ++gpu)
    if (program->gpus[gpu].constant_bytes)
      weft_queue_wait(&call->session, &call->queues[gpu]);
  if (call->session.status) {
    weft_instance_unload(&call->session, call->instance);
  } else {
    call->instance->next = atomic_load(&module->instances);
    atomic_store(&module->instances, call->instance);
  }
}

static bool find_instance(weft_gpu_call *call, weft_gpu_module *module) {
  call->instance = atomic_load(&module->instances);
  while (call->instance && !weft_instance_is_for(call->instance, call->queues))
    call->instance = call->instance->next;
  return call->instance;
}

static bool find_or_add_instance(weft_gpu_call *call, weft_gpu_module *module) {
  if (find_instance(call, module))
    return true;
  if (call->queues[call->leader].is_capturing) {
    WEFT_REFUSE(&call->session, WEFT_BAD_INPUT,
                "cannot load the module into a new context while the stream is being captured into "
                "a graph; call it once before");
    return false;
  }
  pthread_mutex_lock(&module->adding);
  if (!find_instance(call, module)) {
    /* `prepare` writes the host's constants too, and other calls may be reading the module's. */
    void *constants = weft_block_take((size_t)module->program->constant_bytes);
    if (constants) {
      add_instance(call, module, constants);
      weft_block_return(constants);
    } else {
      WEFT_REFUSE(&call->session, WEFT_OUT_OF_MEMORY,
                  "out of memory for a second copy of the constants");
    }
  }
  pthread_mutex_unlock(&module->adding);
  return !call->session.status;
}

weft_status weft_gpu_module_create(weft_cuda *driver, const weft_program *program, void *constants,
                                   weft_gpu_module **module) {
  weft_status status = driver ? WEFT_OK : weft_cuda_open(NULL, &driver);
  if (status)
    return status;
  weft_gpu_module *created = *module = malloc(sizeof *created);
  if (!created)
    return weft_fail(WEFT_OUT_OF_MEMORY, "out of memory for a module");
  created->driver = driver;
  created->program = program;
  atomic_init(&created->instances, NULL);
  pthread_mutex_init(&created->adding, NULL);
  weft_gpu_call call;
  if (begin(&call, created, NULL))
    add_instance(&call, created, constants);
  return weft_session_end(&call.session);
}

void weft_gpu_module_destroy(weft_gpu_module *module) {
  if (!module)
    return;
  weft_session session;
  weft_session_begin(&session, module->driver);
  for (weft_instance *instance = atomic_load(&module->instances), *next; instance;
       instance = next) {
    next = instance->next;
    weft_instance_unload(&session, instance);
  }
  weft_session_end(&session);
  pthread_mutex_destroy(&module->adding);
  free(module);
}

static void check_tensor(weft_session *session, const weft_queue *queue, const char *side,
                         const weft_parameter *parameter, const weft_tensor *tensor) {
  weft_span span;
  if (weft_tensor_span(tensor, &span))
    weft_check_memory(session, queue, span, side, parameter->name);
}

weft_status weft_gpu_module_check_host_inputs(const weft_gpu_module *module,
                                              const weft_tensor *inputs) {
  const weft_program *program = module->program;
  /* It changes nothing on the thread, so it needs no beginning or end. */
  weft_session session = {.driver = module->driver, .cu = &module->driver->cu};
  for (int32_t i = 0; i < program->input_count; ++i)
    if (program->inputs[i].device_kind == WEFT_CPU)
      check_tensor(&session, NULL, "input", &program->inputs[i], &inputs[i]);
  return session.status;
}

static bool check_other_tensors(weft_gpu_call *call, const weft_program *program,
                                const weft_call *base) {
  for (int32_t i = 0; i < program->input_count; ++i) {
    int32_t gpu = weft_gpu_of(program, &program->inputs[i]);
    if (gpu != WEFT_HOST)
      check_tensor(&call->session, &call->queues[gpu], "input", &program->inputs[i],
                   &base->inputs[i]);
  }
  for (int32_t i = 0; i < program->output_count; ++i) {
    int32_t gpu = weft_gpu_of(program, &program->outputs[i]);
    check_tensor(&call->session, gpu == WEFT_HOST ? NULL : &call->queues[gpu], "output",
                 &program->outputs[i], &base->outputs[i]);
  }
  return !call->session.status;
}

weft_status weft_gpu_module_run(weft_gpu_module *module, weft_call_state *state, void *stream) {
  weft_gpu_call call;
  if (begin(&call, module, stream) && check_other_tensors(&call, module->program, &state->call) &&
      find_or_add_instance(&call, module))
    weft_gpu_call_enter(&call, state, module->program->run);
  return weft_session_end(&call.session);
}
