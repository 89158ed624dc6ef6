/* Calls one function of a program that uses GPUs. */
#ifndef WEFT_CUDA_CALL_H
#define WEFT_CUDA_CALL_H

#include "call.h"
#include "cuda_instance.h"

typedef struct weft_gpu_call {
  weft_session session;
  weft_instance *instance;
  int32_t leader; /* The GPU whose stream orders the whole call. */
  weft_queue queues[WEFT_MAX_GPUS];
  weft_commands pending[WEFT_MAX_GPUS];
} weft_gpu_call;

/* Finds memory on each GPU, calls `entry`, and leaves its work on the queues. If that fails, it
 * waits for the work that was begun. `state` has the program's tensors, or none at all. */
void weft_gpu_call_enter(weft_gpu_call *call, weft_call_state *state, weft_entry_fn entry);

#endif
