/* Calls one function of a program, with the host's memory and threads. */
#ifndef WEFT_CALL_H
#define WEFT_CALL_H

#include "error.h"
#include "launch.h"

#include <stdatomic.h>

typedef struct weft_call_state {
  weft_call call; /* First, so that the callbacks can find the rest. */
  weft_team team;
  char *block; /* The host's memory for the call, aligned to WEFT_SHARING_BYTES, or null. */
  struct weft_gpu_call *gpu_call;
  weft_gpu_memory gpus[WEFT_MAX_GPUS];
  /* A task on any thread may fail. The first one's status and message are kept. */
  _Atomic weft_status status;
  char message[WEFT_MESSAGE_BYTES];
} weft_call_state;

/* For one thread, with no outputs yet. */
void weft_call_begin(weft_call_state *state, const weft_program *program, void *constants,
                     const weft_tensor *inputs);

/* Fails the call with the calling thread's last error, unless it has failed before. */
void weft_call_abort(weft_call_state *state, weft_status status);

WEFT_MUST_USE weft_status weft_call_enter(weft_call_state *state, weft_entry_fn entry);

/* The block that holds an arena and scratch of the sizes that the call has. Under 2^63 bytes. */
WEFT_MUST_USE weft_status weft_call_block_bytes(const weft_call_state *state, size_t *bytes);

/* As weft_call_enter, with an arena and scratch of the sizes that the call has. */
WEFT_MUST_USE weft_status weft_call_enter_with_memory(weft_call_state *state, weft_entry_fn entry);

#endif
