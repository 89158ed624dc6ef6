/* A program loaded into one context for each of its GPUs. */
#ifndef WEFT_CUDA_INSTANCE_H
#define WEFT_CUDA_INSTANCE_H

#include "cuda_commands.h"

typedef struct weft_loaded_gpu {
  weft_cu_context context;
  unsigned long long context_id;
  weft_cu_module code;
  void *constants;
  weft_cu_pool pool; /* Null if the device has none. */
  int most_blocks;
  weft_dispatcher dispatcher;
} weft_loaded_gpu;

typedef struct weft_instance {
  const weft_program *program;
  struct weft_instance *next;
  weft_cu_function *functions; /* For each kernel, in its own GPU's context. */
  weft_loaded_gpu gpus[];
} weft_instance;

/* Checks the driver and the cards, loads the kernels, and allocates the constants. There is a queue
 * for each GPU. Null on failure. */
weft_instance *weft_instance_load(weft_session *session, const weft_program *program,
                                  const weft_queue *queues);

bool weft_instance_is_for(const weft_instance *instance, const weft_queue *queues);

/* Waits for the contexts, and frees what they hold unless they or the driver are gone. */
void weft_instance_unload(weft_session *session, weft_instance *instance);

#endif
